import type { Lookup } from "../../sidecar/callouts/protocol.ts";
import { digest } from "../../sidecar/keys.ts";
import { Lookups } from "../../sidecar/lookups.ts";
import type { Models } from "../../sidecar/models/reading.ts";
import { Replies } from "../../sidecar/replies.ts";
import type { Store } from "../../sidecar/stores/store.ts";

/** A kind of hit, or the reason for none. */
export interface Result {
  readonly outcome: string;
  readonly wasEmbedded?: boolean;
}

interface Live {
  readonly key: string;
  readonly expiresAt: number;
  /** The names of the questions that it answers without a lookup. */
  readonly names: string[];
}

/** The store's own clock must never end an entry. */
const FOREVER_MS = 30 * 86_400_000;
const HEAD = {
  ticketBytes: 1,
  upstreamMs: 0,
  ttlMs: FOREVER_MS,
  lifeMs: FOREVER_MS,
  maxBytes: 1024,
  tags: [],
  contentEncoding: "",
};
const REPLY = Buffer.from('{"answer":"-"}');

/** The real matcher with one TTL, on the log's clock. Every reply is taken to be one that can be stored. */
export class Simulation {
  private readonly lookups: Lookups;
  private readonly replies: Replies;
  /** In the order in which they expire. */
  private readonly live = new Map<string, Live>();
  private readonly known = new Map<string, string>();

  constructor(
    readonly ttlMs: number,
    private readonly store: Store,
    models: Models | undefined,
  ) {
    this.lookups = new Lookups(store, models);
    this.replies = new Replies(store, models);
  }

  async ask(given: Lookup, atMs: number): Promise<Result> {
    await this.expire(atMs);
    const name = digest(given.scope, given.question);
    const { semantic, refresh, maxAgeMs } = given.policy;
    const known = this.known.get(name);
    if (known && !refresh && maxAgeMs > 0 && (semantic || known === "exact")) return { outcome: known };

    const own = (scope: string): string => digest(scope, this.ttlMs);
    const lookup: Lookup = {
      ...given,
      format: "service",
      delivery: { streamed: false, wants: [], echoes: { question: null } },
      scope: own(given.scope),
      firstTurnScope: given.firstTurnScope && own(given.firstTurnScope),
      policy: { ...given.policy, maxAgeMs: maxAgeMs && FOREVER_MS, lifeMs: FOREVER_MS },
    };
    const answer = await this.lookups.answer(lookup, performance.now());
    const wasEmbedded = answer.embeddingsMs !== undefined;
    if (!("reason" in answer)) {
      if (given.policy.writes) this.remember(answer.key, name, answer.match);
      return { outcome: answer.match, wasEmbedded };
    }
    if (answer.ticket && (await this.replies.accept(HEAD, answer.ticket, REPLY)).outcome === "stored") {
      this.forget(answer.key);
      if (answer.ticket.replaces) this.forget(answer.ticket.replaces.key);
      this.live.set(answer.key, { key: answer.key, expiresAt: atMs + this.ttlMs, names: [] });
      this.remember(answer.key, name, "exact");
    }
    return { outcome: answer.reason, wasEmbedded };
  }

  private remember(key: string, name: string, match: string): void {
    if (this.live.get(key)?.names.push(name)) this.known.set(name, match);
  }

  private forget(key: string): void {
    for (const name of this.live.get(key)?.names ?? []) this.known.delete(name);
    this.live.delete(key);
  }

  private async expire(nowMs: number): Promise<void> {
    for (const { key, expiresAt } of this.live.values()) {
      if (expiresAt > nowMs) return;
      this.forget(key);
      const entry = await this.store.find(key);
      if (entry) await this.store.remove(key, entry.meta.id);
    }
  }
}
