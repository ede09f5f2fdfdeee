import { Bytes, NO_BYTES } from "../bytes/bytes";

export enum Kind {
  Null,
  False,
  True,
  Number,
  String,
  Array,
  Object,
  /** Text of the question. The scope holds its place but not its words. */
  Asked,
  /** A list item or a member that the scope leaves out. */
  Omitted,
}

export const HEADER_SIZE: i32 = 5;

/**
 * A position on the scanner's tape, valid until the next scan. A value is its kind, the size of
 * its payload, and the payload: decoded text, a number in one spelling, or the values inside it
 * (for an object, keys and values in turn). Equal values in equal order are equal bytes.
 */
@unmanaged
export class Value {
  get kind(): Kind {
    return <Kind>load<u8>(changetype<usize>(this));
  }

  set kind(kind: Kind) {
    store<u8>(changetype<usize>(this), <u8>kind);
  }

  get size(): i32 {
    return load<i32>(changetype<usize>(this), 1);
  }

  get payload(): Bytes {
    return new Bytes(null, changetype<usize>(this) + HEADER_SIZE, this.size);
  }

  /** What follows on the tape. For a key, that is its value. */
  get next(): Value {
    return changetype<Value>(changetype<usize>(this) + HEADER_SIZE + this.size);
  }

  /** Iterate with `for (let item = list.first; list.holds(item); item = item.next)`. */
  get first(): Value {
    return changetype<Value>(changetype<usize>(this) + HEADER_SIZE);
  }

  holds(inner: Value): bool {
    return changetype<usize>(inner) < changetype<usize>(this.next);
  }

  /** False for null, and for what is missing. */
  get isSet(): bool {
    return this.kind !== Kind.Null;
  }

  /** A string's bytes, and none for any other kind. */
  get text(): Bytes {
    return this.kind === Kind.String ? this.payload : NO_BYTES;
  }

  /** NaN for any other kind. */
  get number(): f64 {
    return this.kind === Kind.Number ? parseFloat(this.payload.toString()) : NaN;
  }

  is(ascii: string): bool {
    if (this.kind !== Kind.String || this.size !== ascii.length) return false;
    return this.payload.is(ascii);
  }

  /** A member of an object. What is missing reads as JSON's null. */
  get(name: string): Value {
    if (this.kind === Kind.Object) {
      for (let key = this.first; this.holds(key); key = key.next.next) if (key.is(name)) return key.next;
    }
    return ABSENT;
  }

  /** Leaves a member out of the scope, if there is one. */
  omit(name: string): void {
    const member = this.get(name);
    if (member !== ABSENT) member.kind = Kind.Omitted;
  }
}

const ABSENT: Value = changetype<Value>(memory.data(HEADER_SIZE));
