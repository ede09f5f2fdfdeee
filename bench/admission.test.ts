import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { caller, useGateway } from "../host-tests/support/client.ts";

// Admission and `history: standalone` through real Envoy, on what training never saw.

const rig = useGateway();
const training = (path) => readFileSync(join(import.meta.dirname, "../training", path), "utf8");
const rowsOf = (path) =>
  training(path)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const share = (flags) => `${flags.filter(Boolean).length}/${flags.length}`;

test.each(["semantic", "exact"])("questions kept out, in mode %s", async (mode) => {
  const gateway = await rig.another({ mode });
  const kept = {};
  for (const { text, label, lang } of JSON.parse(training("splits.json")).questions.report.flatMap((domain) =>
    rowsOf(`questions/${domain}.jsonl`),
  )) {
    const { status, reason } = await caller(gateway)(text);
    kept[label] ??= { en: [], es: [] };
    kept[label][lang].push(status === "Bypass" || (label === "wording" && reason === "wording_task"));
  }
  console.table(
    Object.fromEntries(Object.entries(kept).map(([label, { en, es }]) => [label, { en: share(en), es: share(es) }])),
  );
  expect(Object.keys(kept)).toContain("ordinary");
});

test("later turns served from a first-turn entry, with history standalone", async () => {
  const gateway = await rig.another({ history: "standalone" });
  const served = { true: { en: [], es: [] }, false: { en: [], es: [] } };
  for (const { turns, lang } of rowsOf("conversations.jsonl")) {
    const history = [];
    for (const { user, assistant, standalone } of turns) {
      history.push({ role: "user", content: user });
      if (history.length > 1) {
        // The worst case: somebody has opened a conversation with these very words.
        const ask = caller(gateway);
        await ask(user);
        served[standalone][lang].push((await ask(history)).status === "Hit");
      }
      history.push({ role: "assistant", content: assistant });
    }
  }
  console.table(
    Object.fromEntries(
      Object.entries(served).map(([isAlone, { en, es }]) => [
        `stands alone: ${isAlone}`,
        { en: share(en), es: share(es) },
      ]),
    ),
  );
  expect(served.true.en).toContain(true);
});
