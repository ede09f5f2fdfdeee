import type { Models } from "../models/reading.ts";
import { isRespelling } from "./spelling.ts";
import { type Veto, vetoesOf } from "./vetoes/vetoes.ts";
import type { Part, Wording } from "./wording.ts";

/** The screener settles a pair whose logit lies this far from the cut. Training scales its scores to suit. */
const SURE = 3;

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
      confidence = Math.min(confidence, await confidenceOf(storedText, text, minConfidence, models, deadline));
    if (confidence < minConfidence) break;
  }
  return { vetoes, confidence, isMatch: confidence >= minConfidence };
}

async function confidenceOf(
  stored: string,
  asked: string,
  minConfidence: number,
  models: Models,
  deadline: number,
): Promise<number> {
  const screened = await models.score("screener", stored, asked, deadline);
  return Math.abs(logit(screened) - logit(minConfidence)) >= SURE
    ? screened
    : models.score("verifier", stored, asked, deadline);
}

function logit(probability: number): number {
  return Math.log(probability / (1 - probability));
}
