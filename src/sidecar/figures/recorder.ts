import type { FigureStore } from "../stores/figure-store.ts";
import { type Amounts, addTo } from "./amounts.ts";

const FLUSH_MS = 500;
const MOST_NAMES = 2000;

/** Gathers what this sidecar and its filters count, and adds it to the figures that all sidecars share. */
export class Recorder {
  private unsent: Record<string, number> = {};
  private readonly timer = setInterval(() => this.flush(), FLUSH_MS).unref();

  constructor(private readonly store: FigureStore) {}

  add(amounts: Amounts): void {
    addTo(this.unsent, amounts);
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    await this.flush();
  }

  private async flush(): Promise<void> {
    const amounts = this.unsent;
    const names = Object.keys(amounts).length;
    if (names === 0) return;
    this.unsent = {};
    await this.store.add(amounts).catch(() => names < MOST_NAMES && this.add(amounts));
  }
}
