import { fold, type Text, wordSet } from "./text.ts";

/** Capitalised, and not the first word of a sentence. */
const NAME = /(?<=[\p{L}\d,;)] )\p{Lu}[\p{L}\d]+/gu;
/** Names that begin alike for this long are forms of one, or a slip. */
const STEM = 6;
const NOT_NAMES = wordSet("thanks thank thx please gracias saludos hi hello hola");

export function namesIn({ raw }: Text): string[] {
  const names = (raw.match(NAME) ?? []).map(fold).filter((name) => !NOT_NAMES.has(name));
  // In a title or a shout, capitals mean nothing.
  return /(?:^|\s)[¿¡]?\p{Ll}{3}/u.test(raw) ? names : [];
}

/**
 * One name stands where the other text has another. Anything freer is the verifier's, which knows
 * that "Holland" is "the Netherlands".
 */
export function namesDiffer(a: Text, b: Text): boolean {
  const [x, y] = [strangersIn(a, b), strangersIn(b, a)];
  const isShortFor = (short: string[], long: string[]): boolean =>
    short.some((name) => isAbbreviation(name, long.join("")));
  const leadOf = ({ words }: Text, name: string): string | undefined => words[words.indexOf(name) - 1];
  const isInPlace = x.some((name) =>
    y.some((other) => leadOf(a, name) === leadOf(b, other) && name.slice(0, STEM) !== other.slice(0, STEM)),
  );
  return isInPlace && !isShortFor(x, y) && !isShortFor(y, x);
}

function strangersIn(own: Text, other: Text): string[] {
  const joined = other.words.join("");
  return namesIn(own).filter((name) => !other.words.includes(name) && !(name.length > 4 && joined.includes(name)));
}

/** "NYC" for "New York City", "Postgres" for "PostgreSQL": its letters come in order, from the first. */
function isAbbreviation(short: string, long: string): boolean {
  let at = 0;
  for (const letter of long) if (letter === short[at]) at++;
  return short[0] === long[0] && at === short.length && (short.length <= 4 || long.startsWith(short));
}
