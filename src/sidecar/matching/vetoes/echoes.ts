import type { Part } from "../wording.ts";
import { identifiersIn } from "./literals.ts";
import { namesIn } from "./names.ts";
import { fold, type Text, textOf } from "./text.ts";

// "Hola Ana, …" is not for Luis, however well his question matches hers.

/** Up to three words after a self-introduction, in any case. */
const INTRODUCED =
  /\b(?:soy|me llamo|mi nombre es|habla|i am|i'm|im|my name is|my name's|this is|it's|call me) (\p{L}+(?: \p{L}+){0,2})/gu;
const CAPITALISED = /(?<![\p{L}\d])\p{Lu}\p{L}+/gu;
/** Whom an answer greets or addresses. */
const ADDRESSED =
  /(?:^ {0,8}|\b(?:hola|hi|hello|hey|dear|estimad[oa]|querid[oa]|buenas|gracias|thanks|sure|claro|dias|tardes),? )(\p{L}+)[,!:.]/gimu;

/** The names and identifiers of a question that its answer repeats. */
export function echoesOf(parts: readonly Part[], answer: string): string[] {
  const question = textOf(parts.map(({ text }) => text).join("\n"));
  const said = textOf(answer);
  const saidWords = new Set(said.words);
  const capitalised = new Set(answer.match(CAPITALISED)?.map(fold));
  const introduced = [...question.plain.matchAll(INTRODUCED)].flatMap((match) => match[1]?.split(" ") ?? []);
  const addressed = [...said.plain.matchAll(ADDRESSED)]
    .map((match) => match[1] as string)
    .filter((word) => !OPENERS.test(word));
  const echoes = [
    ...namesIn(question).filter((name) => saidWords.has(name)),
    ...identifiersIn(question).filter((name) => said.plain.includes(name)),
    ...question.words.filter((word) => /^\d{5,}$/.test(word) && saidWords.has(word)),
    ...introduced.filter((word) => capitalised.has(word) && word.length > 2 && !QUESTION_WORDS.test(word)),
    ...addressed.filter((word) => capitalised.has(word) && question.words.includes(word)),
  ];
  return [...new Set(echoes)];
}

const OPENERS = /^(?:hola|hi|hello|hey|buenas|gracias|thanks|sure|claro|si|yes|no|ok|answer|respuesta|note|nota)$/;
const QUESTION_WORDS =
  /^(?:how|what|when|where|why|who|which|can|the|and|for|not|you|como|que|cual|cuando|donde|cuanto|puedo|una|los|las|del|para|con|por)$/;

export function lacksEcho(echoes: readonly string[], asked: readonly Text[]): boolean {
  return echoes.some(
    (echo) =>
      !asked.some(({ plain, words }) =>
        /^[\p{L}]+$|^\d+$/u.test(echo) ? words.includes(echo) || words.includes(`${echo}'s`) : plain.includes(echo),
      ),
  );
}
