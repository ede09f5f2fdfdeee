import { once } from "node:events";
import type { Redis } from "ioredis";
import type { Logger } from "pino";
import { messageOf, UserError } from "../../user-error.ts";
import type { FigureStore } from "../figure-store.ts";
import type { Selector } from "../purges.ts";
import type { ReviewStore } from "../review-store.ts";
import type { Alias, Candidate, Entry, Leases, NewEntry, Purges, Store } from "../store.ts";
import { type Client, confirmWrites, connect, masterOf, mastersOf, RETRY_MS } from "./connection.ts";
import { ADD_ALIAS, FIND, NEAREST, PUT, REMOVE, RENEW, SCHEDULE } from "./entry-scripts.ts";
import { RedisFigureStore } from "./figure-store.ts";
import { DUE_INDEXES, ENTRY_PATTERN, entryKey, keyOf, REVIEW, vectorsKey } from "./layout.ts";
import { RedisLeases } from "./leases.ts";
import { PurgeLog } from "./purge-log.ts";
import { RedisReviewStore } from "./review-store.ts";
import { Script } from "./script.ts";
import type { RedisSettings } from "./settings.ts";
import { Sweeper } from "./sweeper.ts";

const PURGE_SILENCE_MS = 3000;
/** A write for `confirmWrites` to wait for, and with it all earlier ones on that node. */
const TOUCH = new Script<null>("frees", "redis.call('SET', KEYS[1], '', 'PX', 1000)");

interface Duties {
  /** This Redis is the private one of `idem up`. */
  readonly ownsFiles?: boolean;
  /** False where another connection of this sidecar does. */
  readonly sweeps?: boolean;
}

/** Entries and vector sets in Redis 8: one server, Sentinel or Cluster. */
export class RedisStore implements Store {
  readonly leases: Leases;
  readonly reviews: ReviewStore;
  readonly figures: FigureStore;
  readonly client: Client;
  private readonly log: PurgeLog;
  private readonly sweeper: Sweeper;
  /** The latest error of an outage. Only its first is logged. */
  private fault: string | undefined;
  private isClosed = false;
  private hasVectorSets = false;

  constructor(
    private readonly settings: RedisSettings,
    logger: Logger,
    { ownsFiles = false, sweeps = true }: Duties = {},
  ) {
    this.client = connect(settings);
    this.leases = new RedisLeases(this.client);
    this.log = new PurgeLog(this.client);
    this.reviews = new RedisReviewStore(this.client, this.log);
    this.figures = new RedisFigureStore(this.client);
    this.sweeper = new Sweeper(this.client, this.log, ownsFiles);
    if (sweeps) this.sweeper.start();
    this.client.on("error", (error: Error) => {
      if (this.fault === undefined)
        logger.warn(
          `Redis does not answer (${messageOf(error)}). Traffic passes uncached until it does; check its settings.`,
        );
      this.fault = messageOf(error);
    });
    this.client.on("ready", () => {
      this.fault = undefined;
      this.hasVectorSets = false;
    });
    // The client gives up for good if a Sentinel announces a failover while it is reconnecting.
    this.client.on("end", () =>
      setTimeout(() => this.isClosed || this.client.connect().catch(ignore), RETRY_MS).unref(),
    );
  }

  async find(key: string): Promise<Entry | undefined> {
    const row = await FIND.run(this.client, entryKey(key), key);
    if (!row) return undefined;
    const [found, meta, reply, ageMs, ttlMs, alias] = row;
    // Redis's clock may have been set back.
    return {
      key: found,
      meta: JSON.parse(meta),
      reply,
      ageMs: Math.max(0, ageMs),
      ttlMs,
      alias: alias ? JSON.parse(alias) : undefined,
    };
  }

