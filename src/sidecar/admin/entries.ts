import { z } from "zod";
import { plainReplyOf, saidBy } from "../formats/formats.ts";
import { fold } from "../matching/vetoes/text.ts";
import type { Entry, Store } from "../stores/store.ts";
import { error, parametersOf, type Route } from "./http.ts";
import { purge, selectorOf } from "./purge.ts";

export const CACHE_ROUTE = "/ai-semantic-cache";

export interface Described {
  readonly key: string;
  readonly age: number;
  readonly ttl: number;
  readonly format: string;
  readonly model: string;
  readonly namespaces: readonly string[];
  readonly tags: readonly string[];
  readonly vary: Readonly<Record<string, string>>;
  readonly tokens: number;
  /** Null if the entry only matches exactly, because only its hash is stored. */
  readonly question: readonly string[] | null;
}

export interface EntryPage {
  readonly entries: (Described & { readonly answer: string })[];
  /** Absent on the last page. */
  readonly cursor?: string;
}

const ONE = new RegExp(`^${CACHE_ROUTE}/([0-9a-f]{64})$`);
const PAGE = 50;
/** A search reads this long, then hands back a cursor. */
const SEARCH_MS = 1000;
const Search = z.strictObject({
  q: z.string().default(""),
  cursor: z
    .string()
    .regex(/^\d+-\d+$/)
    .optional(),
});

/** Kong's routes, and the entry browser's. */
export const ENTRY_ROUTES: Route[] = [
  [
    "DELETE",
    new RegExp(`^${CACHE_ROUTE}$`),
    async ({ purged }, { query }) => {
      await purge(purged, selectorOf(query));
      return { status: 204 };
    },
  ],
  [
    "GET",
    ONE,
    async ({ store }, { name, query }) => {
      if (query !== "") return error(400, "A key takes no parameters.");
      const entry = await findLive(store, name);
      return entry
        ? { status: 200, body: { ...describe(entry), reply: plainReplyOf(entry.meta.format, entry.reply) } }
        : error(404);
    },
  ],
  [
    "DELETE",
    ONE,
    async ({ store }, { name, query }) => {
      if (query !== "") return error(400, "A key takes no parameters.");
      const entry = await findLive(store, name);
      // Recorded even without an entry: its reply may be in flight, or in a filter's memory.
      await purge([store], [["key", entry?.key ?? name]]);
      return entry ? { status: 204 } : error(404);
    },
  ],
  [
    "GET",
    /^\/api\/entries$/,
    async ({ store }, { query }) => ({ status: 200, body: await search(store, parametersOf(query, Search)) }),
  ],
];

async function findLive(store: Store, key: string): Promise<Entry | undefined> {
  const [entry, purges] = await Promise.all([store.find(key), store.readPurges()]);
  return entry && !purges.covers(entry.key, entry.meta) ? entry : undefined;
}

/** Matches the question, the key and the labels, which need no reply to be read. */
async function search(store: Store, { q, cursor: from }: z.infer<typeof Search>): Promise<EntryPage> {
  const [wanted, end] = [fold(q.trim()), performance.now() + SEARCH_MS];
  const entries: EntryPage["entries"] = [];
  let cursor = from;
  do {
    const page = await store.list(cursor);
    cursor = page.cursor;
    const matching = page.entries.filter(({ key, meta: { wording, labels } }) =>
      fold(
        [key, ...(wording?.parts.map(({ text }) => text) ?? []), ...Object.values(labels).flat(2)].join("\n"),
      ).includes(wanted),
    );
    for (const entry of await Promise.all(matching.map(({ key }) => findLive(store, key)))) {
      if (entry) entries.push({ ...describe(entry), answer: saidBy(entry.meta.format, entry.reply).slice(0, 2000) });
    }
  } while (cursor && entries.length < PAGE && performance.now() < end);
  return { entries, cursor };
}

function describe({ key, meta, ageMs, ttlMs }: Entry): Described {
  const { model, namespaces, tags, vary } = meta.labels;
  return {
    key,
    age: Math.floor(ageMs / 1000),
    ttl: Math.ceil(ttlMs / 1000),
    format: meta.format,
    model,
    namespaces,
    tags,
    vary: Object.fromEntries(vary),
    tokens: meta.tokens.input + meta.tokens.output,
    question: meta.wording?.parts.map(({ text }) => text) ?? null,
  };
}
