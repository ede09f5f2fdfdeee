import type { Policy } from "../callouts/protocol.ts";
import { keyIn } from "../keys.ts";
import type { Models } from "../models/reading.ts";
import { pairId } from "../review/pair.ts";
import type { Candidate, Purges, Store } from "../stores/store.ts";
import type { Comparable } from "./assess.ts";
import { type Judgement, judge } from "./judge.ts";
import type { Wording } from "./wording.ts";

/** A near miss often lies nearer than the paraphrase, and vetoes cost nothing, so several are fetched. */
const CANDIDATES = 6;
const MOST_VERIFIED = 3;
/** A candidate this much less similar than the best one is hardly ever the match. */
const SIMILARITY_GAP = 0.1;
/** Nor is one under this, unless it is the nearest. A full scope has several such for any question. */
const RUNNER_UP_FLOOR = 0.7;

export interface Scores {
  readonly similarity?: number;
  readonly confidence?: number;
}

/** A candidate, and what was made of it. */
export interface Judged extends Judgement {
  readonly candidate: Candidate;
  readonly wording: Wording;
  /** The id of its wording with the asked one. */
  readonly pair: string;
}

export function indexOf(scope: string, { shape }: Comparable): string {
  return keyIn(scope, "index", shape);
}

/** The semantic tier: candidates by cosine, then verdicts, then vetoes, then the verifier. */
export class Search {
  constructor(
    private readonly store: Store,
    private readonly models: Models,
  ) {}

  /** The candidates that were judged, nearest first. Only the last can be a match. */
  async find(scope: string, asked: Comparable, policy: Policy, purges: Purges, deadline: number): Promise<Judged[]> {
    const nearest = await this.store.nearest(indexOf(scope, asked), asked.vector, policy.threshold, CANDIDATES);
    // A refresh must find the entry that it replaces, however old.
    const live = nearest
      .filter(({ key, meta, ageMs }) => !purges.covers(key, meta) && (policy.refresh || ageMs < policy.maxAgeMs))
      .flatMap((candidate) => {
        const { wording } = candidate.meta;
        return wording ? { candidate, wording, pair: pairId(wording.parts, asked.parts) } : [];
      });
    // What one scope's texts have talked a judge into must not reach another.
    const verdicts = (await this.store.reviews.findVerdicts(live.map(({ pair }) => pair))).map((verdict) =>
      verdict?.isRight && verdict.by === "model" && verdict.scope !== scope ? undefined : verdict,
    );
    const judged: Judged[] = [];
    for (const [i, each] of live.entries()) {
      const verified = judged.filter(({ confidence }) => confidence !== undefined).length;
      const isFar =
        i > 0 &&
        each.candidate.similarity < Math.max(RUNNER_UP_FLOOR, (live[0]?.candidate.similarity ?? 0) - SIMILARITY_GAP);
      if ((verified >= MOST_VERIFIED || isFar) && !verdicts[i]?.isRight) continue;
      const judgement = await judge(
        each.wording,
        asked.parts,
        { similarity: each.candidate.similarity, minConfidence: policy.minConfidence, verdict: verdicts[i] },
        this.models,
        deadline,
      );
      judged.push({ ...each, ...judgement });
      if (judgement.isMatch) break;
    }
    return judged;
  }
}
