import type { Part, Wording } from "../wording.ts";
import { lacksEcho } from "./echoes.ts";
import { identifiersDiffer, quotesDiffer } from "./literals.ts";
import { namesDiffer } from "./names.ts";
import { negationDiffers } from "./negation.ts";
import { numbersDiffer } from "./numbers.ts";
import { wordsAreSwapped } from "./swaps.ts";
import { type Text, textOf } from "./text.ts";
import { membersDiffer } from "./units.ts";

const RULES = {
  number: numbersDiffer,
  unit: membersDiffer,
  negation: negationDiffers,
  quote: quotesDiffer,
  identifier: identifiersDiffer,
  name: namesDiffer,
  swap: wordsAreSwapped,
} satisfies Record<string, (a: Text, b: Text) => boolean>;

export type Veto = keyof typeof RULES | "language" | "echo";

/** The rules by which `asked` cannot have the stored question's answer, whatever a model thinks. */
export function vetoesOf(stored: Wording, asked: readonly Part[]): Veto[] {
  const vetoes = new Set<Veto>();
  const texts = asked.map(({ text }) => textOf(text));
  for (const [i, part] of stored.parts.entries()) {
    const text = texts[i];
    if (part.language !== asked[i]?.language) vetoes.add("language");
    if (!text || text.raw === part.text) continue;
    const storedText = textOf(part.text);
    for (const [veto, differs] of Object.entries(RULES)) if (differs(storedText, text)) vetoes.add(veto as Veto);
  }
  if (lacksEcho(stored.echoes, texts)) vetoes.add("echo");
  return [...vetoes];
}