  /** A cursor is a master's number and its own cursor. */
  async list(cursor = "0-0"): Promise<{ entries: Pick<Entry, "key" | "meta">[]; cursor?: string }> {
    const [node = "0", from = "0"] = cursor.split("-");
    const address = ({ options }: Redis): string => `${options.host}:${options.port}`;
    const masters = mastersOf(this.client).sort((a, b) => address(a).localeCompare(address(b)));
    const [next, names] = (await masters[Number(node)]?.scan(from, "MATCH", ENTRY_PATTERN, "COUNT", 200)) ?? ["0", []];
    const metas = await Promise.all(names.map((name) => this.client.hget(name, "meta")));
    return {
      entries: names.flatMap((name, i) => (metas[i] ? { key: keyOf(name), meta: JSON.parse(metas[i]) } : [])),
      cursor:
        next !== "0" ? `${node}-${next}` : Number(node) + 1 < masters.length ? `${Number(node) + 1}-0` : undefined,
    };
  }

  /** Redis scores a pair as (1 + cosine) / 2. */
  async nearest(index: string, vector: Float32Array, leastSimilarity: number, count: number): Promise<Candidate[]> {
    const rows = await NEAREST.run(this.client, vectorsKey(index), bytesOf(vector), (1 + leastSimilarity) / 2, count);
    return rows.map(([key, meta, score, ageMs]) => ({
      key,
      meta: JSON.parse(meta),
      similarity: Math.min(1, 2 * Number(score) - 1),
      ageMs,
    }));
  }

  async put({ key, meta, reply, ttlMs, lifeMs, lookedUpAt, place }: NewEntry): Promise<boolean> {
    const placed = place ? [vectorsKey(place.index), bytesOf(place.vector)] : [];
    const expiry = await PUT.run(
      this.client,
      entryKey(key),
      key,
      meta.id,
      JSON.stringify(meta),
      reply,
      ttlMs,
      lifeMs,
      lookedUpAt,
      ...placed,
    );
    if (place && expiry > 0) await SCHEDULE.run(this.client, DUE_INDEXES, vectorsKey(place.index), expiry);
    return expiry > 0;
  }

  async addAlias(key: string, entry: Entry, alias: Alias): Promise<void> {
    await ADD_ALIAS.run(this.client, entryKey(key), key, entry.key, entry.meta.id, JSON.stringify(alias));
  }

  renew(entry: Entry, foundBy: string, ttlMs: number, lifeMs: number): Promise<number> {
    return RENEW.run(this.client, entryKey(entry.key), entry.key, entry.meta.id, foundBy, ttlMs, lifeMs);
  }

  async remove(key: string, id: string): Promise<void> {
    await REMOVE.run(this.client, entryKey(key), key, id);
  }

  readPurges(): Promise<Purges> {
    return this.log.read();
  }

  purge(selector: Selector): Promise<number> {
    return this.onOwnConnection((own) => this.log.append(own, selector));
  }

  confirmVerdicts(): Promise<void> {
    return this.onOwnConnection(async (own) => {
      const master = await masterOf(own, REVIEW);
      await TOUCH.run(master, `${REVIEW}confirmed`);
      await confirmWrites(master);
    });
  }

  private async onOwnConnection<T>(work: (own: Client) => Promise<T>): Promise<T> {
    const own = connect(this.settings, PURGE_SILENCE_MS);
    try {
      await once(own, "ready", { signal: AbortSignal.timeout(PURGE_SILENCE_MS) });
      return await work(own.on("error", ignore));
    } finally {
      own.on("error", ignore).disconnect();
    }
  }

  async ping(): Promise<void> {
    if (this.client.status !== "ready") throw new Error(`Redis does not answer (${this.fault ?? "connecting"})`);
    await this.log.read();
    this.hasVectorSets ||= Boolean(((await this.client.call("COMMAND", "INFO", "VSIM")) as unknown[])[0]);
    if (!this.hasVectorSets)
      throw new UserError('This Redis has no vector sets. Point "vectordb.redis" at Redis 8.0 or later.');
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.sweeper.stop();
    this.client.disconnect();
  }
}

function bytesOf(vector: Float32Array): Buffer {
  return Buffer.from(vector.buffer, vector.byteOffset, vector.byteLength);
}

/** The same error reaches the command that was under way, or the client's `error` listener. */
function ignore(): void {}
