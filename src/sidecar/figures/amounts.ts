/** Sums by dotted name, such as `requests.hit.exact`. assembly/report.ts counts most of them. */
export type Amounts = Readonly<Record<string, number>>;

/** The amounts under `prefix`, by the rest of their names, largest first. */
export function under(amounts: Amounts, prefix: string): [name: string, amount: number][] {
  return Object.entries(amounts)
    .filter(([name]) => name.startsWith(`${prefix}.`))
    .map(([name, amount]): [string, number] => [name.slice(prefix.length + 1), amount])
    .sort((a, b) => b[1] - a[1]);
}

/** The amount of that name, with all those under it. */
export function sumOf(amounts: Amounts, name: string): number {
  return under(amounts, name).reduce((sum, [, amount]) => sum + amount, amounts[name] ?? 0);
}

export function addTo(sums: Record<string, number>, amounts: Amounts): Record<string, number> {
  for (const [name, amount] of Object.entries(amounts)) sums[name] = (sums[name] ?? 0) + amount;
  return sums;
}
