import fc from "fast-check";
import { expect, test } from "vitest";
import { chat, filter, lookupOf } from "../support/filter.ts";
import { PROPERTIES } from "../support/json-fuzz.ts";

test.each(Object.entries(PROPERTIES))("%s", (_name, property) => {
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test("nesting is read up to 128 levels, and refused at once beyond", () => {
  const nested = (depth) => `{"x":${"[".repeat(depth)}${"]".repeat(depth)},${JSON.stringify(chat()).slice(1)}`;
  expect(lookupOf(filter(), nested(127)).scope).toHaveLength(64);
  expect(lookupOf(filter(), nested(128))).toEqual({ bypass: "malformed" });
  expect(lookupOf(filter(), nested(400_000))).toEqual({ bypass: "malformed" });
});

test("an object of 60,000 keys has one scope in either order", () => {
  const members = Array.from({ length: 60_000 }, (_, i) => `"k${(i * 7919) % 60_000}":0`);
  const scopeOf = (list) => lookupOf(filter(), `{${list},${JSON.stringify(chat()).slice(1)}`).scope;
  expect(scopeOf(members)).toHaveLength(64);
  expect(scopeOf(members.toReversed())).toBe(scopeOf(members));
});
