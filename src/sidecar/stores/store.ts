import type { Tokens } from "../formats/format.ts";
import type { FormatName } from "../formats/formats.ts";
import type { Wording } from "../matching/wording.ts";
import type { FigureStore } from "./figure-store.ts";
import type { Labels, Position, Selector } from "./purges.ts";
import type { ReviewStore } from "./review-store.ts";

/** What is stored about an answer, beside the answer. */
export interface Meta {
  /** New with every write, so that an alias or a deletion can name one answer and not its successor. */
  readonly id: string;
  readonly format: FormatName;
  readonly labels: Labels;
  /** The place in the purge log that its lookup saw. */
  readonly position: Position;
  readonly tokens: Tokens;
  /** How long the upstream took. */
  readonly upstreamMs: number;
  /** Absent if the entry only matches exactly. */
  readonly wording?: Wording;
}

export interface Candidate {
  readonly key: string;
  readonly meta: Meta;
  readonly similarity: number;
  readonly ageMs: number;
}

/** A wording that the verifier accepted. It lives and dies with its entry, and is never a candidate. */
export interface Alias {
  readonly similarity: number;
  readonly confidence: number;
  /** The identity of the models that accepted it. */
  readonly models: string;
  /** The id under which a verdict on it would be found. */
  readonly pair: string;
}

export interface Entry {
  readonly key: string;
  readonly meta: Meta;
  readonly reply: string;
  readonly ageMs: number;
  readonly ttlMs: number;
  /** Set if the key that was asked for is an alias of this entry. */
  readonly alias?: Alias;
}

export interface NewEntry {
  readonly key: string;
  readonly meta: Meta;
  readonly reply: string;
  readonly ttlMs: number;
  /** The greatest age that renewals may reach. */
  readonly lifeMs: number;
  /** The store's clock at the lookup. Of two writers, the later lookup wins. */
  readonly lookedUpAt: number;
  readonly place?: { readonly index: string; readonly vector: Float32Array };
}

/** The purge log as of one moment. */
export interface Purges {
  readonly position: Position;
  /** The store's clock, in microseconds. It is only ever compared with itself. */
  readonly now: number;
  covers(key: string, meta: Pick<Meta, "labels" | "position">): boolean;
  /** Whether the log still has every purge made since `time`. */
  reachesBackTo(time: number): boolean;
}

/** What `claim` found: this request leads, or follows the holder of `token`, or must not wait. */
export type Claim = { readonly role: "leader" | "follower"; readonly token: string } | { readonly role: "alone" };

/** Marks requests in flight. A lease lapses within seconds unless heartbeats renew it. */
export interface Leases {
  /** `seenId` is the entry that the lookup saw under `key`, or "". */
  claim(key: string, seenId: string, mayLead: boolean): Promise<Claim>;
  holder(key: string): Promise<string | undefined>;
  renew(key: string, token: string): Promise<void>;
  /** For `aloneMs` afterwards, requests for `key` do not wait for each other. */
  release(key: string, token: string, aloneMs: number): Promise<void>;
}

/** Where entries live. Nothing expired is ever returned; whether it was purged is for `Purges` to say. */
export interface Store {
  readonly leases: Leases;
  readonly reviews: ReviewStore;
  readonly figures: FigureStore;
  /** Some entries, in no order, and the cursor of more. */
  list(cursor?: string): Promise<{ entries: Pick<Entry, "key" | "meta">[]; cursor?: string }>;
  /** Follows an alias. */
  find(key: string): Promise<Entry | undefined>;
  /** The most similar live entries of an index, best first. */
  nearest(index: string, vector: Float32Array, leastSimilarity: number, count: number): Promise<Candidate[]>;
  /** False if a later lookup has written this key. */
  put(entry: NewEntry): Promise<boolean>;
  addAlias(key: string, entry: Entry, alias: Alias): Promise<void>;
  /** Gives the entry, and the alias that it was found by, up to `ttlMs` more. Returns the time left. */
  renew(entry: Entry, foundBy: string, ttlMs: number, lifeMs: number): Promise<number>;
  /** Removes the entry with its vector and its aliases, unless it has been replaced. */
  remove(key: string, id: string): Promise<void>;
  readPurges(): Promise<Purges>;
  /**
   * Resolves once the record would survive a restart or a failover, with the time by
   * `performance.now()` from which lookups have seen it. The text is deleted in the background.
   */
  purge(selector: Selector): Promise<number>;
  /** Resolves once the verdicts so far would survive a restart or a failover. */
  confirmVerdicts(): Promise<void>;
  ping(): Promise<void>;
  close(): Promise<void>;
}
