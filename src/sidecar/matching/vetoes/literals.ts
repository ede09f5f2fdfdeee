import { fold, isReplaced, type Text, without } from "./text.ts";

// What a model reads as nearly the same and a reader as another thing: quoted text, code, symbols, labels.

const QUOTED = /`+([^`]+)`+|"([^"]+)"|“([^”]+)”|«([^»]+)»|(?<![\p{L}\d])['‘]([^'‘’]+)['’](?![\p{L}\d])/gu;
/** Has a digit beside a letter, an inner capital or symbol, a leading dash or dot, or a trailing + or #. */
const IDENTIFIER = /^(?:--?|\.)[a-z]|[a-z]\d|[a-z\d][_./\\@:=]+[a-z]|_|[a-z][+#]+$|\(\)$/i;
const OPERATOR =
  /(?<=[\d)a-z] ?)(?:[<>=!]=+|[+*^<>=×÷√]+|(?<=[\d)]| )[-/](?= |\d))(?= ?[\d(a-z])|(?<=\d)!|[²³⁴-⁹√≤≥≠]/gu;
/** One capital letter after a word, as in "plan B". Not the pronoun. */
const LABEL = /(?<=\p{L} )[A-HJ-Z](?![\p{L}\d'’.+#-]\S|[\p{L}\d+#])/gu;
const DATA_UNIT = /\b[kKMGT][bB](?:ps|\/s)?\b/g;

/** Whatever one text quotes, the other must hold too: letter for letter, if it is code or both quote it. */
export function quotesDiffer(a: Text, b: Text): boolean {
  const lacks = (own: Text, other: Text): boolean =>
    quotesIn(own).some(
      (quote) => !(own.raw.includes(`\`${quote}`) ? other.raw.includes(quote) : other.plain.includes(fold(quote))),
    );
  return lacks(a, b) || lacks(b, a) || isReplaced(quotesIn(a), quotesIn(b));
}

export function identifiersDiffer(a: Text, b: Text): boolean {
  const [x, y] = [identifiersIn(a), identifiersIn(b)];
  // "C++" against "C".
  const isBared = (own: string[], other: string[], { words }: Text): boolean =>
    without(own, other).some((name) => /[+#]$/.test(name) && words.includes(name.replace(/[+#]+$/, "")));
  const all = (pattern: RegExp): [string[], string[]] => [a.raw.match(pattern) ?? [], b.raw.match(pattern) ?? []];
  const operators = all(OPERATOR).map((found) => found.join(""));
  const isRecomputed = operators[0] !== operators[1] && (operators.every(Boolean) || a.words.join() === b.words.join());
  const units = all(DATA_UNIT);
  const isRescaled = isReplaced(...units) && units.every((found) => found.every((unit) => unit !== unit.toLowerCase()));
  return (
    isReplaced(x, y) ||
    isBared(x, y, b) ||
    isBared(y, x, a) ||
    isRecomputed ||
    isRescaled ||
    isReplaced(...(all(LABEL).map((labels) => labels.map(fold)) as [string[], string[]]))
  );
}

function quotesIn({ raw }: Text): string[] {
  return [...raw.matchAll(QUOTED)].map((match) => match.slice(1).join(""));
}

export function identifiersIn({ raw }: Text): string[] {
  const chunks = raw.split(/\s+/).map((chunk) => chunk.replace(/^[¿¡("'`“«]+|(?:[?!,;:."'`”»]|(?<!\()\))+$/g, ""));
  return chunks.filter((chunk) => IDENTIFIER.test(chunk)).map((chunk) => fold(chunk).replace(/\(\)$/, ""));
}
