import { Writer } from "../bytes/writer";
import { writeQuoted } from "./quote";
import { Kind, Value } from "./value";

/** Writes a value from the tape as JSON again. */
export function writeJson(out: Writer, value: Value): Writer {
  if (value.kind === Kind.String) return writeQuoted(out, value.text);
  if (value.kind === Kind.Number) return out.text(isFinite(value.number) ? value.number.toString() : "null");
  const isObject = value.kind === Kind.Object;
  if (!isObject && value.kind !== Kind.Array)
    return out.text(value.kind === Kind.True ? "true" : value.kind === Kind.False ? "false" : "null");
  out.text(isObject ? "{" : "[");
  let count = 0;
  for (let item = value.first; value.holds(item); item = item.next, count++) {
    writeJson(out.text(count === 0 ? "" : isObject && count % 2 === 1 ? ":" : ","), item);
  }
  return out.text(isObject ? "}" : "]");
}
