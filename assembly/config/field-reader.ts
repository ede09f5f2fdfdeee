import { quoted, quotedList } from "../json/quote";
import { Kind, Value } from "../json/value";

/** Reads one setting at a time, and keeps the first complaint: the key, its value and what is allowed. */
export class FieldReader {
  error: string = "";
  key: string = "";
  value: Value = changetype<Value>(0);

  at(key: string, value: Value): FieldReader {
    this.key = key;
    this.value = value;
    return this;
  }

  fail(message: string): void {
    if (this.error === "") this.error = message;
  }

  refuse(allowed: string): void {
    this.fail(`${quoted(this.key)} is ${describe(this.value)}, but must be ${allowed}`);
  }

  boolean(): bool {
    if (this.value.kind !== Kind.True && this.value.kind !== Kind.False) this.refuse("true or false");
    return this.value.kind === Kind.True;
  }

  integer(least: i32, most: i32): i32 {
    const number = this.value.number;
    if (number >= least && number <= most && number === floor(number)) return <i32>number;
    this.refuse(`a whole number from ${least} to ${most}`);
    return least;
  }

  number(least: f64, most: f64, hint: string = ""): f64 {
    const number = this.value.number;
    if (!(number >= least && number <= most)) this.refuse(`a number from ${spell(least)} to ${spell(most)}${hint}`);
    return number;
  }

  text(): string {
    if (this.value.kind !== Kind.String) this.refuse("a string");
    return this.value.text.toString();
  }

  choice(choices: string[]): string {
    if (!this.value.text.isOneOf(choices)) this.refuse(`one of ${quotedList(choices)}`);
    return this.value.text.toString();
  }

  list(): string[] {
    const list = this.value;
    const texts: string[] = [];
    let valid = list.kind === Kind.Array;
    for (let item = list.first; valid && list.holds(item); item = item.next) {
      valid = item.text.length > 0;
      texts.push(item.text.toString());
    }
    if (!valid) this.refuse("a list of strings that are not empty");
    return texts;
  }
}

function describe(value: Value): string {
  if (value.kind === Kind.String) return quoted(value.text.toString());
  if (value.kind === Kind.Number) return spell(value.number);
  if (value.kind === Kind.Object) return "an object";
  if (value.kind !== Kind.Array)
    return value.kind === Kind.True ? "true" : value.kind === Kind.False ? "false" : "null";
  const items: string[] = [];
  for (let item = value.first; value.holds(item); item = item.next) items.push(describe(item));
  return `[${items.join(",")}]`;
}

function spell(number: f64): string {
  const text = number.toString();
  return text.endsWith(".0") ? text.slice(0, -2) : text;
}
