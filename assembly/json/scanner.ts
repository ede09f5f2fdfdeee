import { Bytes } from "../bytes/bytes";
import { Writer } from "../bytes/writer";
import { HEADER_SIZE, Kind, Value } from "./value";

// One pass over untrusted bytes: checks RFC 8259 and UTF-8, and writes the tape of `value.ts`.
// It allocates nothing but room on that tape, and reads only below `end`.

export const MAX_DEPTH: i32 = 128;
/** Longer exponents would overflow the arithmetic that gives a number its one spelling. */
const MAX_EXPONENT_DIGITS: usize = 8;

const QUOTE: i32 = 0x22;
const BACKSLASH: i32 = 0x5c;

const tape: Writer = new Writer(16384);
let at: usize = 0;
let end: usize = 0;

/** Null if `json` is malformed, or nested deeper than MAX_DEPTH. */
export function scan(json: Bytes): Value | null {
  at = json.start;
  end = at + json.length;
  tape.length = 0;
  if (!scanValue(0)) return null;
  skipSpace();
  return at === end ? changetype<Value>(tape.start) : null;
}

/** -1 at the end of the input. */
function peek(): i32 {
  return at < end ? <i32>load<u8>(at) : -1;
}

function take(byte: i32): bool {
  if (peek() !== byte) return false;
  at++;
  return true;
}

function skipSpace(): void {
  for (let c = peek(); c === 0x20 || c === 0x0a || c === 0x0d || c === 0x09; c = peek()) at++;
}

function scanValue(depth: i32): bool {
  skipSpace();
  const header = tape.length;
  tape.reserve(HEADER_SIZE);
  tape.length += HEADER_SIZE;
  const kind = kindStartingWith(peek());
  if (!scanPayload(kind, depth)) return false;
  store<u8>(tape.start + header, <u8>kind);
  store<i32>(tape.start + header, tape.length - header - HEADER_SIZE, 1);
  return true;
}

function kindStartingWith(byte: i32): Kind {
  if (byte === QUOTE) return Kind.String;
  if (byte === 0x7b /* { */) return Kind.Object;
  if (byte === 0x5b /* [ */) return Kind.Array;
  if (byte === 0x74 /* t */) return Kind.True;
  if (byte === 0x66 /* f */) return Kind.False;
  if (byte === 0x6e /* n */) return Kind.Null;
  return Kind.Number;
}

function scanPayload(kind: Kind, depth: i32): bool {
  if (kind === Kind.String) return scanString();
  if (kind === Kind.Number) return scanNumber();
  if (kind === Kind.Object || kind === Kind.Array) return depth < MAX_DEPTH && scanItems(kind, depth + 1);
  const word = kind === Kind.True ? "true" : kind === Kind.False ? "false" : "null";
  for (let i = 0; i < word.length; i++) if (!take(word.charCodeAt(i))) return false;
  return true;
}

function scanItems(kind: Kind, depth: i32): bool {
  const closer = kind === Kind.Object ? 0x7d : 0x5d;
  at++;
  skipSpace();
  if (take(closer)) return true;
  do {
    if (kind === Kind.Object) {
      skipSpace();
      if (peek() !== QUOTE || !scanValue(depth)) return false;
      skipSpace();
      if (!take(0x3a /* : */)) return false;
    }
    if (!scanValue(depth)) return false;
    skipSpace();
  } while (take(0x2c /* , */));
  return take(closer);
}

function scanString(): bool {
  at++;
  // Decoded text is never longer than its source.
  let out = tape.reserve(<i32>(end - at));
  while (at < end) {
    if (end - at >= 16) {
      const block = v128.load(at);
      v128.store(out, block);
      const marks = v128.or(i8x16.eq(block, i8x16.splat(<i8>QUOTE)), i8x16.eq(block, i8x16.splat(<i8>BACKSLASH)));
      // The comparison is signed, so it finds bytes above ASCII as well as control characters.
      const plain = ctz(i8x16.bitmask(v128.or(marks, i8x16.lt_s(block, i8x16.splat(0x20)))) | 0x10000);
      at += plain;
      out += plain;
      if (plain === 16) continue;
    }
    if (take(QUOTE)) {
      tape.length = <i32>(out - tape.start);
      return true;
    }
    const written = take(BACKSLASH) ? decodeEscape(out) : copyCharacter(out);
    if (written === 0) return false;
    out += written;
  }
  return false;
}

