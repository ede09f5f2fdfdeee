/**
 * A view of bytes. Header values and bodies stay bytes inside the filter, because decoding them
 * would fold different invalid sequences into one string, and so two callers into one scope.
 */
export class Bytes {
  constructor(
    /** Keeps the memory alive. Null where something else does, as for the scanner's tape. */
    readonly owner: ArrayBuffer | null,
    readonly start: usize,
    readonly length: i32,
  ) {}

  static wrap(buffer: ArrayBuffer): Bytes {
    return new Bytes(buffer, changetype<usize>(buffer), buffer.byteLength);
  }

  static of(text: string): Bytes {
    return Bytes.wrap(String.UTF8.encode(text));
  }

  /** The caller keeps `index` within the view. */
  at(index: i32): i32 {
    return load<u8>(this.start + index);
  }

  slice(from: i32, to: i32): Bytes {
    return new Bytes(this.owner, this.start + from, to - from);
  }

  copy(): Bytes {
    const copy = Bytes.wrap(new ArrayBuffer(this.length));
    memory.copy(copy.start, this.start, this.length);
    return copy;
  }

  indexOf(byte: i32): i32 {
    for (let i = 0; i < this.length; i++) if (this.at(i) === byte) return i;
    return -1;
  }

  is(ascii: string): bool {
    return this.length === ascii.length && this.holdsAt(0, ascii);
  }

  holdsAt(offset: i32, ascii: string): bool {
    if (offset < 0 || offset + ascii.length > this.length) return false;
    for (let i = 0; i < ascii.length; i++) if (this.at(offset + i) !== ascii.charCodeAt(i)) return false;
    return true;
  }

  isOneOf(names: string[]): bool {
    for (let i = 0; i < names.length; i++) if (this.is(names[i])) return true;
    return false;
  }

  /** A total order that is cheap to compute: by length, then by content. */
  compare(other: Bytes): i32 {
    if (this.length !== other.length) return this.length - other.length;
    return memory.compare(this.start, other.start, this.length);
  }

  toHex(): string {
    const digits = new Uint8Array(this.length * 2);
    for (let i = 0; i < digits.length; i++) {
      digits[i] = <u8>"0123456789abcdef".charCodeAt((this.at(i >> 1) >> (i & 1 ? 0 : 4)) & 15);
    }
    return String.UTF8.decode(digits.buffer);
  }

  toString(): string {
    return String.UTF8.decodeUnsafe(this.start, this.length);
  }
}

export const NO_BYTES: Bytes = new Bytes(null, 0, 0);
