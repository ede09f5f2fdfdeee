import { type Explanation, explain } from "../../sidecar/matching/explain.ts";
import type { Models } from "../../sidecar/models/reading.ts";
import type { VerdictRow } from "../../sidecar/review/verdicts.ts";
import type { Trial } from "../labelled-file.ts";
import type { Labelled } from "./calibrate.ts";

/** Scores each pair alone, as a gateway with these settings would. Identical questions need no setting, and are left out. */
export async function scoreTrials(
  trials: readonly Trial[],
  filter: Readonly<Record<string, unknown>>,
  models: Models,
  onProgress: (done: number) => void,
): Promise<Labelled[]> {
  const distinct = new Map(trials.map((trial) => [JSON.stringify([trial.stored, trial.asked, trial.same]), trial]));
  const labelled: Labelled[] = [];
  for (const { stored, asked, same } of distinct.values()) {
    if (stored === asked) continue;
    const { similarity, score }: Explanation = await explain({ stored, asked, answer: "" }, filter, models);
    onProgress(labelled.push({ isRight: same, similarity, confidence: score }));
  }
  return labelled;
}

/** The verdicts on sampled pairs whose scores are those of the models in use. */
export function usableVerdicts(rows: readonly VerdictRow[], models: string): (Labelled & VerdictRow)[] {
  return rows.flatMap((row) =>
    row.models === models && row.similarity !== undefined
      ? { ...row, isRight: row.same, similarity: row.similarity }
      : [],
  );
}
