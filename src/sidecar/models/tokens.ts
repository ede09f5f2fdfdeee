// The models' input. training/tokens.py does the same, and the adapter depends on both agreeing.

export const MAX_PAIR_TOKENS = 128;
/** The longest text that the models read: two of them and three separators make a pair. */
export const MAX_TEXT_TOKENS = 62;

export interface Sequence {
  readonly ids: number[];
  /** For each token, which text it is in, and whether the other text has its word too. */
  readonly marks: number[];
}

export interface Vocabulary {
  readonly start: number;
  readonly end: number;
  tokensOf(word: string): readonly number[];
}

export function wordsOf(text: string): string[] {
  return text.normalize("NFKC").toLowerCase().split(/\s+/).filter(Boolean);
}

function fold(word: string): string {
  return word.normalize("NFD").replace(/[^a-z0-9]/g, "") || word;
}

export function single(vocabulary: Vocabulary, text: string): Sequence {
  const ids = [vocabulary.start, ...wordsOf(text).flatMap((word) => vocabulary.tokensOf(word)), vocabulary.end];
  return { ids, marks: ids.map(() => 0) };
}

export function pair(vocabulary: Vocabulary, first: string, second: string): Sequence {
  const sides = [wordsOf(first), wordsOf(second)];
  const ids = [vocabulary.start];
  const marks = [0];
  for (const [side, words] of sides.entries()) {
    const other = new Set(sides[1 - side]?.map(fold));
    for (const word of words) {
      for (const id of vocabulary.tokensOf(word)) {
        ids.push(id);
        marks.push(side * 2 + Number(other.has(fold(word))));
      }
    }
    ids.push(vocabulary.end);
    marks.push(side * 2);
  }
  return { ids, marks };
}
