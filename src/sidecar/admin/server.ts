import { createServer, type IncomingMessage, type Server } from "node:http";
import { pipeline } from "node:stream/promises";
import { z } from "zod";
import { denial } from "../access.ts";
import { metricsOf } from "../figures/metrics.ts";
import { overviewOf, RANGES, type Range } from "../figures/overview.ts";
import { messageOf, UserError } from "../user-error.ts";
import { ENTRY_ROUTES } from "./entries.ts";
import { error, parametersOf, type Reply, type Route, type Services } from "./http.ts";
import { PAGE_ROUTES } from "./pages.ts";
import { PRUNE_ROUTE, prune } from "./prune.ts";
import { REVIEW_ROUTES } from "./review.ts";

const Ranged = z.strictObject({ range: z.enum(Object.keys(RANGES) as Range[]).default("24h") });

const ROUTES: Route[] = [
  ...PAGE_ROUTES,
  ...ENTRY_ROUTES,
  ...REVIEW_ROUTES,
  [
    "POST",
    new RegExp(`^${PRUNE_ROUTE}$`),
    async ({ embeddings }, { query, request }) => ({ status: 200, body: await prune(embeddings, query, request) }),
  ],
  [
    "GET",
    /^\/api\/overview$/,
    async ({ store, settings }, { query }) => ({
      status: 200,
      body: await overviewOf(store, settings, parametersOf(query, Ranged).range),
    }),
  ],
  [
    "GET",
    /^\/metrics$/,
    async ({ store, settings }) => ({
      status: 200,
      content: { type: "text/plain; version=0.0.4", chunks: [await metricsOf(store, settings)] },
    }),
  ],
];

const HEADERS = {
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
  // The dashboard shows what strangers wrote, and can purge.
  "content-security-policy":
    "default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
};

/** The admin port. `checkReady` throws what is missing. */
export function createAdminServer(
  services: Services,
  token: string | undefined,
  checkReady: () => Promise<void>,
): Server {
  async function route(request: IncomingMessage): Promise<Reply> {
    const { method, url = "" } = request;
    const path = url.split("?", 1)[0] ?? "";
    const routes = ROUTES.filter(([, pattern]) => pattern.test(path));
    // A probe carries no token, and learns nothing but a status.
    const isOpen = token !== undefined && (path === "/ready" || routes.some((each) => PAGE_ROUTES.includes(each)));
    const denied = denial(request, token);
    if (denied && !isOpen)
      return error(
        denied,
        denied === 401 ? "Send the value of IDEM_TOKEN as a Bearer token." : "This port serves only its own host.",
      );
    if (path === "/ready")
      return checkReady().then(
        () => ({ status: 200, body: { ready: true } }),
        (fault: unknown) => error(503, denied ? undefined : messageOf(fault)),
      );
    const [, pattern, answer] = routes.find(([each]) => each === method) ?? [];
    if (!answer) return error(routes.length > 0 ? 405 : 404);
    return answer(services, { request, query: url.slice(path.length), name: pattern?.exec(path)?.[1] ?? "" });
  }

  return createServer(async (request, response) => {
    const { status, body, content } = await route(request).catch((fault: unknown) =>
      fault instanceof UserError
        ? error(400, fault.message)
        : error(503, `The store failed (${messageOf(fault)}). Try again.`),
    );
    const type = content ? `${content.type}; charset=utf-8` : body && "application/json";
    response.writeHead(status, { ...(type && { "content-type": type }), ...HEADERS });
    // A failure in mid-stream resets the connection, which is all that can still be said.
    if (content) await pipeline(content.chunks, response).catch(() => {});
    else response.end(body && JSON.stringify(body));
  });
}