/** Returns the character's size, or 0 if it is a control character or not UTF-8. */
function copyCharacter(out: usize): i32 {
  const lead = peek();
  if (lead < 0x20 || (lead >= 0x80 && lead < 0xc2) || lead > 0xf4) return 0;
  const size = lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  // These bounds on the second byte rule out overlong forms, surrogates and values past U+10FFFF.
  let low = lead === 0xe0 ? 0xa0 : lead === 0xf0 ? 0x90 : 0x80;
  let high = lead === 0xed ? 0x9f : lead === 0xf4 ? 0x8f : 0xbf;
  store<u8>(out, <u8>lead);
  at++;
  for (let i = 1; i < size; i++, at++) {
    const byte = peek();
    if (byte < low || byte > high) return 0;
    store<u8>(out + i, <u8>byte);
    low = 0x80;
    high = 0xbf;
  }
  return size;
}

/** Returns the bytes written, or 0. A lone surrogate keeps its own three bytes (WTF-8). */
function decodeEscape(out: usize): i32 {
  if (!take(0x75 /* u */)) {
    const letter = peek();
    for (let i = 0; i < 8; i++) {
      if (letter !== '"\\/bfnrt'.charCodeAt(i)) continue;
      at++;
      return writeCodePoint(out, '"\\/\b\f\n\r\t'.charCodeAt(i));
    }
    return 0;
  }
  const unit = readHex();
  if (unit < 0) return 0;
  if ((unit & 0xfc00) === 0xd800) {
    const resume = at;
    const second = take(BACKSLASH) && take(0x75) ? readHex() : 0;
    if ((second & ~0x3ff) === 0xdc00) return writeCodePoint(out, 0x10000 + ((unit & 0x3ff) << 10) + (second & 0x3ff));
    at = resume;
  }
  return writeCodePoint(out, unit);
}

function readHex(): i32 {
  let unit = 0;
  for (let i = 0; i < 4; i++, at++) {
    const byte = peek();
    if (isDigit(byte)) unit = unit * 16 + byte - 0x30;
    else if (<u32>((byte | 0x20) - 0x61) < 6) unit = unit * 16 + (byte | 0x20) - 0x57;
    else return -1;
  }
  return unit;
}

function writeCodePoint(out: usize, point: i32): i32 {
  const size = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
  const leadBits = size === 1 ? 0 : 0xf00 >> size;
  store<u8>(out, <u8>(leadBits | (point >> (6 * (size - 1)))));
  for (let i = 1; i < size; i++) store<u8>(out + i, <u8>(0x80 | ((point >> (6 * (size - 1 - i))) & 0x3f)));
  return size;
}

function isDigit(byte: i32): bool {
  return <u32>(byte - 0x30) < 10;
}

function skipDigits(): bool {
  const from = at;
  while (isDigit(peek())) at++;
  return at > from;
}

/**
 * Writes the significant digits and a power of ten, so that 1, 1.0 and 10e-1 are one value.
 * Nothing is rounded: two 64-bit seeds that a double would merge stay apart.
 */
function scanNumber(): bool {
  if (take(0x2d /* - */)) tape.byte(0x2d);
  const from = at;
  if (!take(0x30) && !skipDigits()) return false;
  const point = at;
  if (take(0x2e /* . */) && !skipDigits()) return false;
  const to = at;
  let exponent = to > point ? <i32>(point + 1 - to) : 0;
  if (take(0x65 /* e */) || take(0x45 /* E */)) {
    const sign = !take(0x2b /* + */) && take(0x2d) ? -1 : 1;
    const digits = at;
    if (!skipDigits() || at - digits > MAX_EXPONENT_DIGITS) return false;
    let power = 0;
    for (let digit = digits; digit < at; digit++) power = power * 10 + <i32>load<u8>(digit) - 0x30;
    exponent += sign * power;
  }
  const empty = tape.length;
  for (let digit = from; digit < to; digit++) {
    if (digit !== point && (tape.length > empty || load<u8>(digit) !== 0x30)) tape.byte(load<u8>(digit));
  }
  for (; tape.length > empty && load<u8>(tape.start + tape.length - 1) === 0x30; exponent++) tape.length--;
  if (tape.length === empty) tape.byte(0x30);
  else if (exponent !== 0) tape.byte(0x65).text(exponent.toString());
  return true;
}
