import type { Vector } from "../../embeddings/vectors.ts";
import type { Fields } from "../../formats/fields.ts";
import type { Embedding, EmbeddingStore, Pruned, Pruning, Recalled, Terms } from "../embedding-store.ts";
import { type Labels, type Position, selects } from "../purges.ts";
import { mastersOf } from "./connection.ts";
import { EMBEDDING_PATTERN, embeddingKey, keyOf } from "./layout.ts";
import type { RedisStore } from "./redis-store.ts";
import { CLOCK, Script } from "./script.ts";

/** Keys to a script: few enough that the lookups queued behind it hardly wait. */
const GROUP = 64;
const SCAN_BATCH = 500;

/** One batch's embeddings all have the same, so a recall parses few. */
interface Meta {
  readonly labels: Labels;
  readonly position: Position;
  readonly envelope: Fields;
  readonly encoding: Vector["encoding"];
  readonly width: number;
}

/** Arguments: TTL, greatest age, then the keys. */
const RECALL = new Script<([meta: Buffer, vector: Buffer, tokens: Buffer] | [])[]>(
  "frees",
  `${CLOCK}
local rows = {}
for i = 3, #ARGV do
  local meta, vector, tokens, at, life = unpack(redis.call('HMGET', ARGV[i], 'meta', 'vector', 'tokens', 'at', 'life'))
  rows[i - 2] = {}
  if meta and now - at < tonumber(ARGV[2]) then
    redis.call('HSET', ARGV[i], 'used', whole(now))
    redis.call('PEXPIRE', ARGV[i], whole(math.min(ARGV[1], at + life - now)))
    rows[i - 2] = {meta, vector, tokens}
  end
end
return rows`,
);

/** Arguments: TTL, life, then each key with its meta, vector and tokens. */
const KEEP = new Script<null>(
  "grows",
  `${CLOCK}
for i = 3, #ARGV, 4 do
  redis.call('HSET', ARGV[i], 'meta', ARGV[i + 1], 'vector', ARGV[i + 2], 'tokens', ARGV[i + 3], 'at', whole(now), 'used', whole(now), 'life', ARGV[2])
  redis.call('PEXPIRE', ARGV[i], whole(math.min(ARGV[1], ARGV[2])))
end`,
);

/** Deletes one unless it has been used since it was examined. */
const PRUNE = new Script<number>(
  "frees",
  `return redis.call('HGET', KEYS[1], 'used') == ARGV[1] and redis.call('DEL', KEYS[1]) or 0`,
);

/** Embeddings in the Redis of `store`, under its purge log. */
export class RedisEmbeddingStore implements EmbeddingStore {
  constructor(private readonly store: RedisStore) {}

  async recall(space: string, keys: readonly string[], terms: Terms): Promise<Recalled> {
    const { client } = this.store;
    const groups = groupsOf(keys);
    const reading = groups.map((group) => {
      const names = group.map((key) => embeddingKey(space, key));
      return RECALL.runForBytes(client, names[0] as string, terms.ttlMs, terms.maxAgeMs, ...names);
    });
    const readingPurges = this.store.readPurges();
    await patiently([...reading, readingPurges], terms.timeoutMs);
    const [rows, purges] = await Promise.all([Promise.all(reading), readingPurges]);
    const metas = new Map<string, Meta>();
    const embeddings = new Map<string, Embedding>();
    const found = rows.flat();
    for (const [i, key] of groups.flat().entries()) {
      const [json, bytes, tokens] = found[i] ?? [];
      if (!json || !bytes) continue;
      const text = json.toString();
      const meta: Meta = metas.get(text) ?? JSON.parse(text);
      metas.set(text, meta);
      const vector = { encoding: meta.encoding, width: meta.width, bytes };
      if (!purges.covers(key, meta)) embeddings.set(key, { vector, envelope: meta.envelope, tokens: Number(tokens) });
    }
    return { embeddings, position: purges.position };
  }

  async keep(
    space: string,
    embeddings: ReadonlyMap<string, Embedding>,
    origin: { labels: Labels; position: Position },
    terms: Terms,
  ): Promise<void> {
    const { client } = this.store;
    const writing = groupsOf([...embeddings.keys()]).map((group) => {
      const rows = group.flatMap((key) => {
        const { vector, envelope, tokens } = embeddings.get(key) as Embedding;
        const meta: Meta = { ...origin, envelope, encoding: vector.encoding, width: vector.width };
        return [embeddingKey(space, key), JSON.stringify(meta), vector.bytes, tokens.toFixed(2)];
      });
      return KEEP.run(client, rows[0] as string, terms.ttlMs, terms.lifeMs, ...rows);
    });
    // A purge since the recall may have swept past these keys. They would never be served, but they must go.
    const checking = Promise.allSettled(writing).then(async () => {
      const purges = await this.store.readPurges();
      await Promise.all(
        [...embeddings.keys()]
          .filter((key) => purges.covers(key, origin))
          .map((key) => client.del(embeddingKey(space, key))),
      );
    });
    await patiently([...writing, checking], terms.timeoutMs);
  }

  async prune({ selector, unusedForMs, live, isDryRun }: Pruning): Promise<Pruned> {
    const { client } = this.store;
    const nowMs = (await this.store.readPurges()).now / 1000;
    const counts = { examined: 0, listed: 0, pruned: 0 };
    for (const master of mastersOf(client)) {
      for await (const names of master.scanStream({ match: EMBEDDING_PATTERN, count: SCAN_BATCH })) {
        const examine = async (name: string): Promise<void> => {
          const [meta, used] = await client.hmget(name, "meta", "used");
          if (!meta || !used || !selects(selector, keyOf(name), (JSON.parse(meta) as Meta).labels)) return;
          counts.examined++;
          if (live?.has(keyOf(name))) counts.listed++;
          else if (
            nowMs - Number(used) >= (unusedForMs ?? -Infinity) &&
            (isDryRun || (await PRUNE.run(client, name, used)))
          )
            counts.pruned++;
        };
        await Promise.all((names as string[]).map(examine));
      }
    }
    return counts;
  }
}

/** The keys of a group share a hash tag. */
function groupsOf(keys: readonly string[]): string[][] {
  const byTag = new Map<string, string[][]>();
  for (const key of keys) {
    const groups = byTag.get(key.charAt(0)) ?? [];
    if ((groups.at(-1)?.length ?? GROUP) === GROUP) groups.push([]);
    groups.at(-1)?.push(key);
    byTag.set(key.charAt(0), groups);
  }
  return [...byTag.values()].flat();
}

/** Waits for as long as one of `calls` ends within each `silenceMs`. A large batch may need more than one deadline. */
function patiently(calls: Promise<unknown>[], silenceMs: number): Promise<unknown> {
  return new Promise((resolve, reject) => {
    let heardAt = performance.now();
    // After the poll phase, so that a thread which was busy itself reads its replies before it blames the store.
    const timer = setInterval(
      () => setImmediate(() => performance.now() - heardAt < silenceMs || reject(new Error("the store is silent"))),
      silenceMs / 10,
    );
    const heard = (): void => {
      heardAt = performance.now();
    };
    Promise.all(calls.map((call) => call.then(heard)))
      .then(resolve, reject)
      .finally(() => clearInterval(timer));
  });
}
