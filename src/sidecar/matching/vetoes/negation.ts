import { type Text, without, wordSet } from "./text.ts";

// Many paraphrases differ in a negation ("sin abrir", "cerrado"; "no sé si…"), and those are the
// verifier's. These rules take the cases in which nothing else could make up for it.

const NEGATORS = wordSet(
  "not no never without cannot cant dont doesnt isnt arent wont didnt shouldnt non nunca jamas sin ni tampoco",
);
/** Words that come and go with a negation. */
const HELPERS = wordSet(
  "do does did can could will would should is are was were have has must to with con a an any the se hay",
);
const PREFIXES = ["un", "dis", "de", "des", "in", "im", "ir", "il", "non"];
const SHORTEST_STEM = 4;
/** In a freer rewording, a word's opposite may stand for something else. */
const MOST_CHANGED = 6;

export function negationDiffers(a: Text, b: Text): boolean {
  const [x, y] = [negationsIn(a), negationsIn(b)];
  const flips = prefixedIn(a, b) + prefixedIn(b, a);
  const changed = [...without(a.words, b.words), ...without(b.words, a.words)];
  // "un-used" is not "used".
  if (flips > 0)
    return (
      flips === 1 &&
      x === y &&
      changed.length <= MOST_CHANGED &&
      !changed.some((word) => PREFIXES.includes(word) && a.plain.concat(b.plain).includes(`${word}-`))
    );
  return x !== y && changed.every((word) => isNegator(word) || HELPERS.has(word));
}

function isNegator(word: string): boolean {
  return NEGATORS.has(word) || word.endsWith("n't");
}

/** "…or not?" asks the same question. */
function negationsIn({ words }: Text): number {
  return words.filter((word, i) => isNegator(word) && words[i - 1] !== "or" && words[i - 1] !== "o").length;
}

/** Counts the words, such as "unlock", that only `a` has, whose opposite only `b` has. */
function prefixedIn(a: Text, b: Text): number {
  const onlyB = without(b.words, a.words).filter((word) => word.length >= SHORTEST_STEM);
  return without(a.words, b.words).filter((word) =>
    PREFIXES.some((prefix) => word.startsWith(prefix) && onlyB.includes(word.slice(prefix.length))),
  ).length;
}
