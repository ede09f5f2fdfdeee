import type { Refusal } from "./admission/admission.ts";
import type { Lookup } from "./callouts/protocol.ts";
import type { Rendered } from "./formats/format.ts";
import { FORMATS } from "./formats/formats.ts";
import { keyIn } from "./keys.ts";
import { type Assessment, assess, type Obstacle } from "./matching/assess.ts";
import { type Scores, Search } from "./matching/search.ts";
import { type Models, Shed } from "./models/reading.ts";
import { draftOf } from "./review/draft.ts";
import type { Draft } from "./review/sampler.ts";
import type { Entry, Meta, Purges, Store } from "./stores/store.ts";
import { placeOf, type Ticket } from "./ticket.ts";

/** The models get this share of the filter's deadline. The rest is for the store and the way back. */
const MODELS_SHARE = 0.8;

export type MissReason = "no_match" | "too_old" | "no_cache" | "unreplayable" | "shed" | "shadow" | Obstacle;

interface Answered extends Scores {
  readonly key: string;
  /** Set if the embedder ran. */
  readonly embeddingsMs?: number;
}

export interface Hit extends Answered {
  readonly match: "exact" | "semantic";
  readonly rendered: Rendered;
  readonly ageMs: number;
  readonly ttlMs: number;
  readonly meta: Meta;
  /** Set if this is the first time that the pair was judged. */
  readonly draft?: Draft;
}

export interface Miss extends Answered {
  readonly reason: MissReason | Refusal;
  /** In shadow mode, the hit that it would have been. */
  readonly foreseen?: Hit;
  readonly ticket?: Ticket;
  /** The token of an identical request in flight, which this one should wait for. */
  readonly behind?: string;
}

/** An entry that answers the question. `similarity` is set if its wording is another. */
interface Match extends Scores {
  readonly entry: Entry;
}

/** What the tiers found. */
interface Found extends Scores {
  readonly match?: Match;
  readonly draft?: Draft;
  readonly assessment?: Assessment;
  readonly isShed?: boolean;
  readonly embeddingsMs?: number;
}

/** Answers the filter's lookups: exact, then semantic, then whether an identical request is in flight. */
export class Lookups {
  private readonly search: Search | undefined;

  constructor(
    private readonly store: Store,
    private readonly models: Models | undefined,
  ) {
    this.search = models && new Search(store, models);
  }

  async answer(lookup: Lookup, receivedAt: number): Promise<Hit | Miss> {
    const { policy } = lookup;
    const key = keyOf(lookup.scope, lookup);
    // The lease is read first: a leader stores before it lets go, so its entry cannot be missed.
    const [holder, seen, purges] = await Promise.all([
      lookup.behind && this.store.leases.holder(key),
      this.store.find(key),
      this.store.readPurges(),
    ]);
    const exact = await this.matchOf(seen, lookup, purges);
    const served = exact && (await this.serve(exact, key, lookup));
    if (typeof served === "object") return policy.shadow ? foreseen(served) : served;
    if (lookup.behind) return { key, reason: "no_match", behind: holder === lookup.behind ? holder : undefined };

    const { match, assessment, isShed, draft, ...measured } = await this.findByMeaning(
      lookup,
      purges,
      Boolean(exact),
      receivedAt + policy.timeoutMs * MODELS_SHARE,
    );
    if (assessment?.refusal) return { key, reason: assessment.refusal, ...measured };
    const semantic = match && (await this.serve(match, key, lookup));
    const { format, delivery, labels, scope, question, verbatim, earlier } = lookup;
    const terms = {
      key,
      format,
      delivery,
      labels,
      allow: policy.allow,
      position: purges.position,
      lookedUpAt: purges.now,
      token: "",
    };
    if (typeof semantic === "object") {
      const hit = { ...semantic, embeddingsMs: measured.embeddingsMs };
      return policy.shadow ? foreseen(hit, draft && { ...terms, draft, isComparison: true }) : { ...hit, draft };
    }

    const reason = policy.refresh
      ? "no_cache"
      : (served ?? semantic ?? (isShed ? "shed" : (assessment?.obstacle ?? "no_match")));
    const claim =
      policy.coalesces && !policy.refresh
        ? await this.store.leases.claim(key, seen?.meta.id ?? "", policy.writes)
        : undefined;
    const replaced = policy.refresh ? (exact ?? match)?.entry : undefined;
    const ticket: Ticket = {
      ...terms,
      draft: match ? undefined : draft,
      token: claim?.role === "leader" ? claim.token : "",
      place: placeOf(scope, assessment?.comparable),
      replaces: replaced && { key: replaced.key, id: replaced.meta.id },
      unassessed: assessment ? undefined : { scope, question, verbatim, earlier },
    };
    const behind = claim?.role === "follower" && policy.mayWait && policy.maxAgeMs > 0 ? claim.token : undefined;
    return { key, reason, ...measured, ticket: policy.writes ? ticket : undefined, behind };
  }

