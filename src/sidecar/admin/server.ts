import { createServer, type IncomingMessage, type Server, STATUS_CODES } from "node:http";
import { denial } from "../access.ts";
import type { Delivery } from "../formats/format.ts";
import { FORMATS } from "../formats/formats.ts";
import { KEY_PATTERN } from "../keys.ts";
import type { EmbeddingStore } from "../stores/embedding-store.ts";
import type { Entry, Store } from "../stores/store.ts";
import { messageOf, UserError } from "../user-error.ts";
import { PRUNE_ROUTE, prune } from "./prune.ts";
import { purge, selectorOf } from "./purge.ts";

export const CACHE_ROUTE = "/ai-semantic-cache";
const PLAIN: Delivery = { streamed: false, wants: [], echoes: { question: null } };

export interface Stores {
  readonly store: Store;
  /** `store`, and that of the embeddings if it is another. */
  readonly purged: readonly Store[];
  readonly embeddings: EmbeddingStore;
}

interface Reply {
  readonly status: number;
  readonly body?: object;
}

/** The admin port, with Kong's routes. `checkReady` throws what is missing. */
export function createAdminServer(
  { store, purged, embeddings }: Stores,
  token: string | undefined,
  checkReady: () => Promise<void>,
): Server {
  async function route(request: IncomingMessage): Promise<Reply> {
    const { method, url = "" } = request;
    const path = url.split("?", 1)[0] ?? "";
    const query = url.slice(path.length);
    // A probe carries no token, and learns nothing but a status.
    const isProbe = path === "/ready" && token !== undefined;
    const denied = denial(request, token);
    if (denied && !isProbe)
      return error(
        denied,
        denied === 401 ? "Send the value of IDEM_TOKEN as a Bearer token." : "This port serves only its own host.",
      );
    if (path === "/ready")
      return checkReady().then(
        () => ({ status: 200, body: { ready: true } }),
        (fault: unknown) => error(503, denied ? undefined : messageOf(fault)),
      );
    if (path === CACHE_ROUTE) {
      if (method !== "DELETE") return error(405);
      await purge(purged, selectorOf(query));
      return { status: 204 };
    }
    if (path === PRUNE_ROUTE)
      return method === "POST" ? { status: 200, body: await prune(embeddings, query, request) } : error(405);
    const key = path.startsWith(`${CACHE_ROUTE}/`) ? path.slice(CACHE_ROUTE.length + 1) : "";
    if (!KEY_PATTERN.test(key)) return error(404);
    if (method !== "GET" && method !== "DELETE") return error(405);
    if (query !== "") return error(400, "A key takes no parameters.");
    const entry = await findLive(key);
    if (method === "GET") return entry ? { status: 200, body: describe(entry) } : error(404);
    // Recorded even without an entry: its reply may be in flight, or in a filter's memory.
    await purge([store], [["key", entry?.key ?? key]]);
    return entry ? { status: 204 } : error(404);
  }

  async function findLive(key: string): Promise<Entry | undefined> {
    const [entry, purges] = await Promise.all([store.find(key), store.readPurges()]);
    return entry && !purges.covers(entry.key, entry.meta) ? entry : undefined;
  }

  return createServer(async (request, response) => {
    const { status, body } = await route(request).catch((fault: unknown) =>
      fault instanceof UserError
        ? error(400, fault.message)
        : error(503, `The store failed (${messageOf(fault)}). Try again.`),
    );
    response.writeHead(status, {
      ...(body && { "content-type": "application/json" }),
      "cache-control": "no-store",
      "x-content-type-options": "nosniff",
    });
    response.end(body && JSON.stringify(body));
  });
}

function error(status: number, message: string | undefined = STATUS_CODES[status]): Reply {
  return { status, body: { message } };
}

function describe({ key, meta, reply, ageMs, ttlMs }: Entry): object {
  const { model, namespaces, tags, vary } = meta.labels;
  const question = meta.wording?.parts.map(({ text }) => text) ?? null;
  return {
    key,
    age: Math.floor(ageMs / 1000),
    ttl: Math.ceil(ttlMs / 1000),
    format: meta.format,
    model,
    namespaces,
    tags,
    vary: Object.fromEntries(vary),
    tokens: meta.tokens,
    question,
    reply: JSON.parse(FORMATS[meta.format].render(reply, PLAIN)?.body.toString() ?? reply),
  };
}
