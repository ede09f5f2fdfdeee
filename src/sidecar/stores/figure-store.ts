import type { Amounts } from "../figures/amounts.ts";

export interface Resolution {
  readonly stepMs: number;
  readonly keptMs: number;
}

export const RESOLUTIONS = {
  seconds: { stepMs: 10_000, keptMs: 3_700_000 },
  minutes: { stepMs: 600_000, keptMs: 25 * 3_600_000 },
  hours: { stepMs: 6 * 3_600_000, keptMs: 31 * 86_400_000 },
} satisfies Record<string, Resolution>;

/** Times are the store's. */
export interface Series {
  /** Oldest first. */
  readonly buckets: { readonly at: number; readonly amounts: Amounts }[];
  readonly nowMs: number;
  /** When the first figure was recorded. */
  readonly sinceMs: number;
}

/** The figures that all sidecars add to. They hold no prompt, answer or credential. */
export interface FigureStore {
  add(amounts: Amounts): Promise<void>;
  /** The last `count` steps. */
  read(resolution: Resolution, count: number): Promise<Series>;
  total(): Promise<{ amounts: Amounts; elapsedMs: number }>;
  /** Remembers `seen` for a question's digest, and returns what was there. */
  swapLastSeen(question: string, seen: string, ttlMs: number): Promise<string | undefined>;
}
