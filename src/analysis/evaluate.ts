import { NO_TOKENS } from "../sidecar/formats/format.ts";
import { digest, keyIn } from "../sidecar/keys.ts";
import { LONGEST_READ } from "../sidecar/matching/assess.ts";
import type { Models } from "../sidecar/models/reading.ts";
import type { Meta } from "../sidecar/stores/store.ts";
import type { Trial } from "./labelled-file.ts";
import type { OfflineGateway } from "./offline-gateway.ts";

export const COSINE_CUTS = [0.9, 0.95];
const DAY_MS = 86_400_000;

/** `right` and `wrong` are hits. */
export type Result = "right" | "wrong" | "miss";

export interface Evaluated extends Trial {
  /** Idem's, then that of plain cosine at each cut. */
  readonly results: readonly Result[];
  /** The stored question whose answer Idem served. */
  readonly servedFrom?: string;
  readonly reason?: string;
}

export interface Evaluation {
  readonly gateway: OfflineGateway;
  readonly models: Models;
  /** Gives each stored question a scope of its own, for sets whose rows repeat each other. */
  readonly isSeparate: boolean;
  onProgress(done: number): void;
}

/** Stores every stored question, then asks each trial with `no-store`. Another entry's answer is wrong. */
export async function evaluate(
  trials: readonly Trial[],
  { gateway, models, isSeparate, onProgress }: Evaluation,
): Promise<Evaluated[]> {
  const stored = [...new Set(trials.map((trial) => trial.stored))];
  const scopeOf = (question: string): string => digest(isSeparate ? question : "");
  const vectorOf = async (question: string): Promise<Float32Array> =>
    (await models.read(question.slice(0, LONGEST_READ), Infinity)).vector;

  for (const [i, question] of stored.entries()) {
    const scope = scopeOf(question);
    await gateway.ask(question, { "x-cache-namespace": scope, "x-cache-match": "exact" }, `Answer ${i.toString(36)}`);
    // Plain cosine has no admission and splits no message, so it gets an index of its own.
    const meta: Meta = {
      id: String(i),
      format: "openai-chat",
      labels: { model: "", namespaces: [], tags: [], vary: [] },
      position: (await gateway.store.readPurges()).position,
      tokens: NO_TOKENS,
      upstreamMs: 0,
    };
    await gateway.store.put({
      key: keyIn(scope, i),
      meta,
      reply: "",
      ttlMs: DAY_MS,
      lifeMs: DAY_MS,
      lookedUpAt: 0,
      place: { index: scope, vector: await vectorOf(question) },
    });
    onProgress(i + 1);
  }

  const evaluated: Evaluated[] = [];
  for (const trial of trials) {
    const scope = scopeOf(trial.stored);
    const { served, reason } = await gateway.ask(trial.asked, {
      "x-cache-namespace": scope,
      "cache-control": "no-store",
    });
    const servedFrom = served === undefined ? undefined : stored[Number.parseInt(served.replace("Answer ", ""), 36)];
    const [nearest] = await gateway.store.nearest(scope, await vectorOf(trial.asked), Math.min(...COSINE_CUTS), 1);
    const byCosine = COSINE_CUTS.map((cut) =>
      nearest && nearest.similarity >= cut ? stored[Number(nearest.meta.id)] : undefined,
    );
    evaluated.push({
      ...trial,
      servedFrom,
      reason,
      results: [servedFrom, ...byCosine].map((source) => resultOf(trial, source)),
    });
    onProgress(stored.length + evaluated.length);
  }
  return evaluated;
}

/** A question that was itself stored, word for word, rightly gets its own answer. */
function resultOf({ stored, asked, same }: Trial, source: string | undefined): Result {
  if (source === undefined) return "miss";
  return source === asked || (same && source === stored) ? "right" : "wrong";
}
