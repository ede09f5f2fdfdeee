import { Writer } from "../bytes/writer";
import { HEADER_SIZE, Kind, Value } from "./value";

/** The order of a schema's properties shapes the model's output, so nothing under these is sorted. */
const SCHEMA_KEYS: string[] = ["schema", "parameters", "properties", "input_schema", "guided_json"];
const NOTHING: string[] = [];
/** Closes a list or an object. No value starts with this byte. */
const END: i32 = 0xff;

/** Where a member of the body was spelt. */
export class Member {
  constructor(
    readonly key: Value,
    readonly from: i32,
    readonly to: i32,
  ) {}
}

/** Spells values so that key order does not matter and everything else does. */
export class Canonical {
  readonly out: Writer = new Writer(4096);
  /** Parsers disagree on which of two equal keys counts, so such a request has no one meaning. */
  sawDuplicateKey: bool = false;
  members: Member[] = [];

  reset(): void {
    this.out.length = 0;
    this.sawDuplicateKey = false;
  }

  /** `skipped` names members to leave out; `a.b` reaches inside member `a`. */
  writeBody(body: Value, skipped: string[]): void {
    this.members = [];
    this.writeObject(body, skipped, this.members);
  }

  write(value: Value, skipped: string[] = NOTHING): void {
    if (value.kind === Kind.Object) {
      this.writeObject(value, skipped, null);
    } else if (value.kind === Kind.Array) {
      this.out.byte(Kind.Array);
      for (let item = value.first; value.holds(item); item = item.next) this.write(item);
      this.out.byte(END);
    } else if (value.kind === Kind.Asked) {
      this.out.byte(Kind.Asked);
    } else if (value.kind !== Kind.Omitted) {
      this.writeVerbatim(value);
    }
  }

  private writeInOrder(value: Value): void {
    if (value.kind !== Kind.Object && value.kind !== Kind.Array) {
      this.write(value);
      return;
    }
    this.out.byte(value.kind);
    for (let item = value.first; value.holds(item); item = item.next) this.writeInOrder(item);
    this.out.byte(END);
  }

  private writeVerbatim(value: Value): void {
    this.out.raw(changetype<usize>(value), HEADER_SIZE + value.size);
  }

  private writeObject(object: Value, skipped: string[], members: Member[] | null): void {
    const keys = sortedKeys(object);
    this.out.byte(Kind.Object);
    for (let i = 0; i < keys.length; i++) {
      const key = changetype<Value>(keys[i]);
      if (i > 0 && compareKeys(keys[i - 1], keys[i]) === 0) this.sawDuplicateKey = true;
      const name = key.payload;
      if (name.isOneOf(skipped) || key.next.kind === Kind.Omitted) continue;
      const from = this.out.length;
      this.writeVerbatim(key);
      if (name.isOneOf(SCHEMA_KEYS)) this.writeInOrder(key.next);
      else this.write(key.next, key.next.kind === Kind.Object ? skippedInside(key, skipped) : NOTHING);
      if (members !== null) members.push(new Member(key, from, this.out.length));
    }
    this.out.byte(END);
  }
}

function sortedKeys(object: Value): usize[] {
  const keys: usize[] = [];
  for (let key = object.first; object.holds(key); key = key.next.next) keys.push(changetype<usize>(key));
  return keys.sort(compareKeys);
}

function compareKeys(a: usize, b: usize): i32 {
  const size = changetype<Value>(a).size;
  const longer = size - changetype<Value>(b).size;
  return longer !== 0 ? longer : memory.compare(a + HEADER_SIZE, b + HEADER_SIZE, size);
}

function skippedInside(key: Value, skipped: string[]): string[] {
  const inside: string[] = [];
  for (let i = 0; i < skipped.length; i++) {
    const dot = skipped[i].indexOf(".");
    if (dot > 0 && key.is(skipped[i].substring(0, dot))) inside.push(skipped[i].substring(dot + 1));
  }
  return inside;
}
