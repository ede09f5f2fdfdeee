import type { Amounts } from "../../figures/amounts.ts";
import type { Origin, Questions, ReviewStore, Sample, Sampled, Spending, Verdict } from "../review-store.ts";
import type { Client } from "./connection.ts";
import { numbers } from "./figure-store.ts";
import { questionsKey, REVIEW, sampleKey, VERDICTS } from "./layout.ts";
import type { PurgeLog } from "./purge-log.ts";
import { CLOCK, Script } from "./script.ts";

/** A full sample keeps a pair at least this long, so that heavy traffic cannot take it from under a reviewer. */
const LEAST_STAY_MS = 600_000;
const MOST_MODEL_VERDICTS = 200_000;

const SHARED = `${CLOCK}
local queue, unjudged, counts = '${REVIEW}queue', '${REVIEW}unjudged', '${REVIEW}counts'
local function drop(id)
  redis.call('DEL', '${sampleKey("")}' .. id)
  redis.call('ZREM', queue, id)
  redis.call('ZREM', unjudged, id)
end
`;

/** Arguments: id, origin, sample, the most samples, TTL. */
const ADD_SAMPLE = new Script<null>(
  "grows",
  `${SHARED}
if redis.call('EXISTS', KEYS[1]) == 1 or redis.call('HEXISTS', '${VERDICTS}', ARGV[1]) == 1 then return end
while redis.call('ZCARD', queue) >= tonumber(ARGV[4]) do
  local oldest, at = unpack(redis.call('ZRANGE', queue, 0, 0, 'WITHSCORES'))
  if now - at < ${LEAST_STAY_MS} and redis.call('EXISTS', '${sampleKey("")}' .. oldest) == 1 then return end
  drop(oldest)
end
redis.call('HSET', KEYS[1], 'meta', ARGV[2], 'value', ARGV[3])
for _, key in ipairs({queue, unjudged}) do redis.call('ZADD', key, whole(now), ARGV[1]) end
for _, key in ipairs({KEYS[1], queue, unjudged}) do redis.call('PEXPIRE', key, ARGV[5]) end`,
);

const DROP_SAMPLE = new Script<null>("frees", `${SHARED}\ndrop(ARGV[1])`);

/** Arguments: id, verdict, and the origin and questions if any. A verdict must be taken even by a full Redis. */
const PUT_VERDICT = new Script<number>(
  "frees",
  `${SHARED}
local function count(verdict, step)
  if verdict.kind then redis.call('HINCRBY', counts, verdict.kind .. '.' .. verdict.by .. (verdict.isRight and '.right' or '.wrong'), step) end
end
local new, old = cjson.decode(ARGV[2]), redis.call('HGET', KEYS[1], ARGV[1])
old = old and cjson.decode(old)
if new.by == 'model' and old and (old.by == 'person' or not old.isRight) then return 0 end
-- The judge's own rate stands when a person overrules it, or checking its findings would erase them.
if old and old.by == new.by then count(old, -1) end
count(new, 1)
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
if ARGV[3] then redis.call('HSET', '${questionsKey("")}' .. ARGV[1], 'meta', ARGV[3], 'value', ARGV[4]) end
if new.by == 'person' then drop(ARGV[1]) else redis.call('ZREM', unjudged, ARGV[1]) end
return 1`,
);

/** Arguments: the least time between two. */
const TAKE_UNJUDGED = new Script<string | null>(
  "frees",
  `${SHARED}
if redis.call('ZCARD', unjudged) == 0 or redis.call('HLEN', '${VERDICTS}') >= ${MOST_MODEL_VERDICTS} then return false end
if not redis.call('SET', KEYS[1], '', 'NX', 'PX', ARGV[1]) then return false end
return redis.call('ZPOPMIN', unjudged)[1]`,
);

/** Arguments: id. */
const RETURN_UNJUDGED = new Script<null>(
  "frees",
  `${SHARED}
if not redis.call('ZSCORE', queue, ARGV[1]) then return end
redis.call('ZADD', unjudged, whole(now), ARGV[1])
redis.call('PEXPIREAT', unjudged, whole(redis.call('PEXPIRETIME', queue)))`,
);

/** Arguments: tokens, nanos, and their caps if any. It has no TTL, so that a full Redis cannot forget what was spent. */
const SPEND = new Script<number>(
  "frees",
  `${CLOCK}
local today = whole(now / 86400000)
if redis.call('HGET', KEYS[1], 'day') ~= today then redis.call('HSET', KEYS[1], 'day', today, 'tokens', 0, 'nanos', 0) end
local tokens, nanos = unpack(redis.call('HMGET', KEYS[1], 'tokens', 'nanos'))
if ARGV[3] and (tokens + ARGV[1] > tonumber(ARGV[3]) or nanos + ARGV[2] > tonumber(ARGV[4])) then return 0 end
redis.call('HINCRBYFLOAT', KEYS[1], 'tokens', ARGV[1])
redis.call('HINCRBYFLOAT', KEYS[1], 'nanos', ARGV[2])
return 1`,
);

