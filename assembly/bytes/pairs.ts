import { Bytes } from "./bytes";
import { Writer } from "./writer";

// The ABI's encoding of maps: a count, each pair's two sizes, then each name and value with a NUL.

export class Pair {
  constructor(
    readonly name: Bytes,
    readonly value: Bytes,
    readonly position: i32,
  ) {}
}

/** Null unless `encoded` is exactly one map. */
export function decodePairs(encoded: Bytes): Pair[] | null {
  if (encoded.length < 4) return null;
  const count = load<u32>(encoded.start);
  if (count > <u32>(encoded.length - 4) / 10) return null;
  const pairs = new Array<Pair>(count);
  let at = 4 + <i32>count * 8;
  for (let i = 0; i < <i32>count; i++) {
    const nameSize = load<u32>(encoded.start + i * 8, 4);
    const valueSize = load<u32>(encoded.start + i * 8, 8);
    if (<u64>nameSize + <u64>valueSize + 2 > <u64>(encoded.length - at)) return null;
    const valueAt = at + <i32>nameSize + 1;
    pairs[i] = new Pair(encoded.slice(at, valueAt - 1), encoded.slice(valueAt, valueAt + valueSize), i);
    at = valueAt + valueSize + 1;
  }
  return at === encoded.length ? pairs : null;
}

/** `flat` holds names and values in turn. */
export function encodePairs(flat: string[]): Bytes {
  const out = new Writer().u32(flat.length / 2);
  for (let i = 0; i < flat.length; i++) out.u32(String.UTF8.byteLength(flat[i]));
  for (let i = 0; i < flat.length; i++) out.text(flat[i]).byte(0);
  return out.view();
}

/** Pairs of one name keep their order, which an upstream can see. */
export function sortPairs(pairs: Pair[]): Pair[] {
  return pairs.sort((a: Pair, b: Pair): i32 => {
    const order = a.name.compare(b.name);
    return order !== 0 ? order : a.position - b.position;
  });
}

/** A header's value, with repeats joined by commas. Null if it is absent. */
export function headerText(headers: Pair[], name: string): string | null {
  let text: string | null = null;
  for (let i = 0; i < headers.length; i++) {
    if (!headers[i].name.is(name)) continue;
    const value = headers[i].value.toString();
    text = text === null ? value : `${text},${value}`;
  }
  return text;
}

export function headerOrEmpty(headers: Pair[], name: string): string {
  const text = headerText(headers, name);
  return text === null ? "" : text;
}
