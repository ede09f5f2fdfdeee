import { atMost, upperBound } from "../../sidecar/figures/rate.ts";

/** A labelled pair. Without `confidence`, no setting would serve it. */
export interface Labelled {
  readonly isRight: boolean;
  readonly similarity: number;
  readonly confidence?: number;
}

export interface Setting {
  readonly threshold: number;
  readonly minConfidence: number;
}

export interface Outcome extends Setting {
  readonly hits: number;
  readonly wrong: number;
  /** The share of the right pairs that are served. */
  readonly hitRate: number;
  /** With 95% confidence, no greater share of hits is wrong. */
  readonly atMost: number;
}

export interface Calibration {
  readonly pairs: number;
  readonly rightPairs: number;
  readonly budget: number;
  readonly current: Outcome;
  /** At the current threshold, from the strictest `min_confidence` to the loosest. */
  readonly curve: readonly Outcome[];
  readonly chosen?: Outcome;
  /** Without a choice: the most promising setting, and the labels that would prove it if its rate held. */
  readonly needs?: { readonly setting: Outcome; readonly hits: number; readonly labels: number };
}

const CONFIDENCES = [0.999, 0.998, 0.995, 0.99, 0.98, 0.97, 0.95, 0.93, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5];
const THRESHOLDS = [0.95, 0.9, 0.85, 0.8, 0.75, 0.7];
const RISK = 0.05;
const MOST_HITS = 100_000;

/** Finds the setting that serves the most right pairs while its wrong hits provably stay within `budget`. */
export function calibrate(pairs: readonly Labelled[], current: Setting, budget: number): Calibration {
  const rightPairs = pairs.filter(({ isRight }) => isRight).length;
  function outcomeOf(setting: Setting): Outcome {
    const served = pairs.filter(
      ({ similarity, confidence = -1 }) => similarity >= setting.threshold && confidence >= setting.minConfidence,
    );
    const wrong = served.filter(({ isRight }) => !isRight).length;
    return {
      ...setting,
      hits: served.length,
      wrong,
      hitRate: (served.length - wrong) / (rightPairs || 1),
      atMost: upperBound(wrong, served.length, RISK),
    };
  }
  const confidences = [...new Set([...CONFIDENCES, current.minConfidence])].sort((a, b) => b - a);
  const curve = confidences.map((minConfidence) => outcomeOf({ threshold: current.threshold, minConfidence }));
  // No pair under the current threshold was ever sampled, so it can only rise. It does so at the strictest
  // score that still has enough hits to prove anything.
  const strictest = Math.max(
    0,
    curve.findIndex(({ hits }) => hits >= (hitsToProve(0, budget) ?? Infinity)),
  );
  const raised = THRESHOLDS.filter((each) => each > current.threshold).map((threshold) =>
    outcomeOf({ threshold, minConfidence: confidences[strictest] as number }),
  );
  const chain = [...raised, ...curve.slice(strictest)];
  const base = { pairs: pairs.length, rightPairs, budget, current: outcomeOf(current), curve };
  const proved = provedOf(chain, budget);
  // Of equals, the strictest score at the current threshold.
  const chosen = proved.sort((a, b) => b.hitRate - a.hitRate || a.threshold - b.threshold)[0];
  if (chosen) return { ...base, chosen };
  const needs = [...curve, ...raised].flatMap((setting) => {
    const wanted = [RISK, RISK / 4, RISK / 40]
      .map((risk) => hitsToProve(setting.wrong / setting.hits, budget, risk))
      .find((hits = 0) => hits > setting.hits);
    const hits = (wanted ?? 0) - setting.hits;
    return wanted === undefined ? [] : { setting, hits, labels: Math.ceil((hits * pairs.length) / setting.hits) };
  });
  return { ...base, needs: needs.sort((a, b) => a.labels - b.labels)[0] };
}

/**
 * The best of many settings on one set of labels would flatter itself. So they are tested from strict to
 * loose, and the first failure ends the walk, which keeps the risk of the whole walk at that of one test.
 * Walks start where the hits first suffice and each time they have tripled, and share the risk.
 */
function provedOf(chain: readonly Outcome[], budget: number): Outcome[] {
  const starts: number[] = [];
  let wanted = hitsToProve(0, budget) ?? Infinity;
  for (const [i, { hits }] of chain.entries()) {
    if (hits < wanted) continue;
    starts.push(i);
    wanted = hits * 3;
  }
  return starts.flatMap((start) => {
    const walk = chain.slice(start);
    const failure = walk.findIndex(({ wrong, hits }) => upperBound(wrong, hits, RISK / starts.length) > budget);
    return failure < 0 ? walk : walk.slice(0, failure);
  });
}

/** How many hits, wrong at `rate`, would show that they are within `budget`. */
export function hitsToProve(rate: number, budget: number, risk = RISK): number | undefined {
  if (!(rate < budget)) return undefined;
  for (let hits = Math.ceil(Math.log(risk) / Math.log1p(-budget)); hits <= MOST_HITS; hits = Math.ceil(hits * 1.02)) {
    if (atMost(Math.ceil(hits * rate), hits, budget) <= risk) return hits;
  }
  return undefined;
}
