import { createHash } from "node:crypto";
import type { Fields } from "../formats/fields.ts";
import { digest } from "../keys.ts";
import type { Input } from "./apis.ts";

/** An input's key: the SHA-256 of its text, or of its token ids as a JSON list without spaces. */
export function keyOfInput(input: Input): string {
  return createHash("sha256")
    .update(typeof input === "string" ? input : JSON.stringify(input))
    .digest("hex");
}

/** Each run of whitespace becomes one space, and the ends lose theirs. Providers refuse an empty text. */
export function normalize(text: string): string {
  return text.replace(/\s+/g, " ").trim() || text;
}

/** Names all that a vector depends on but its input. `skipped` are fields of `body`; `a.b` reaches inside `a`. */
export function spaceOf(outside: unknown[], body: Fields, skipped: readonly string[]): string {
  return digest(...outside, sorted(body, skipped)).slice(0, 32);
}

function sorted(value: unknown, skipped: readonly string[]): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return ["list", value.map((item) => sorted(item, []))];
  const inside = (name: string): string[] =>
    skipped.filter((each) => each.startsWith(`${name}.`)).map((each) => each.slice(name.length + 1));
  const names = Object.keys(value).filter((name) => !skipped.includes(name));
  return ["object", names.sort().map((name) => [name, sorted((value as Fields)[name], inside(name))])];
}
