import type { Policy } from "../callouts/protocol.ts";
import { keyIn } from "../keys.ts";
import type { Models } from "../models/reading.ts";
import type { Candidate, Purges, Store } from "../stores/store.ts";
import type { Comparable } from "./assess.ts";
import { judge } from "./judge.ts";

/** A near miss often lies nearer than the paraphrase, and vetoes cost nothing, so several are fetched. */
const CANDIDATES = 6;
const MOST_VERIFIED = 3;
/** A candidate this much less similar than the best one is hardly ever the match. */
const SIMILARITY_GAP = 0.1;

export interface Scores {
  readonly similarity?: number;
  readonly confidence?: number;
}

export interface Searched extends Scores {
  /** The scores are this candidate's or, without a match, the nearest one's. */
  readonly match?: Candidate;
}

export function indexOf(scope: string, { shape }: Comparable): string {
  return keyIn(scope, "index", shape);
}

/** The semantic tier: candidates by cosine, then vetoes, then the verifier. */
export class Search {
  constructor(
    private readonly store: Store,
    private readonly models: Models,
  ) {}

  async find(scope: string, asked: Comparable, policy: Policy, purges: Purges, deadline: number): Promise<Searched> {
    const nearest = await this.store.nearest(indexOf(scope, asked), asked.vector, policy.threshold, CANDIDATES);
    // A refresh must find the entry that it replaces, however old.
    const live = nearest.filter(
      ({ key, meta, ageMs }) => !purges.covers(key, meta) && (policy.refresh || ageMs < policy.maxAgeMs),
    );
    let best: Scores | undefined;
    let verified = 0;
    for (const candidate of live) {
      const { similarity, meta } = candidate;
      if (verified === MOST_VERIFIED || similarity < (best?.similarity ?? 0) - SIMILARITY_GAP) break;
      if (!meta.wording) continue;
      const { isMatch, confidence } = await judge(
        meta.wording,
        asked.parts,
        policy.minConfidence,
        this.models,
        deadline,
      );
      if (isMatch) return { match: candidate, similarity, confidence };
      best ??= { similarity, confidence };
      if (confidence !== undefined) verified++;
    }
    return best ?? {};
  }
}
