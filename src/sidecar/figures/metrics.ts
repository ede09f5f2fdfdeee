import type { Settings } from "../settings.ts";
import type { Store } from "../stores/store.ts";
import { type Amounts, sumOf, under } from "./amounts.ts";
import { BOUNDS, TIMED } from "./latency.ts";
import { auditOf } from "./overview.ts";
import { NANOS } from "./prices.ts";
import { savingsOf } from "./savings.ts";

type Sample = [labels: Readonly<Record<string, string>>, value: number, suffix?: string];

/** Prometheus's text format. The values are the store's, so every sidecar reports the same. */
export async function metricsOf(store: Store, { prices }: Settings): Promise<string> {
  const [{ amounts, elapsedMs }, audit, verdicts] = await Promise.all([
    store.figures.total(),
    auditOf(store),
    store.reviews.countVerdicts(),
  ]);
  const savings = savingsOf(amounts, prices, elapsedMs, "saved");
  const labelled = (prefix: string, labels: string[], unit = 1, source: Amounts = amounts): Sample[] =>
    under(source, prefix).map(([name, amount]) => [
      Object.fromEntries(labels.map((label, i) => [label, name.split(".")[i] ?? ""])),
      amount / unit,
    ]);
  const each = (label: string, values: object): Sample[] =>
    Object.entries(values).map(([name, value]) => [{ [label]: name }, value]);
  const wrongHits = Object.entries(audit).flatMap(([by, { count, of, low, high }]): Sample[] =>
    of === 0 ? [] : Object.entries({ low, estimate: count / of, high }).map(([bound, value]) => [{ by, bound }, value]),
  );
  const judged = labelled("judge", ["outcome"]).filter(([{ outcome }]) => outcome !== "nanos");
  return [
    family(
      "requests_total",
      "Requests, by status and by reason or kind of hit",
      labelled("requests", ["status", "reason"]),
    ),
    family("embeddings_requests_total", "Embeddings requests", labelled("embeddings", ["status", "reason"])),
    family("shadow_total", "What shadow mode would have done", labelled("shadow", ["outcome"])),
    family("replies_total", "What became of the upstream's replies", labelled("replies", ["outcome"])),
    family(
      "latency_seconds",
      "Lookups of hits and of misses, and the upstream's replies",
      TIMED.flatMap((kind) => histogram(amounts, kind)),
      "histogram",
    ),
    family("tokens_saved_total", "Tokens that hits saved", labelled("saved.tokens", ["match"])),
    family("tokens_spent_total", "Tokens that misses cost", [[{}, sumOf(amounts, "tokens_spent")]]),
    family("money_saved_total", `What hits would have cost, in ${prices.currency}`, each("match", savings.gross)),
    family("money_foreseen_total", "The same for shadow mode", labelled("foreseen.nanos", ["match"], NANOS)),
    family("money_cost_total", "What Idem itself cost", each("kind", savings.costs)),
    family(
      "break_even_hit_ratio",
      "The hit rate that pays the costs",
      savings.breakEvenHitRate === undefined ? [] : [[{}, savings.breakEvenHitRate]],
      "gauge",
    ),
    family("time_saved_seconds_total", "The upstream's time that hits saved", [[{}, savings.savedMs / 1000]]),
    family("time_added_seconds_total", "What misses waited for lookups", [[{}, savings.addedMs / 1000]]),
    family("verdicts", "Verdicts on sampled hits", labelled("hit", ["by", "verdict"], 1, verdicts), "gauge"),
    family("wrong_hit_ratio", "Wrong among labelled semantic hits, with its 95% interval", wrongHits, "gauge"),
    family("judge_calls_total", "The judge's calls", judged),
    family("splits_total", "Misses of an equal question, by what differed", labelled("splits", ["cause"])),
  ].join("");
}

function histogram(amounts: Amounts, kind: string): Sample[] {
  let count = 0;
  const buckets = [...BOUNDS, Infinity].map((bound, i): Sample => {
    count += amounts[`latency.${kind}.${i}`] ?? 0;
    return [{ kind, le: bound === Infinity ? "+Inf" : String(bound / 1000) }, count, "_bucket"];
  });
  return [...buckets, [{ kind }, sumOf(amounts, `micros.${kind}`) / 1e6, "_sum"], [{ kind }, count, "_count"]];
}

function family(name: string, help: string, samples: Sample[], type = "counter"): string {
  const lines = samples.map(([labels, value, suffix = ""]) => {
    const pairs = Object.entries(labels).map(([label, text]) => `${label}=${JSON.stringify(text)}`);
    return `idem_${name}${suffix}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${value}\n`;
  });
  return `# HELP idem_${name} ${help}.\n# TYPE idem_${name} ${type}\n${lines.join("")}`;
}
