import { nanosOf, type Prices } from "../figures/prices.ts";
import { SHARD_LENGTH } from "../keys.ts";
import { type Hit, Lookups, type Miss } from "../lookups.ts";
import { MINILM } from "../models/catalog.ts";
import type { Models } from "../models/reading.ts";
import { Replies } from "../replies.ts";
import { NO_PRICES } from "../settings.ts";
import type { Meta, Store } from "../stores/store.ts";
import type { Ticket } from "../ticket.ts";
import type { Observer } from "./observer.ts";
import { type Frame, Heartbeat, Lookup, Release, StoreHead } from "./protocol.ts";

/** The longest that a lookup waits for replies of its scope that are being stored. */
const SETTLE_MS = 50;

export interface Call {
  readonly body: Buffer;
  readonly receivedAt: number;
  /** Whether the filter has stopped waiting. */
  isAbandoned(): boolean;
}

/** The four callouts, from the filter's bytes to the answer's frame. */
export class Callouts {
  private readonly lookups: Lookups;
  private readonly replies: Replies;
  /** The latest store in progress in each shard. */
  private readonly storing = new Map<string, Promise<unknown>>();

  constructor(
    private readonly store: Store,
    models: Models | undefined,
    /** Absent where traffic is only replayed. */
    private readonly observer?: Observer,
  ) {
    this.lookups = new Lookups(store, models);
    this.replies = new Replies(store, models);
  }

  readonly routes: ReadonlyMap<string, (call: Call) => Promise<Frame>> = new Map([
    ["/v1/lookup", (call: Call) => this.lookUp(call)],
    ["/v1/store", (call: Call) => this.accept(call)],
    ["/v1/release", (call: Call) => this.release(call)],
    ["/v1/heartbeat", (call: Call) => this.heartbeat(call)],
  ]);

  private async lookUp({ body, receivedAt, isAbandoned }: Call): Promise<Frame> {
    const lookup = Lookup.parse(JSON.parse(body.toString()));
    await this.settled(lookup.scope);
    const answer = await this.lookups.answer(lookup, receivedAt);
    // Nobody leads a request whose filter never saw the lease.
    if ("reason" in answer && answer.ticket && isAbandoned())
      await this.replies.release(answer.key, answer.ticket.token, "unfinished");
    this.observer?.lookedUp(lookup, answer);
    return frameOf(answer, this.observer?.prices ?? NO_PRICES);
  }

  private async accept({ body }: Call): Promise<Frame> {
    const ticketAt = body.indexOf("\n") + 1;
    const head = StoreHead.parse(JSON.parse(body.toString("utf8", 0, ticketAt)));
    const ticket: Ticket = JSON.parse(body.toString("utf8", ticketAt, ticketAt + head.ticketBytes));
    const shard = ticket.key.slice(0, SHARD_LENGTH);
    const accepting = this.replies.accept(head, ticket, body.subarray(ticketAt + head.ticketBytes));
    if (!ticket.unassessed) this.storing.set(shard, accepting);
    try {
      const accepted = await accepting;
      this.observer?.replied(head, ticket, accepted);
      return { head: { outcome: accepted.outcome, tokens: accepted.tokens.input + accepted.tokens.output } };
    } finally {
      if (this.storing.get(shard) === accepting) this.storing.delete(shard);
    }
  }

  private async release({ body }: Call): Promise<Frame> {
    const { lease, reason } = Release.parse(JSON.parse(body.toString()));
    await this.replies.release(...lease, reason);
    return { head: {} };
  }

  private async heartbeat({ body, isAbandoned }: Call): Promise<Frame> {
    const { leases, tally } = Heartbeat.parse(JSON.parse(body.toString()));
    await Promise.all([this.store.ping(), ...leases.map((lease) => this.store.leases.renew(...lease))]);
    // A filter that gets no answer sends these counts again.
    if (!isAbandoned()) this.observer?.counted(tally);
    return { head: {} };
  }

  /** A caller that asks again the moment its reply ends expects a hit, and its store is only just ahead. */
  private async settled(scope: string): Promise<void> {
    const storing = this.storing.get(scope.slice(0, SHARD_LENGTH));
    if (!storing) return;
    await new Promise((resolve) => {
      const timer = setTimeout(resolve, SETTLE_MS);
      storing.then(resolve, resolve).finally(() => clearTimeout(timer));
    });
  }
}

function frameOf(answer: Hit | Miss, prices: Prices): Frame {
  const { key, similarity, confidence, embeddingsMs } = answer;
  const embeddings =
    embeddingsMs === undefined ? undefined : { ms: embeddingsMs, provider: "local", model: MINILM.name };
  const hit = "reason" in answer ? answer.foreseen : answer;
  const head = { key, similarity, confidence, embeddings, worth: hit && worthOf(hit.meta, prices) };
  if ("reason" in answer) {
    const { reason, ticket, behind } = answer;
    return {
      head: { ...head, reason, match: hit?.match, behind, lease: ticket?.token ? `${key}.${ticket.token}` : undefined },
      payload: ticket && Buffer.from(JSON.stringify(ticket)),
    };
  }
  const { body, ...rendered } = answer.rendered;
  return {
    head: {
      ...head,
      hit: { match: answer.match, ageMs: answer.ageMs, ttlMs: answer.ttlMs, ...rendered },
    },
    payload: body,
  };
}

function worthOf({ tokens, labels, upstreamMs }: Meta, prices: Prices): object {
  return { tokens: tokens.input + tokens.output, nanos: nanosOf(prices, labels.model, tokens) ?? -1, upstreamMs };
}
