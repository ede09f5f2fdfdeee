import { randomUUID } from "node:crypto";
import { PurgeIndex, type Selector } from "../purges.ts";
import type { Purges } from "../store.ts";
import { type Client, confirmWrites, masterOf } from "./connection.ts";
import { PURGE_LOG } from "./layout.ts";
import { CLOCK, Script } from "./script.ts";

// The log is one sorted set, so it is evicted whole or not at all. Its epoch has score 0, and a
// record's score is its mark: Redis's clock in microseconds, so that a rollback reuses none.
// Score -1 holds the mark up to which the purged text has been deleted.

/** How long a record outlives its sweep, and so how long a reply may be in flight and still be stored. */
const RETENTION_MICROS = 3600 * 1e6;

const OPEN = `${CLOCK}
local epoch = redis.call('ZRANGEBYSCORE', KEYS[1], 0, 0)[1]
if not epoch then
  epoch = ARGV[1]
  redis.call('DEL', KEYS[1])
  redis.call('ZADD', KEYS[1], 0, epoch)
end
local head = tonumber(redis.call('ZRANGE', KEYS[1], -1, -1, 'WITHSCORES')[2])
`;

/** Arguments: an epoch in case there is none, then the epoch and mark that the caller has. */
const READ = new Script<[epoch: string, now: number, head: number, records: string[]]>(
  "frees",
  `${OPEN}
local known = tonumber(ARGV[3])
if epoch ~= ARGV[2] or known > head then known = 0 end
return {epoch, micros, head, known == head and {} or redis.call('ZRANGEBYSCORE', KEYS[1], '(' .. whole(known), '+inf')}`,
);

const APPEND = new Script<null>(
  "frees",
  `${OPEN}
local mark = whole(math.max(head + 1, micros))
redis.call('ZADD', KEYS[1], mark, '[' .. mark .. ',' .. ARGV[2] .. ']')`,
);

/** Arguments: epoch, mark. The last record always stays, so the head never moves back. */
const MARK_SWEPT = new Script<null>(
  "frees",
  `${CLOCK}
if redis.call('ZSCORE', KEYS[1], ARGV[1]) ~= '0' then return end
redis.call('ZREMRANGEBYSCORE', KEYS[1], -1, -1)
redis.call('ZADD', KEYS[1], -1, ARGV[2])
redis.call('ZREMRANGEBYSCORE', KEYS[1], 1, '(' .. whole(math.min(tonumber(ARGV[2]), micros - ${RETENTION_MICROS})))`,
);

export class PurgeLog {
  private index = new PurgeIndex("");
  private spareEpoch = randomUUID();

  constructor(private readonly client: Client) {}

  /** One round trip, which carries only the records that this sidecar has not seen. */
  async read(): Promise<Purges> {
    const known = this.index;
    const knownMark = known.mark;
    const [epoch, now, head, records] = await READ.run(this.client, PURGE_LOG, this.spareEpoch, known.epoch, knownMark);
    if (epoch === this.spareEpoch) this.spareEpoch = randomUUID();
    const index = epoch === known.epoch && head >= knownMark ? known : new PurgeIndex(epoch);
    for (const record of records) index.add(...(JSON.parse(record) as [number, Selector]));
    this.index = index;
    return {
      position: { epoch, mark: head },
      now,
      covers: (key, meta) => index.covers(key, meta),
      reachesBackTo: (time) => now - time < RETENTION_MICROS,
    };
  }

  /** `own` serves nothing else. */
  async append(own: Client, selector: Selector): Promise<number> {
    const master = await masterOf(own, PURGE_LOG);
    await APPEND.run(master, PURGE_LOG, randomUUID(), JSON.stringify(selector));
    const recordedAt = performance.now();
    await confirmWrites(master);
    return recordedAt;
  }

  /** -1 if this epoch has never been swept: entries of an older one may be left. */
  async sweptMark(): Promise<number> {
    return Number((await this.client.zrangebyscore(PURGE_LOG, -1, -1))[0] ?? -1);
  }

  async markSwept({ position }: Purges): Promise<void> {
    await MARK_SWEPT.run(this.client, PURGE_LOG, position.epoch, position.mark);
  }

  forgetSwept(sweptMark: number, now: number): void {
    this.index.forgetUpTo(Math.min(sweptMark, now - RETENTION_MICROS));
  }
}
