import type { Models } from "../models/reading.ts";
import { wordsOf } from "../models/tokens.ts";
import { type Veto, vetoesOf } from "./vetoes/vetoes.ts";
import type { Part, Wording } from "./wording.ts";

// Training scales the screener so that these two scores are where it stops being sure.
const SCREENER_ACCEPTS = 0.9;
const SCREENER_REJECTS = 0.1;

export interface Judgement {
  readonly vetoes: readonly Veto[];
  /** The least score of any part. Absent after a veto. */
  readonly confidence?: number;
  /** Which step gave that score. */
  readonly by?: "spelling" | "screener" | "verifier";
  readonly isMatch: boolean;
}

/** Whether a stored question and an asked one have the same answer: vetoes first, then as little model as will do. */
export async function judge(stored: Wording, asked: readonly Part[], minConfidence: number, models: Models, deadline: number): Promise<Judgement> {
  const vetoes = vetoesOf(stored, asked);
  if (vetoes.length > 0) return { vetoes, isMatch: false };
  let least: Required<Pick<Judgement, "confidence" | "by">> = { confidence: 1, by: "spelling" };
  for (const [i, { text }] of asked.entries()) {
    const storedText = stored.parts[i]?.text ?? "";
    if (spelling(storedText) === spelling(text)) continue;
    let score: typeof least = { confidence: await models.verify("screener", storedText, text, deadline), by: "screener" };
    if (score.confidence >= SCREENER_REJECTS && score.confidence < Math.max(SCREENER_ACCEPTS, minConfidence)) {
      score = { confidence: await models.verify("verifier", storedText, text, deadline), by: "verifier" };
    }
    if (score.confidence <= least.confidence) least = score;
    if (least.confidence < minConfidence) break;
  }
  return { vetoes, ...least, isMatch: least.confidence >= minConfidence };
}

/** The same words in another case, or without their question marks, need no model. */
function spelling(text: string): string {
  return wordsOf(text.replace(/^[¿¡]+|[?.]+$/g, "")).join(" ");
}
