import { type Amounts, sumOf } from "./amounts.ts";
import { NANOS, type Prices } from "./prices.ts";

const MONTH_MS = 30 * 86_400_000;

/** Money is in the currency of `prices`. */
export interface Savings {
  readonly requests: number;
  readonly hits: number;
  readonly tokens: number;
  /** Hits whose model has no price. They count for nothing below. */
  readonly unpriced: number;
  /** What the upstream would have charged. */
  readonly gross: { readonly exact: number; readonly semantic: number; readonly embeddings: number };
  readonly costs: { readonly embedder: number; readonly judge: number; readonly fixed: number };
  readonly net: number;
  /** What semantic hits saved, less the costs that `mode: exact` would not have. */
  readonly semanticAdds: number;
  /** The share of requests that must hit to pay the costs. Undefined until a priced reply has been seen. */
  readonly breakEvenHitRate?: number;
  readonly savedMs: number;
  /** What misses waited for their lookups. */
  readonly addedMs: number;
}

/** `saved` is what happened. `foreseen` is what would have, had shadow mode been serving. */
export function savingsOf(amounts: Amounts, prices: Prices, elapsedMs: number, kind: "saved" | "foreseen"): Savings {
  const sum = (name: string): number => sumOf(amounts, name);
  const money = (name: string): number => sum(name) / NANOS;
  const isLive = kind === "saved";
  const requests = isLive ? sum("requests") - sum("requests.bypass.shadow") : sum("shadow");
  const hits = isLive ? sum("requests.hit") : sum("shadow.exact") + sum("shadow.semantic");
  const gross = {
    exact: money(`${kind}.nanos.exact`),
    semantic: money(`${kind}.nanos.semantic`),
    embeddings: money(`${kind}.nanos.embeddings`),
  };
  const costs = {
    embedder: (sum("embedded") * prices.embedder_per_1000) / 1000,
    judge: money("judge.nanos"),
    fixed: (prices.fixed_per_month * elapsedMs) / MONTH_MS,
  };
  const cost = costs.embedder + costs.judge + costs.fixed;
  const unpriced = sum(`${kind}.unpriced`);
  const perReply = (gross.exact + gross.semantic + money("spent.nanos")) / (hits - unpriced + sum("spent.replies"));
  return {
    requests,
    hits,
    tokens: sum(`${kind}.tokens`),
    unpriced,
    gross,
    costs,
    net: gross.exact + gross.semantic + gross.embeddings - cost,
    semanticAdds: gross.semantic - costs.embedder - costs.judge,
    breakEvenHitRate: perReply > 0 && requests > 0 ? cost / (perReply * requests) : undefined,
    savedMs: sum(`${kind}.micros`) / 1000,
    addedMs: sum(isLive ? "micros.miss" : "micros.shadow_miss") / 1000,
  };
}
