import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

const read = (path) => readFileSync(join(import.meta.dirname, "../..", path), "utf8");
const wordsIn = (text) => [...text.matchAll(/"([a-z_]+)"/g)].map((match) => match[1]);
const known = new Set(wordsIn(read("assembly/reasons.ts")));

test.each([
  ["src/sidecar/lookups.ts", "MissReason"],
  ["src/sidecar/replies.ts", "Outcome"],
  ["src/sidecar/formats/format.ts", "Fault"],
  ["src/sidecar/matching/assess.ts", "Obstacle"],
  ["src/sidecar/embeddings/exchange.ts", "Outcome"],
])("the filter knows every reason of %s", (file, type) => {
  const words = wordsIn(new RegExp(`type ${type} =[^;]+;`).exec(read(file))[0]);
  expect(words).not.toEqual([]);
  expect(words.filter((word) => word !== "hit" && !known.has(word))).toEqual([]);
});

test("the docs explain exactly the filter's reasons", () => {
  const rows = read("docs/observing.md")
    .split("## Reasons")[1]
    .split("\n## ")[0]
    .match(/^\| `[^|]+/gm);
  expect(new Set(rows.join().match(/[a-z_]+/g))).toEqual(known);
});
