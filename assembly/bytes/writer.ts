import { Bytes } from "./bytes";

/** A growing byte buffer. Its views are valid until the next write. */
export class Writer {
  private buffer: ArrayBuffer;
  length: i32 = 0;

  constructor(capacity: i32 = 256) {
    this.buffer = new ArrayBuffer(capacity);
  }

  get start(): usize {
    return changetype<usize>(this.buffer);
  }

  /** Makes room for `size` more bytes and returns where they go. The caller advances `length`. */
  reserve(size: i32): usize {
    if (this.length + size > this.buffer.byteLength) {
      const grown = new ArrayBuffer(max(this.length + size, this.buffer.byteLength * 2));
      memory.copy(changetype<usize>(grown), this.start, this.length);
      this.buffer = grown;
    }
    return this.start + this.length;
  }

  byte(value: i32): Writer {
    store<u8>(this.reserve(1), <u8>value);
    this.length += 1;
    return this;
  }

  u32(value: u32): Writer {
    store<u32>(this.reserve(4), value);
    this.length += 4;
    return this;
  }

  raw(start: usize, size: i32): Writer {
    memory.copy(this.reserve(size), start, size);
    this.length += size;
    return this;
  }

  bytes(bytes: Bytes): Writer {
    return this.raw(bytes.start, bytes.length);
  }

  /** Length first, so that no two sequences of fields spell the same bytes. */
  field(bytes: Bytes): Writer {
    return this.u32(bytes.length).bytes(bytes);
  }

  text(text: string): Writer {
    const room = this.reserve(text.length * 3);
    this.length += <i32>String.UTF8.encodeUnsafe(changetype<usize>(text), text.length, room);
    return this;
  }

  hex(value: i32, digits: i32): Writer {
    for (let i = digits - 1; i >= 0; i--) this.byte("0123456789abcdef".charCodeAt((value >> (i * 4)) & 15));
    return this;
  }

  view(): Bytes {
    return new Bytes(this.buffer, this.start, this.length);
  }
}
