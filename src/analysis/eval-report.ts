import { type Rate, rateOf } from "../sidecar/figures/rate.ts";
import { COSINE_CUTS, type Evaluated, type Result } from "./evaluate.ts";

const MATCHERS = ["Idem", ...COSINE_CUTS.map((cut) => `cosine >= ${cut}`)];
const SHOWN_WRONG = 10;

export interface Line {
  readonly measure: "paraphrases served" | "near misses served" | "wrong hits per hit";
  /** A language or a kind, or "" for the whole file. */
  readonly slice: string;
  /** By matcher. */
  readonly rates: Readonly<Record<string, Rate>>;
}

export interface Report {
  readonly lines: readonly Line[];
  /** Why paraphrases were not served. */
  readonly reasons: Readonly<Record<string, number>>;
  readonly wrong: readonly { asked: string; servedFrom?: string }[];
}

export function reportOf(evaluated: readonly Evaluated[]): Report {
  const [paraphrases = [], nearMisses = []] = [true, false].map((same) =>
    evaluated.filter((trial) => trial.same === same),
  );
  const reasons: Record<string, number> = {};
  for (const { reason } of paraphrases) if (reason) reasons[reason] = (reasons[reason] ?? 0) + 1;
  return {
    lines: [
      ...linesOf("paraphrases served", paraphrases, ["language", "kind"], (results) =>
        rateOf(count(results, "right"), results.length),
      ),
      ...linesOf("near misses served", nearMisses, ["language", "kind"], (results) =>
        rateOf(count(results, "wrong"), results.length),
      ),
      ...linesOf("wrong hits per hit", evaluated, ["language"], (results) =>
        rateOf(count(results, "wrong"), results.length - count(results, "miss")),
      ),
    ],
    reasons,
    wrong: evaluated
      .filter(({ results }) => results[0] === "wrong")
      .map(({ asked, servedFrom }) => ({ asked, servedFrom })),
  };
}

function linesOf(
  measure: Line["measure"],
  trials: readonly Evaluated[],
  fields: ("language" | "kind")[],
  rate: (results: Result[]) => Rate,
): Line[] {
  const line = (slice: string, rows: readonly Evaluated[]): Line => ({
    measure,
    slice,
    rates: Object.fromEntries(
      MATCHERS.map((matcher, i) => [matcher, rate(rows.map(({ results }) => results[i] as Result))]),
    ),
  });
  const slices = fields.flatMap((field) => {
    const values = [...new Set(trials.flatMap((trial) => trial[field] ?? []))];
    return values.map((value) =>
      line(
        value,
        trials.filter((trial) => trial[field] === value),
      ),
    );
  });
  return trials.length === 0 ? [] : [line("", trials), ...slices];
}

function count(results: Result[], result: Result): number {
  return results.filter((each) => each === result).length;
}

export function formatReport({ lines, reasons, wrong }: Report): string {
  const percent = (share: number): string => (share * 100).toFixed(1);
  const cell = ({ count, of, low, high }: Rate): string =>
    of === 0 ? "no hits" : `${percent(count / of).padStart(5)}% (${percent(low)}-${percent(high)})`;
  const rows = lines.map(({ measure, slice, rates }) => [
    slice ? `  ${JSON.stringify(slice).slice(1, -1)}` : measure,
    `${rates.Idem?.count}/${rates.Idem?.of}`,
    ...Object.values(rates).map(cell),
  ]);
  const table = [["", "", ...MATCHERS], ...rows];
  const widths = table[0]?.map((_, i) => Math.max(...table.map((row) => row[i]?.length ?? 0))) ?? [];
  const unserved = Object.entries(reasons).map(([reason, times]) => `${reason} ${times}`);
  return [
    ...table.map((row) =>
      row
        .map((text, i) => text.padEnd(widths[i] ?? 0))
        .join("   ")
        .trimEnd(),
    ),
    "",
    "In brackets: 95% confidence bounds. Plain cosine uses Idem's embedder with no other check.",
    ...(unserved.length > 0 ? [`Paraphrases not served, by reason: ${unserved.join(", ")}.`] : []),
    ...(wrong.length > 0
      ? ["", `Wrong hits${wrong.length > SHOWN_WRONG ? ` (${SHOWN_WRONG} of ${wrong.length}; --json lists all)` : ""}:`]
      : []),
    ...wrong
      .slice(0, SHOWN_WRONG)
      .map(({ asked, servedFrom }) => `  ${JSON.stringify(asked)} got the answer to ${JSON.stringify(servedFrom)}`),
  ].join("\n");
}
