import { questionHoldsPii } from "../../sidecar/admission/pii.ts";
import { addTo } from "../../sidecar/figures/amounts.ts";
import { nanosOf, type Prices } from "../../sidecar/figures/prices.ts";
import { type Savings, savingsOf } from "../../sidecar/figures/savings.ts";
import { splitMessage } from "../../sidecar/matching/split.ts";
import type { Models } from "../../sidecar/models/reading.ts";
import type { Store } from "../../sidecar/stores/store.ts";
import { type Result, Simulation } from "./simulation.ts";
import type { Scanned, Spool } from "./spool.ts";

export interface AtTtl {
  /** In seconds. Null where the log has no times, and so nothing expires. */
  readonly ttl: number | null;
  readonly exact: number;
  readonly semantic: number;
  /** The requests that did not hit, by reason. */
  readonly reasons: Readonly<Record<string, number>>;
  readonly savings: Omit<Savings, "savedMs" | "addedMs">;
}

export interface Profile {
  readonly requests: number;
  readonly withTokens: number;
  readonly unreadableLines: readonly number[];
  readonly spanMs?: number;
  readonly currency: string;
  /** Shortest first. */
  readonly ttls: readonly AtTtl[];
  /** `hits` are at the longest TTL. */
  readonly repeated: readonly { readonly question: string; readonly asked: number; readonly hits: number }[];
}

export interface Replay {
  readonly store: Store;
  readonly models: Models | undefined;
  readonly prices: Prices;
  /** In seconds. */
  readonly ttls: readonly number[];
  readonly times: readonly number[] | undefined;
  onProgress(done: number): void;
}

const MOST_COUNTED = 200_000;
const MOST_REPEATED = 15;

export async function profile(
  spool: Spool,
  { store, models, prices, ttls, times, onProgress }: Replay,
): Promise<Profile> {
  const timeOf = (index: number | undefined): number => times?.[index ?? 0] ?? 0;
  const order = Array.from({ length: spool.length }, (_, i) => i).sort((a, b) => timeOf(a) - timeOf(b));
  const shared = models && remembering(models);
  const runs = (times ? ttls : [Infinity]).map((ttl) => ({
    simulation: new Simulation(ttl * 1000, store, shared),
    amounts: {} as Record<string, number>,
    reasons: {} as Record<string, number>,
  }));
  const counted = new Map<string, { asked: number; hits: number }>();
  let withTokens = 0;
  for (const [done, index] of order.entries()) {
    const scanned = spool.read(index);
    const { lookup, bypass = "", tokens } = scanned;
    const results = await Promise.all(
      runs.map(({ simulation }): Promise<Result> | Result =>
        lookup ? simulation.ask(lookup, timeOf(index)) : { outcome: bypass },
      ),
    );
    for (const [i, { amounts, reasons }] of runs.entries()) {
      const result = results[i] as Result;
      addTo(amounts, amountsOf(scanned, result, prices));
      if (!isHit(result)) addTo(reasons, { [result.outcome]: 1 });
    }
    if (tokens) withTokens++;
    countQuestion(counted, scanned, isHit(results.at(-1) as Result));
    onProgress(done + 1);
  }

  const spanMs = times && timeOf(order.at(-1)) - timeOf(order[0]);
  const repeated = [...counted].filter(([, { asked }]) => asked > 1).sort((a, b) => b[1].asked - a[1].asked);
  return {
    requests: spool.length,
    withTokens,
    unreadableLines: spool.unreadable,
    spanMs,
    currency: prices.currency,
    ttls: runs.map(({ simulation, amounts, reasons }) => {
      const { savedMs: _saved, addedMs: _added, ...savings } = savingsOf(amounts, prices, spanMs ?? 0, "saved");
      const [exact, semantic] = [amounts["requests.hit.exact"] ?? 0, amounts["requests.hit.semantic"] ?? 0];
      return { ttl: times ? simulation.ttlMs / 1000 : null, exact, semantic, reasons, savings };
    }),
    repeated: repeated.slice(0, MOST_REPEATED).map(([question, counts]) => ({ question, ...counts })),
  };
}

function isHit({ outcome }: Result): boolean {
  return outcome === "exact" || outcome === "semantic";
}

/** The same names that a gateway counts, so that one formula gives both savings. */
function amountsOf({ lookup, tokens }: Scanned, result: Result, prices: Prices): Record<string, number> {
  const nanos = tokens && nanosOf(prices, lookup?.labels.model ?? "", tokens);
  const embedded = { embedded: Number(result.wasEmbedded ?? false) };
  if (!isHit(result))
    return { "requests.miss": 1, ...embedded, ...(nanos ? { "spent.nanos": nanos, "spent.replies": 1 } : {}) };
  const match = result.outcome;
  const saved: Record<string, number> =
    nanos === undefined ? { "saved.unpriced": 1 } : { [`saved.nanos.${match}`]: nanos };
  return {
    [`requests.hit.${match}`]: 1,
    [`saved.tokens.${match}`]: (tokens?.input ?? 0) + (tokens?.output ?? 0),
    ...embedded,
    ...saved,
  };
}

function countQuestion(
  counted: Map<string, { asked: number; hits: number }>,
  { lookup }: Scanned,
  wasHit: boolean,
): void {
  const text = lookup?.question.at(-1)?.text;
  const question = text && splitMessage(text).asking.slice(0, 300);
  // A report gets passed around.
  if (!question || questionHoldsPii(question)) return;
  // When the table is full, its rarer half goes.
  if (counted.size >= MOST_COUNTED)
    for (const [rare] of [...counted].sort((a, b) => a[1].asked - b[1].asked).slice(0, MOST_COUNTED / 2))
      counted.delete(rare);
  const { asked = 0, hits = 0 } = counted.get(question) ?? {};
  counted.set(question, { asked: asked + 1, hits: hits + Number(wasHit) });
}

/** Each TTL, and each new life of an entry, asks about the same pairs. */
function remembering(models: Models): Models {
  const scores = new Map<string, Promise<number>>();
  return {
    identity: models.identity,
    read: (text) => models.read(text, Infinity),
    verify(stored, asked) {
      const name = JSON.stringify([stored, asked]);
      if (scores.size >= MOST_COUNTED) scores.clear();
      if (!scores.has(name)) scores.set(name, models.verify(stored, asked, Infinity));
      return scores.get(name) as Promise<number>;
    },
  };
}
