import fc from "fast-check";
import { expect, test } from "vitest";
import { instructionsIn, splitMessage } from "./split.ts";

const PASSAGE = "The vans leave at dawn. ".repeat(20);

test.each([
  ["I lost my key. How do I get another?", "I lost my key. How do I get another?"],
  ["Question: how do I log in?", "Question: how do I log in?"],
  [`${PASSAGE}When do they leave?`, "When do they leave?"],
  [`${PASSAGE}Does version 1.5 work? Thanks.`, "Does version 1.5 work?"],
  [`When do they leave?\n\n${PASSAGE}`, "When do they leave?"],
  [`Context: ${PASSAGE}\nQuestion: refund period\nAnswer:`, "refund period"],
  [`${PASSAGE}\n**Pregunta:** ¿Cuándo salen?\n\nResponde en una línea.`, "¿Cuándo salen?"],
  [`<context>${PASSAGE}</context>\n<question>who drives</question>`, "who drives"],
  [`Summarise this:\n${PASSAGE}`, "Summarise this:"],
  ["Refunds take a month.\nrefund period?", "refund period?"],
])("the asking part of %j is %j", (text, asking) => {
  expect(splitMessage(text).asking).toBe(asking);
});

test("nothing but spaces is ever lost in a split", () => {
  const pieces = fc.constantFrom("Question:", "\n", " ", "?", ". ", ":", "<query>", "word", PASSAGE, "😀");
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 20 }), (list) => {
      const text = list.join("");
      for (const { asking, rest } of [splitMessage(text), ...instructionsIn(text)])
        expect((rest[0] + asking + rest[1]).replace(/\s/g, "")).toBe(text.replace(/\s/g, ""));
    }),
    { seed: 1, numRuns: 500 },
  );
});
