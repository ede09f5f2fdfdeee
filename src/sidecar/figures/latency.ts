import { type Amounts, sumOf } from "./amounts.ts";

/** The upper bounds of the latency buckets, in milliseconds. assembly/tally.ts has the same. */
export const BOUNDS: readonly number[] = Array.from({ length: 19 }, (_, i) => 2 ** (i - 2));
/** A hit's lookup, the lookup that a miss waits for, and the upstream's reply. */
export const TIMED = ["hit", "miss", "upstream"] as const;
export type Timed = (typeof TIMED)[number];

export function timing(name: Timed, ms: number): Amounts {
  const bucket = BOUNDS.findIndex((bound) => ms <= bound);
  return { [`latency.${name}.${bucket < 0 ? BOUNDS.length : bucket}`]: 1, [`micros.${name}`]: Math.round(ms * 1000) };
}

/** Interpolated within its bucket. Undefined if nothing was timed. */
export function quantileOf(amounts: Amounts, name: Timed, share: number): number | undefined {
  let left = sumOf(amounts, `latency.${name}`) * share;
  if (left === 0) return undefined;
  for (const [i, bound] of BOUNDS.entries()) {
    const [count, from] = [amounts[`latency.${name}.${i}`] ?? 0, BOUNDS[i - 1] ?? 0];
    if (left <= count) return from + ((bound - from) * left) / count;
    left -= count;
  }
  return BOUNDS.at(-1);
}
