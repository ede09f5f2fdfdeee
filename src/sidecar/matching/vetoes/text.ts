/** A text in the forms that the vetoes read. */
export interface Text {
  readonly raw: string;
  /** Lower case, without accents. */
  readonly plain: string;
  /** The runs of letters or digits of `plain`. */
  readonly words: readonly string[];
}

export function textOf(raw: string): Text {
  const plain = fold(raw);
  return { raw, plain, words: plain.match(/\p{L}+(?:'\p{L}+)?|\d+/gu) ?? [] };
}

/** The tilde stays: "año" is not "ano". */
export function fold(text: string): string {
  return text
    .toLowerCase()
    .replaceAll("’", "'")
    .normalize("NFD")
    .replace(/(?<!n)\p{M}|[\u0301\u0308]/gu, "")
    .normalize("NFC");
}

/** The items of `a` that have no counterpart in `b`. */
export function without<T>(a: readonly T[], b: readonly T[], same: (x: T, y: T) => boolean = (x, y) => x === y): T[] {
  return a.filter((x) => !b.some((y) => same(x, y)));
}

/** Each side has something that the other lacks: a thing was changed, and not just put another way. */
export function isReplaced<T>(a: readonly T[], b: readonly T[], same?: (x: T, y: T) => boolean): boolean {
  return without(a, b, same).length > 0 && without(b, a, same).length > 0;
}

/** Maps every word of each space-separated list to that list's position. */
export function indexWords(lists: readonly string[]): ReadonlyMap<string, number> {
  return new Map(lists.flatMap((list, i) => list.split(" ").map((word) => [word, i] as const)));
}

export function wordSet(list: string): ReadonlySet<string> {
  return new Set(list.split(" "));
}