  /** An alias counts only if today's models, limits and verdicts would accept it too. */
  private async matchOf(entry: Entry | undefined, { policy }: Lookup, purges: Purges): Promise<Match | undefined> {
    if (!entry || purges.covers(entry.key, entry.meta)) return undefined;
    if (!entry.alias) return { entry };
    const { similarity, confidence, models, pair } = entry.alias;
    const holds =
      policy.semantic &&
      models === this.models?.identity &&
      similarity >= policy.threshold &&
      confidence >= policy.minConfidence;
    const isAccepted = holds && (await this.store.reviews.findVerdicts([pair]))[0]?.isRight !== false;
    return isAccepted ? { entry, similarity, confidence } : undefined;
  }

  /** Admission always runs. The search does not if the exact tier has found the entry already. */
  private async findByMeaning(lookup: Lookup, purges: Purges, isFound: boolean, deadline: number): Promise<Found> {
    const { policy } = lookup;
    const models = policy.mode === "semantic" ? this.models : undefined;
    const started = performance.now();
    let found: Found = {};
    try {
      const assessment = await assess(lookup, policy.allow, models, deadline);
      found = { assessment, embeddingsMs: models && performance.now() - started };
      if (isFound || assessment.refusal || !policy.semantic) return found;
      const own = await this.searchScope(lookup, assessment, purges, deadline);
      if (own.match || !assessment.standsAlone || !lookup.firstTurnScope || policy.refresh) return { ...found, ...own };
      return { ...found, ...(await this.searchFirstTurns(lookup, lookup.firstTurnScope, purges, deadline)) };
    } catch (error) {
      if (error instanceof Shed) return { ...found, isShed: true };
      throw error;
    }
  }

  private async searchScope(
    lookup: Lookup,
    { comparable }: Assessment,
    purges: Purges,
    deadline: number,
  ): Promise<Found> {
    if (!comparable || !this.search || !this.models) return {};
    const [key, models] = [keyOf(lookup.scope, lookup), this.models.identity];
    const judged = await this.search.find(lookup.scope, comparable, lookup.policy, purges, deadline);
    const draft = draftOf(judged, { lookup, key, parts: comparable.parts, position: purges.position, models });
    const match = judged.find(({ isMatch }) => isMatch);
    if (!match) return { similarity: judged[0]?.candidate.similarity, confidence: judged[0]?.confidence, draft };
    const { candidate, confidence = 0, pair } = match;
    const scores = { similarity: candidate.similarity, confidence };
    const entry = await this.store.find(candidate.key);
    if (entry?.meta.id !== candidate.meta.id) return scores;
    // Not awaited, and not needed: without it, as on a full store, the wording is only judged again.
    if (lookup.policy.writes && !lookup.policy.refresh)
      this.store.addAlias(key, entry, { ...scores, models, pair }).catch(() => {});
    return { match: { entry, ...scores }, ...scores, draft };
  }

  /** The last message as if it opened the conversation. Later turns never write there, not even an alias. */
  private async searchFirstTurns(lookup: Lookup, scope: string, purges: Purges, deadline: number): Promise<Found> {
    const first: Lookup = {
      ...lookup,
      scope,
      question: lookup.question.slice(-1),
      earlier: [],
      policy: { ...lookup.policy, writes: false },
    };
    const match = await this.matchOf(await this.store.find(keyOf(scope, first)), first, purges);
    // An entry without a wording, such as a tool call, answers only the very request that it was stored for.
    return match?.entry.meta.wording
      ? { match }
      : this.searchScope(first, await assess(first, first.policy.allow, this.models, deadline), purges, deadline);
  }

  private async serve(
    { entry, similarity, confidence }: Match,
    askedKey: string,
    { policy, delivery }: Lookup,
  ): Promise<Hit | MissReason> {
    if (policy.refresh) return "no_cache";
    if (entry.ageMs >= policy.maxAgeMs) return "too_old";
    const rendered = FORMATS[entry.meta.format].render(entry.reply, delivery);
    if (!rendered) return "unreplayable";
    const ttlMs =
      policy.renewMs > 0 && policy.writes
        ? await this.store.renew(entry, askedKey, policy.renewMs, policy.lifeMs)
        : entry.ttlMs;
    return {
      key: entry.key,
      match: similarity === undefined ? "exact" : "semantic",
      similarity: similarity ?? 1,
      confidence,
      rendered,
      ageMs: entry.ageMs,
      ttlMs: Math.min(ttlMs, policy.lifeMs - entry.ageMs),
      meta: entry.meta,
    };
  }
}

function foreseen(hit: Hit, ticket?: Ticket): Miss {
  const { key, similarity, confidence, embeddingsMs } = hit;
  return { key, similarity, confidence, embeddingsMs, reason: "shadow", foreseen: hit, ticket };
}

function keyOf(scope: string, { question }: Lookup): string {
  return keyIn(
    scope,
    "entry",
    question.map(({ text }) => text),
  );
}
