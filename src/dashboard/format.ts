import type { Rate } from "../sidecar/figures/rate.ts";

// How figures are spelt, in the dashboard, the reports and the terminal.

export function count(value: number): string {
  return Math.round(value).toLocaleString("en");
}

export function short(value: number): string {
  return value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
}

export function percent(share: number | undefined): string {
  return share === undefined || Number.isNaN(share)
    ? "–"
    : `${(share * 100).toFixed(share > 0 && share < 0.001 ? 2 : 1)}%`;
}

export function money(amount: number, currency: string): string {
  const digits = amount !== 0 && Math.abs(amount) < 0.1 ? { maximumSignificantDigits: 2 } : {};
  return amount.toLocaleString("en", { style: "currency", currency, ...digits });
}

export function duration(ms: number | undefined): string {
  if (ms === undefined) return "–";
  const units = [
    [86_400_000, "d"],
    [3_600_000, "h"],
    [60_000, "min"],
    [1000, "s"],
  ] as const;
  const [size, unit] = units.find(([each]) => Math.abs(ms) >= each) ?? [1, "ms"];
  return `${(ms / size).toLocaleString("en", { maximumSignificantDigits: 3 })} ${unit}`;
}

export function interval({ count: wrong, of, low, high }: Rate): string {
  return `${count(wrong)} of ${count(of)}, 95% interval ${percent(low)} to ${percent(high)}`;
}
