import { randomUUID } from "node:crypto";
import type { Refusal } from "./admission/admission.ts";
import { answerHoldsPii } from "./admission/pii.ts";
import type { StoreHead } from "./callouts/protocol.ts";
import { decodeBody } from "./formats/encoding.ts";
import { type Fault, type Finished, NO_TOKENS, type Tokens } from "./formats/format.ts";
import { FORMATS } from "./formats/formats.ts";
import { assess } from "./matching/assess.ts";
import { echoesOf } from "./matching/vetoes/echoes.ts";
import { type Models, Shed } from "./models/reading.ts";
import type { Meta, Store } from "./stores/store.ts";
import { type Place, placeOf, type Ticket, vectorOf } from "./ticket.ts";

export type Outcome =
  | "stored"
  | "too_large"
  | "tool_calls"
  | "tool_results"
  | "shed"
  | "purged"
  | "superseded"
  | "compared"
  | Fault
  | Refusal;

export interface Accepted {
  readonly outcome: Outcome;
  readonly tokens: Tokens;
  /** What the upstream said, if it passed admission. */
  readonly text?: string;
}

/** Within the filter's timeout for a store, and behind every lookup in the models' queue. */
const ASSESS_WITHIN_MS = 4000;
/** How long identical requests do not wait for each other after an answer that cannot be stored. */
const ALONE_MS = 60_000;
/** These say nothing about the next reply to the same request. */
const PASSING_REASONS: readonly string[] = [
  "stored",
  "superseded",
  "purged",
  "upstream_error",
  "unfinished",
  "overloaded",
  "shed",
];

/** Takes the upstream's replies from the filter, and stores those that provably finished well. */
export class Replies {
  constructor(
    private readonly store: Store,
    private readonly models: Models | undefined,
  ) {}

  async accept(head: StoreHead, ticket: Ticket, bytes: Buffer): Promise<Accepted> {
    let outcome: Outcome | undefined;
    try {
      const body = await decodeBody(bytes, head.contentEncoding, head.maxBytes);
      const { result, tokens } =
        "fault" in body
          ? { result: body.fault, tokens: NO_TOKENS }
          : FORMATS[ticket.format].read(body.text, ticket.delivery);
      outcome = typeof result === "string" ? result : await this.admit(head, ticket, result, tokens);
      const isAdmitted = typeof result !== "string" && (outcome === "stored" || outcome === "compared");
      return { outcome, tokens, text: isAdmitted ? result.text : undefined };
    } finally {
      // A store that is full fails every write, so waiting for one is pointless too.
      await this.release(ticket.key, ticket.token, outcome ?? "unavailable");
    }
  }

  async release(key: string, token: string, reason: string): Promise<void> {
    if (token === "" && reason !== "stored") return;
    await this.store.leases.release(key, token, PASSING_REASONS.includes(reason) ? 0 : ALONE_MS);
  }

  private async admit(head: StoreHead, ticket: Ticket, finished: Finished, tokens: Tokens): Promise<Outcome> {
    if (finished.callsTools && !ticket.allow.includes("tool_calls")) return "tool_calls";
    if (finished.usedTools && !ticket.allow.includes("tool_results")) return "tool_results";
    if (!ticket.allow.includes("pii") && answerHoldsPii(finished.text)) return "pii";
    if (ticket.isComparison) return "compared";
    if (!ticket.unassessed) return this.write(head, ticket, ticket.place, finished, tokens);
    try {
      const { refusal, comparable } = await assess(
        ticket.unassessed,
        ticket.allow,
        this.models,
        performance.now() + ASSESS_WITHIN_MS,
      );
      return (
        refusal ?? (await this.write(head, ticket, placeOf(ticket.unassessed.scope, comparable), finished, tokens))
      );
    } catch (error) {
      if (error instanceof Shed) return "shed";
      throw error;
    }
  }

  private async write(
    head: StoreHead,
    ticket: Ticket,
    placeOfQuestion: Place | undefined,
    { reply, text, callsTools, isQuoted }: Finished,
    tokens: Tokens,
  ): Promise<Outcome> {
    const { key, lookedUpAt, replaces } = ticket;
    // A call's arguments may quote the question, and acting on another's words is not safe.
    const place = callsTools || isQuoted ? undefined : placeOfQuestion;
    const meta: Meta = {
      id: randomUUID(),
      format: ticket.format,
      labels: { ...ticket.labels, tags: [...new Set([...ticket.labels.tags, ...head.tags])] },
      position: ticket.position,
      tokens,
      upstreamMs: head.upstreamMs,
      wording: place && { parts: place.parts, echoes: echoesOf(place.parts, text) },
    };
    const isPurged = async (): Promise<boolean> => {
      const purges = await this.store.readPurges();
      return purges.covers(key, meta) || !purges.reachesBackTo(lookedUpAt);
    };
    if (await isPurged()) return "purged";
    const placed = place && { index: place.index, vector: vectorOf(place) };
    if (
      !(await this.store.put({ key, meta, reply, ttlMs: head.ttlMs, lifeMs: head.lifeMs, lookedUpAt, place: placed }))
    )
      return "superseded";
    if (replaces) await this.store.remove(replaces.key, replaces.id);
    // A purge since the first check may have swept past this key. It would never be served, but its text must go.
    if (!(await isPurged())) return "stored";
    await this.store.remove(key, meta.id);
    return "purged";
  }
}