export class RedisReviewStore implements ReviewStore {
  constructor(
    private readonly client: Client,
    private readonly log: PurgeLog,
  ) {}

  async addSample({ sample, origin }: Sampled, most: number, ttlMs: number): Promise<void> {
    await ADD_SAMPLE.run(
      this.client,
      sampleKey(sample.id),
      sample.id,
      JSON.stringify(origin),
      JSON.stringify(sample),
      most,
      ttlMs,
    );
    await this.readLive([sampleKey(sample.id)]);
  }

  async findSample(id: string): Promise<Sampled | undefined> {
    const [found] = await this.readLive<Sample>([sampleKey(id)]);
    return found && { sample: found.value, origin: found.origin };
  }

  async listSamples(count: number): Promise<{ samples: Sample[]; total: number }> {
    const samples: Sample[] = [];
    const ids = await this.client.zrevrange(`${REVIEW}queue`, 0, -1);
    let total = ids.length;
    while (ids.length > 0 && samples.length < count) {
      const some = ids.splice(0, Math.min(500, count - samples.length));
      const found = await this.readLive<Sample>(some.map(sampleKey));
      const gone = some.filter((_, i) => !found[i]);
      await Promise.all(gone.map((id) => DROP_SAMPLE.run(this.client, VERDICTS, id)));
      samples.push(...found.flatMap((each) => each?.value ?? []));
      total -= gone.length;
    }
    return { samples, total };
  }

  async putVerdict(verdict: Verdict, texts?: { questions: Questions; origin: Origin }): Promise<boolean> {
    const more = texts ? [JSON.stringify(texts.origin), JSON.stringify(texts.questions)] : [];
    const isTaken = await PUT_VERDICT.run(this.client, VERDICTS, verdict.id, JSON.stringify(verdict), ...more);
    await this.readLive([questionsKey(verdict.id)]);
    return isTaken === 1;
  }

  async findVerdicts(ids: readonly string[]): Promise<(Verdict | undefined)[]> {
    return ids.length === 0
      ? []
      : (await this.client.hmget(VERDICTS, ...ids)).map((json) => (json ? JSON.parse(json) : undefined));
  }

  async *listVerdicts(): AsyncGenerator<Verdict & Partial<Questions>> {
    // A scan may repeat a field.
    const seen = new Set<string>();
    for await (const fields of this.client.hscanStream(VERDICTS, { count: 500 })) {
      const verdicts = (fields as string[]).filter((_, i) => i % 2 === 1).map((json): Verdict => JSON.parse(json));
      const texts = await this.readLive<Questions>(verdicts.map(({ id }) => questionsKey(id)));
      for (const [i, verdict] of verdicts.entries())
        if (seen.size < seen.add(verdict.id).size) yield { ...verdict, ...texts[i]?.value };
    }
  }

  async countVerdicts(): Promise<Amounts> {
    return numbers(await this.client.hgetall(`${REVIEW}counts`));
  }

  async takeUnjudged(everyMs: number): Promise<string | undefined> {
    return (await TAKE_UNJUDGED.run(this.client, `${REVIEW}turn`, Math.ceil(everyMs))) ?? undefined;
  }

  async returnUnjudged(id: string): Promise<void> {
    await RETURN_UNJUDGED.run(this.client, VERDICTS, id);
  }

  async spend({ tokens, nanos }: Spending, cap?: Spending): Promise<boolean> {
    return (
      (await SPEND.run(this.client, `${REVIEW}spending`, tokens, nanos, ...(cap ? [cap.tokens, cap.nanos] : []))) === 1
    );
  }

  /** Also deletes those that a purge covers: its sweep may have passed before they were written. */
  private async readLive<T>(keys: string[]): Promise<({ value: T; origin: Origin } | undefined)[]> {
    const rows = await Promise.all(keys.map((key) => this.client.hmget(key, "meta", "value")));
    const purges = await this.log.read();
    return Promise.all(
      rows.map(async ([meta, value], i) => {
        if (!meta || !value) return undefined;
        const origin: Origin = JSON.parse(meta);
        if (!origin.keys.some((key) => purges.covers(key, origin))) return { value: JSON.parse(value), origin };
        await this.client.del(keys[i] as string);
        return undefined;
      }),
    );
  }
}
