import type { Settings } from "../settings.ts";
import { RESOLUTIONS } from "../stores/figure-store.ts";
import type { Store } from "../stores/store.ts";
import { type Amounts, addTo, sumOf, under } from "./amounts.ts";
import { quantileOf, TIMED, type Timed } from "./latency.ts";
import { NANOS } from "./prices.ts";
import { type Rate, rateOf } from "./rate.ts";
import { type Savings, savingsOf } from "./savings.ts";
import { type Split, splitsIn } from "./splits.ts";

/** Each range's step, and its number of steps. */
export const RANGES = {
  "15m": [RESOLUTIONS.seconds, 90],
  "1h": [RESOLUTIONS.seconds, 360],
  "24h": [RESOLUTIONS.minutes, 144],
  "7d": [RESOLUTIONS.hours, 28],
  "30d": [RESOLUTIONS.hours, 120],
} as const;
export type Range = keyof typeof RANGES;

export interface Point {
  readonly at: number;
  /** Requests by outcome, such as `hit.exact` or `miss.no_match`. Those of shadow mode are what would have been. */
  readonly requests: Amounts;
  readonly medianMs: Partial<Record<Timed, number>>;
  readonly tokens: number;
  readonly money: number;
}

export interface Audit {
  /** Wrong hits among the semantic hits that people, or the judge, have labelled. */
  readonly person: Rate;
  readonly model: Rate;
}

/** All that the dashboard's first page shows, over every sidecar of the store. */
export interface Overview {
  readonly stepMs: number;
  readonly points: readonly Point[];
  readonly requests: Amounts;
  readonly replies: Amounts;
  readonly embeddings: Amounts;
  readonly latency: Record<Timed, { readonly median?: number; readonly p99?: number }>;
  readonly currency: string;
  readonly savings: Savings;
  /** Set if there was shadow traffic. */
  readonly foreseen?: Savings;
  readonly audit: Audit;
  readonly judge: Amounts;
  readonly splits: readonly Split[];
}

export async function overviewOf(store: Store, { prices, filter }: Settings, range: Range): Promise<Overview> {
  const [resolution, count] = RANGES[range];
  const [{ buckets, nowMs, sinceMs }, audit] = await Promise.all([
    store.figures.read(resolution, count),
    auditOf(store),
  ]);
  const total = buckets.reduce((sums, { amounts }) => addTo(sums, amounts), {});
  const elapsedMs = nowMs - Math.max(sinceMs, buckets[0]?.at ?? 0);
  const byName = (prefix: string): Amounts => Object.fromEntries(under(total, prefix));
  const timed = <T>(read: (name: Timed) => T): Record<Timed, T> =>
    Object.fromEntries(TIMED.map((name) => [name, read(name)])) as Record<Timed, T>;
  return {
    stepMs: resolution.stepMs,
    points: buckets.map(({ at, amounts }) => ({
      at,
      requests: outcomesOf(amounts),
      medianMs: timed((name) => quantileOf(amounts, name, 0.5)),
      tokens: sumOf(amounts, "saved.tokens"),
      money: sumOf(amounts, "saved.nanos") / NANOS,
    })),
    requests: outcomesOf(total),
    replies: byName("replies"),
    embeddings: byName("embeddings"),
    latency: timed((name) => ({ median: quantileOf(total, name, 0.5), p99: quantileOf(total, name, 0.99) })),
    currency: prices.currency,
    savings: savingsOf(total, prices, elapsedMs, "saved"),
    foreseen: sumOf(total, "shadow") > 0 ? savingsOf(total, prices, elapsedMs, "foreseen") : undefined,
    audit,
    judge: byName("judge"),
    splits: splitsIn(total, filter).slice(0, 20),
  };
}

export async function auditOf(store: Store): Promise<Audit> {
  const counts = await store.reviews.countVerdicts();
  const rate = (by: string): Rate => rateOf(counts[`hit.${by}.wrong`] ?? 0, sumOf(counts, `hit.${by}`));
  return { person: rate("person"), model: rate("model") };
}

function outcomesOf(amounts: Amounts): Amounts {
  const live = under(amounts, "requests").filter(([name]) => name !== "bypass.shadow");
  return Object.fromEntries([...live, ...under(amounts, "shadow").map(([name, count]) => [`shadow.${name}`, count])]);
}
