import { count } from "./host/counters";

/** The upper bounds of the latency buckets, in milliseconds. src/sidecar/figures/latency.ts has the same. */
const BOUNDS: f64[] = [0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536];

/** What one worker has counted since its last heartbeat. Names come from closed lists. */
export class Tally {
  private amounts: Map<string, i64> = new Map<string, i64>();

  /** For Envoy's counters too. */
  count(name: string, amount: i64 = 1): void {
    count(name, amount);
    this.add(name, amount);
  }

  add(name: string, amount: i64 = 1): void {
    if (amount > 0) this.amounts.set(name, amount + (this.amounts.has(name) ? this.amounts.get(name) : 0));
  }

  time(name: string, ms: f64): void {
    let bucket = 0;
    while (bucket < BOUNDS.length && ms > BOUNDS[bucket]) bucket++;
    this.add(`latency.${name}.${bucket}`);
    this.add(`micros.${name}`, <i64>(ms * 1000));
  }

  /** Empties it. If the sidecar does not take the amounts, `restore` them. */
  drain(): Map<string, i64> {
    const amounts = this.amounts;
    this.amounts = new Map<string, i64>();
    return amounts;
  }

  restore(amounts: Map<string, i64>): void {
    const names = amounts.keys();
    for (let i = 0; i < names.length; i++) this.add(names[i], amounts.get(names[i]));
  }
}

export function spellAmounts(amounts: Map<string, i64>): string {
  const names = amounts.keys();
  const members = new Array<string>(names.length);
  for (let i = 0; i < names.length; i++) members[i] = `"${names[i]}":${amounts.get(names[i])}`;
  return `{${members.join(",")}}`;
}
