import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import type { Origin } from "../review-store.ts";
import type { Meta } from "../store.ts";
import { type Client, mastersOf } from "./connection.ts";
import { PRUNE, REMOVE, SCHEDULE, TAKE_DUE } from "./entry-scripts.ts";
import { DUE_INDEXES, isEntryKey, keyOf, PURGEABLE_PATTERN, SWEEP_LOCK } from "./layout.ts";
import type { PurgeLog } from "./purge-log.ts";
import { Script } from "./script.ts";

const EVERY_MS = 500;
const LOCK_MS = 5000;
const SCAN_BATCH = 200;
/** A sweep rests this many times as long as it works, so that lookups hardly notice it. */
const REST_RATIO = 4;
const REWRITE_EVERY_MS = 10_000;

const HOLD_LOCK = new Script<number>(
  "frees",
  `if (redis.call('GET', KEYS[1]) or ARGV[1]) ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1`,
);

/** Unless it has been written again since its meta was read. */
const REMOVE_UNCHANGED = new Script<null>(
  "frees",
  `if redis.call('HGET', KEYS[1], 'meta') == ARGV[1] then redis.call('DEL', KEYS[1]) end`,
);

/** Deletes what can no longer be served: the vectors of expired entries, and purged entries. */
export class Sweeper {
  private readonly stopped = new AbortController();
  private readonly name = randomUUID();
  private owesRewrite = false;
  private rewrittenAt = -Infinity;

  constructor(
    private readonly client: Client,
    private readonly log: PurgeLog,
    /** Whether this Redis is Idem's alone, so that its append-only file may be rewritten after a purge. */
    private readonly ownsFiles: boolean,
  ) {}

  start(): void {
    void this.repeat(() => this.pruneVectors());
    void this.repeat(() => this.sweepPurged());
  }

  stop(): void {
    this.stopped.abort();
  }

  private async repeat(step: () => Promise<void>): Promise<void> {
    while (!this.stopped.signal.aborted) {
      // The store reports its own outages, and the next round starts afresh.
      await step().catch(() => {});
      await sleep(EVERY_MS, undefined, { ref: false });
    }
  }

  private async pruneVectors(): Promise<void> {
    for (
      let due = await TAKE_DUE.run(this.client, DUE_INDEXES);
      due.length > 0;
      due = await TAKE_DUE.run(this.client, DUE_INDEXES)
    ) {
      for (const vectors of due) {
        const next = await paced(() => PRUNE.run(this.client, vectors), 1);
        if (next !== null) await SCHEDULE.run(this.client, DUE_INDEXES, vectors, next);
      }
    }
  }

  /** One pass serves every purge made before it began, however many there were. */
  private async sweepPurged(): Promise<void> {
    const [purges, swept] = await Promise.all([this.log.read(), this.log.sweptMark()]);
    this.log.forgetSwept(swept, purges.now);
    if (swept < purges.position.mark) {
      for (const master of mastersOf(this.client)) {
        let cursor = "0";
        do {
          if (this.stopped.signal.aborted || !(await HOLD_LOCK.run(this.client, SWEEP_LOCK, this.name, LOCK_MS)))
            return;
          cursor = await paced(() => this.sweepBatch(master, cursor), REST_RATIO);
        } while (cursor !== "0");
      }
      await this.log.markSwept(purges);
      await HOLD_LOCK.run(this.client, SWEEP_LOCK, this.name, 1);
      this.owesRewrite ||= this.ownsFiles && purges.position.mark > 0;
    }
    if (this.owesRewrite && performance.now() - this.rewrittenAt > REWRITE_EVERY_MS) {
      await this.client.bgrewriteaof();
      this.owesRewrite = false;
      this.rewrittenAt = performance.now();
    }
  }

  private async sweepBatch(master: Redis, cursor: string): Promise<string> {
    const [next, names] = await master.scan(cursor, "MATCH", PURGEABLE_PATTERN, "COUNT", SCAN_BATCH);
    const metas = await Promise.all(names.map((name) => this.client.hget(name, "meta")));
    // Read after the entries, so that none of them can be of a newer epoch.
    const purges = await this.log.read();
    for (const [i, name] of names.entries()) {
      const meta: (Meta & Partial<Origin>) | null = JSON.parse(metas[i] ?? "null");
      if (!meta || !(meta.keys ?? [keyOf(name)]).some((key) => purges.covers(key, meta))) continue;
      if (!isEntryKey(name)) await REMOVE_UNCHANGED.run(this.client, name, metas[i] as string);
      else await REMOVE.run(this.client, name, keyOf(name), meta.id);
    }
    return next;
  }
}

async function paced<T>(work: () => Promise<T>, restRatio: number): Promise<T> {
  const started = performance.now();
  const result = await work();
  await sleep((performance.now() - started) * restRatio);
  return result;
}
