import type { Models } from "../models/reading.ts";
import { isRespelling } from "./spelling.ts";
import { type Veto, vetoesOf } from "./vetoes/vetoes.ts";
import type { Part, Wording } from "./wording.ts";

export interface Judgement {
  readonly vetoes: readonly Veto[];
  /** The least score of any part. Absent after a veto. */
  readonly confidence?: number;
  readonly isMatch: boolean;
}

/** Whether a stored question and an asked one have the same answer: the vetoes, then the verifier on each part that differs. */
export async function judge(
  stored: Wording,
  asked: readonly Part[],
  minConfidence: number,
  models: Models,
  deadline: number,
): Promise<Judgement> {
  const vetoes = vetoesOf(stored, asked);
  if (vetoes.length > 0) return { vetoes, isMatch: false };
  let confidence = 1;
  for (const [i, { text }] of asked.entries()) {
    const storedText = stored.parts[i]?.text ?? "";
    if (!isRespelling(storedText, text))
      confidence = Math.min(confidence, await models.verify(storedText, text, deadline));
    if (confidence < minConfidence) break;
  }
  return { vetoes, confidence, isMatch: confidence >= minConfidence };
}
