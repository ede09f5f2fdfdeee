import { type Text, without, wordSet } from "./text.ts";

// Two words that trade places around a third ("from A to B", "from B to A") change direction or
// roles, and an embedding cannot see it. A phrase that only moves ("to B from A") leaves no three
// words in reverse order.

const FUNCTION_WORDS = wordSet(
  "a an the i my me you your it is are was were be do does can how what to of in on at for from with by into and or vs versus than that this el la los las un una unos unas al del de en con por para desde hasta y e o u que como se es son mi me tu su lo le hay puedo puede",
);
/** Around these the order does not matter. */
const SYMMETRIC = wordSet("and or but vs versus y e o u pero");
const PASSIVE = wordSet("by por");
const ARTICLES = wordSet("an the my el la los las un una mi");
/** Below this share of common words a text is reworded, and its order says little. */
const LEAST_OVERLAP = 0.8;
/** People who repeat a sentence this long almost word for word rarely reorder it without a reason. */
const LONG_WORDS = 15;

export function wordsAreSwapped(a: Text, b: Text): boolean {
  const common = a.words.filter((word) => b.words.includes(word)).length;
  if (common < LEAST_OVERLAP * Math.max(a.words.length, b.words.length)) return false;
  const isLong = common >= LONG_WORDS;
  if (!isLong && [...PASSIVE].some((word) => a.words.includes(word) !== b.words.includes(word))) return false;
  const isOnce = (words: readonly string[], word: string): boolean =>
    words.includes(word) && words.indexOf(word) === words.lastIndexOf(word);
  const anchors = a.words.filter((word) => !FUNCTION_WORDS.has(word) && isOnce(a.words, word) && isOnce(b.words, word));
  return anchors.some((first, i) =>
    anchors.slice(i + 1).some((second) => tradePlaces(first, second, a.words, b.words, isLong)),
  );
}

/** `first` precedes `second` in `a`. */
function tradePlaces(
  first: string,
  second: string,
  a: readonly string[],
  b: readonly string[],
  isLong: boolean,
): boolean {
  const inA = a.slice(a.indexOf(first) + 1, a.indexOf(second));
  const inB = b.slice(b.indexOf(second) + 1, b.indexOf(first));
  const pivots = inA.filter((word) => inB.includes(word) && !ARTICLES.has(word));
  if (pivots.length === 0 || (!isLong && pivots.some((word) => SYMMETRIC.has(word)))) return false;
  // Each has taken the other's place: the word that led up to one now leads up to the other.
  const haveTraded = (x: readonly string[], y: readonly string[]): boolean =>
    leadOf(x, first) !== leadOf(x, second) &&
    leadOf(x, first) === leadOf(y, second) &&
    leadOf(x, second) === leadOf(y, first);
  // "a" is a preposition in Spanish and an article in English.
  return isLong || haveTraded(a, b) || haveTraded(without(a, ["a"]), without(b, ["a"]));
}

function leadOf(words: readonly string[], word: string): string | undefined {
  return words.slice(0, words.indexOf(word)).findLast((before) => !ARTICLES.has(before));
}
