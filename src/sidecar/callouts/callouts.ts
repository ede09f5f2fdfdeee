import { SHARD_LENGTH } from "../keys.ts";
import { type Hit, Lookups, type Miss } from "../lookups.ts";
import { MINILM } from "../models/catalog.ts";
import type { Models } from "../models/reading.ts";
import { Replies } from "../replies.ts";
import type { Store } from "../stores/store.ts";
import type { Ticket } from "../ticket.ts";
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
    return frameOf(answer);
  }

  private async accept({ body }: Call): Promise<Frame> {
    const ticketAt = body.indexOf("\n") + 1;
    const head = StoreHead.parse(JSON.parse(body.toString("utf8", 0, ticketAt)));
    const ticket: Ticket = JSON.parse(body.toString("utf8", ticketAt, ticketAt + head.ticketBytes));
    const shard = ticket.key.slice(0, SHARD_LENGTH);
    const accepting = this.replies.accept(head, ticket, body.subarray(ticketAt + head.ticketBytes));
    if (!ticket.unassessed) this.storing.set(shard, accepting);
    try {
      return { head: await accepting };
    } finally {
      if (this.storing.get(shard) === accepting) this.storing.delete(shard);
    }
  }

  private async release({ body }: Call): Promise<Frame> {
    const { lease, reason } = Release.parse(JSON.parse(body.toString()));
    await this.replies.release(...lease, reason);
    return { head: {} };
  }

  private async heartbeat({ body }: Call): Promise<Frame> {
    const { leases } = Heartbeat.parse(JSON.parse(body.toString()));
    await Promise.all([this.store.ping(), ...leases.map((lease) => this.store.leases.renew(...lease))]);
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

function frameOf(answer: Hit | Miss): Frame {
  const { key, similarity, confidence, embeddingsMs } = answer;
  const embeddings =
    embeddingsMs === undefined ? undefined : { ms: embeddingsMs, provider: "local", model: MINILM.name };
  const head = { key, similarity, confidence, embeddings };
  if ("reason" in answer) {
    const { reason, ticket, behind } = answer;
    return {
      head: { ...head, reason, behind, lease: ticket?.token ? `${key}.${ticket.token}` : undefined },
      payload: ticket && Buffer.from(JSON.stringify(ticket)),
    };
  }
  const { body, ...rendered } = answer.rendered;
  return {
    head: {
      ...head,
      hit: { match: answer.match, ageMs: answer.ageMs, ttlMs: answer.ttlMs, tokens: answer.tokens, ...rendered },
    },
    payload: body,
  };
}
