import { digest } from "../keys.ts";
import { bareWording } from "../matching/spelling.ts";
import { fold } from "../matching/vetoes/text.ts";

const PAIR_ID_LENGTH = 24;

/** Names two wordings, each the texts that are compared by meaning, whatever their order, case, accents or greeting. */
export function pairId(a: readonly { text: string }[], b: readonly { text: string }[]): string {
  const wordings = [a, b].map((parts) => JSON.stringify(parts.map(({ text }) => fold(bareWording(text)))));
  return digest(...wordings.sort()).slice(0, PAIR_ID_LENGTH);
}
