import type { Models } from "../models/reading.ts";
import type { Verdict } from "../stores/review-store.ts";
import { isRespelling } from "./spelling.ts";
import { type Veto, vetoesOf } from "./vetoes/vetoes.ts";
import type { Part, Wording } from "./wording.ts";

/** Under this similarity, the verifier's logit loses `DOUBT` for each further unit. */
const RELATED = 0.8;
const DOUBT = 20;

export interface Judgement {
  readonly vetoes: readonly Veto[];
  /** The least score of any part. Absent after a veto. */
  readonly confidence?: number;
  readonly isMatch: boolean;
  /** A reviewer or the judge has decided this pair. */
  readonly hasVerdict?: boolean;
}

/** Whether a stored question and an asked one have the same answer: their verdict, or the vetoes and then the verifier. */
export async function judge(
  stored: Wording,
  asked: readonly Part[],
  { similarity, minConfidence, verdict }: { similarity: number; minConfidence: number; verdict?: Verdict },
  models: Models,
  deadline: number,
): Promise<Judgement> {
  const vetoes = vetoesOf(stored, asked);
  // It lifts only the vetoes that its reviewer saw: it also names "5 Mb" for "5 MB", and answers that were stored later.
  if (verdict?.isRight && vetoes.every((veto) => verdict.vetoes?.includes(veto)))
    return { vetoes: [], confidence: 1, isMatch: true, hasVerdict: true };
  if (verdict) return { vetoes, isMatch: false, hasVerdict: true };
  if (vetoes.length > 0) return { vetoes, isMatch: false };
  let confidence = 1;
  for (const [i, { text }] of asked.entries()) {
    const storedText = stored.parts[i]?.text ?? "";
    if (!isRespelling(storedText, text))
      confidence = Math.min(confidence, doubted(await models.verify(storedText, text, deadline), similarity));
    if (confidence < minConfidence) break;
  }
  return { vetoes, confidence, isMatch: confidence >= minConfidence };
}

/** The verifier has learnt mostly from questions on one subject, and can mistake two that merely sound alike. */
function doubted(score: number, similarity: number): number {
  return score / (score + (1 - score) * Math.exp(DOUBT * Math.max(0, RELATED - similarity)));
}
