import type { Kinds } from "../models/reading.ts";
import { fold } from "./vetoes/text.ts";

/** Low, because a false alarm costs only a semantic hit. */
const CUT = 0.02;
/** Questions about a word itself, which look too ordinary for the classifier. */
const CUES =
  /\b(?:translat(?:e|ion of)|tradu[cz](?:e|ce|ca|ir|eme|cion de)|how (?:do|would|to) (?:you |i )?(?:say|spell|pronounce)|como se (?:dice|escribe|pronuncia|deletrea)|anagram|rhym|riman?s? con|syllabl|silabas?\b|tilde|conjug|synonym|sinonimo|antonym|antonimo|etymolog|etimolog|palindrom|plural (?:of|de)|the (?:word|phrase|sentence) |la (?:palabra|frase|oracion) |(?:fix|check|correct) (?:the|my) (?:grammar|spelling))/;

/** Whether the answer depends on the very words, so that a paraphrase would need another. */
export function isWordingTask(text: string, kinds: Kinds): boolean {
  return kinds.wording > CUT || CUES.test(fold(text));
}
