import { upperBound } from "../../sidecar/figures/rate.ts";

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

/** Few and fixed: the best of many cuts on one set of labels would flatter itself. */
const CONFIDENCES = [0.999, 0.998, 0.995, 0.99, 0.98, 0.97, 0.95, 0.93, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5];
const THRESHOLDS = [0.7, 0.75, 0.8, 0.85, 0.9, 0.95];
const RISK = 0.05;
const MOST_HITS = 1_000_000;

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
  // No pair under the current threshold was ever sampled, so it can only rise.
  const curves = [current.threshold, ...THRESHOLDS.filter((each) => each > current.threshold)].map((threshold) =>
    confidences.map((minConfidence) => outcomeOf({ threshold, minConfidence })),
  );
  const all = curves.flat();
  const base = { pairs: pairs.length, rightPairs, budget, current: outcomeOf(current), curve: curves[0] ?? [] };
  // Of equals, the first has the current threshold and the strictest score.
  const chosen = all.filter(({ atMost }) => atMost <= budget).sort((a, b) => b.hitRate - a.hitRate)[0];
  if (chosen) return { ...base, chosen };
  const needs = all.flatMap((setting) => {
    const hits = setting.hits > 0 ? hitsToProve(setting.wrong / setting.hits, budget) : undefined;
    return hits === undefined
      ? []
      : {
          setting,
          hits: hits - setting.hits,
          labels: Math.ceil(((hits - setting.hits) * pairs.length) / setting.hits),
        };
  });
  return { ...base, needs: needs.sort((a, b) => a.labels - b.labels)[0] };
}

/** How many hits, wrong at `rate`, would show that they are within `budget`. */
export function hitsToProve(rate: number, budget: number): number | undefined {
  if (rate >= budget) return undefined;
  for (let hits = Math.ceil(Math.log(RISK) / Math.log1p(-budget)); hits <= MOST_HITS; hits = Math.ceil(hits * 1.02)) {
    if (upperBound(Math.ceil(hits * rate), hits, RISK) <= budget) return hits;
  }
  return undefined;
}
