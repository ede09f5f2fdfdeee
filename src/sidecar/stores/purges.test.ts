import fc from "fast-check";
import { expect, test } from "vitest";
import { PurgeIndex } from "./purges.ts";

const value = fc.constantFrom("a", "b");
const selector = fc.array(fc.tuple(fc.constantFrom("key", "model", "namespace", "tag", "vary.a"), value), {
  maxLength: 2,
});
const labels = fc.record({
  model: value,
  namespaces: fc.array(value, { maxLength: 1 }),
  tags: fc.array(value, { maxLength: 2 }),
  vary: fc.array(fc.tuple(value, value), { maxLength: 1 }),
});

test("an entry is covered exactly when a later purge's conditions all hold for it", () => {
  fc.assert(
    fc.property(fc.array(selector, { maxLength: 5 }), value, labels, fc.nat(5), (log, key, held, mark) => {
      const index = new PurgeIndex("epoch");
      for (const [i, each] of log.entries()) index.add(i + 1, each);
      const values = {
        key: [key],
        model: [held.model],
        namespace: held.namespaces,
        tag: held.tags,
        "vary.a": held.vary.filter(([name]) => name === "a").map(([, each]) => each),
      };
      const expected = log
        .slice(mark)
        .some((conditions) => conditions.every(([name, wanted]) => values[name].includes(wanted)));
      expect(index.covers(key, { labels: held, position: { epoch: "epoch", mark } })).toBe(expected);
      expect(index.covers(key, { labels: held, position: { epoch: "older", mark } })).toBe(true);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
