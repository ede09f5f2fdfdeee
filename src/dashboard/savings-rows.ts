import type { Savings } from "../sidecar/figures/savings.ts";
import { count, duration, money, percent } from "./format.ts";

/** The account, line by line, so that every figure can be checked against the ones above it. */
export function savingsRows(savings: Savings, currency: string): [string, string][] {
  const { gross, costs, hits, requests, unpriced } = savings;
  const sum = (amount: number): string => money(amount + 0, currency);
  const priced: [string, string][] = [
    ["Exact hits", sum(gross.exact)],
    ["Semantic hits", sum(gross.semantic)],
    ...(gross.embeddings > 0 ? [["Cached embeddings", sum(gross.embeddings)] as [string, string]] : []),
    ["Less embedding questions", sum(-costs.embedder)],
    ["Less the judge", sum(-costs.judge)],
    ["Less fixed costs", sum(-costs.fixed)],
    ["Net saving", sum(savings.net)],
    ["Semantic hits add, over exact ones", sum(savings.semanticAdds)],
    ["Break-even hit rate", percent(savings.breakEvenHitRate)],
  ];
  return [
    ["Hit rate", `${percent(hits / requests)} of ${count(requests)}`],
    ["Tokens saved", count(savings.tokens)],
    ...(hits > 0 && unpriced === hits && savings.net === 0 ? [] : priced),
    ...(unpriced > 0 ? [['Hits with no price under "prices"', count(unpriced)] as [string, string]] : []),
    ["Time saved by hits", duration(savings.savedMs)],
    ["Less time added to misses", duration(-savings.addedMs + 0)],
    ["Net time saved", duration(savings.savedMs - savings.addedMs)],
  ];
}
