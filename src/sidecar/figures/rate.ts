/** A share, with its exact (Clopper-Pearson) 95% interval. */
export interface Rate {
  readonly count: number;
  readonly of: number;
  readonly low: number;
  readonly high: number;
}

export function rateOf(count: number, of: number): Rate {
  return { count, of, low: 1 - upperBound(of - count, of), high: upperBound(count, of) };
}

/** The share at which `count` or fewer would be seen only with the probability `risk`. */
export function upperBound(count: number, of: number, risk = 0.025): number {
  if (count >= of) return 1;
  let [low, high] = [0, 1];
  for (let step = 0; step < 40; step++) {
    const share = (low + high) / 2;
    if (atMost(count, of, share) > risk) low = share;
    else high = share;
  }
  return high;
}

/** The probability of `count` or fewer. */
export function atMost(count: number, of: number, share: number): number {
  let logTerm = of * Math.log1p(-share);
  let sum = 0;
  for (let i = 0; i <= count; i++) {
    sum += Math.exp(logTerm);
    logTerm += Math.log(((of - i) / (i + 1)) * (share / (1 - share)));
  }
  return sum;
}
