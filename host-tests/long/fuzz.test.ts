import fc from "fast-check";
import { test } from "vitest";
import { PROPERTIES } from "../support/json-fuzz.ts";

test.each(Object.entries(PROPERTIES))("%s", (_name, property) => {
  fc.assert(property, { seed: 2, numRuns: 50_000 });
});
