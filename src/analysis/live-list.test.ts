import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { keyOfInput } from "../sidecar/embeddings/keys.ts";
import { readLiveKeys } from "./live-list.ts";

const folder = mkdtempSync(join(tmpdir(), "idem-list-"));
afterAll(() => rmSync(folder, { recursive: true }));

async function keysIn(name, content) {
  const keys = new Set();
  writeFileSync(join(folder, name), content);
  await readLiveKeys(join(folder, name), keys);
  return keys;
}

const TEXT = "Año nuevo, vida nueva";

test.each([
  ["a.txt", `\ufeff${TEXT}\r\n\r\nother\r\n`, TEXT],
  ["a.txt", ` ${TEXT.replace(" ", "  ")} \rother`, TEXT],
  ["a.txt", `${keyOfInput(TEXT).toUpperCase()}  chunk.txt\n`, TEXT],
  ["a.jsonl", `${JSON.stringify({ id: 1, page_content: "two\nlines" })}\n\n`, "two\nlines"],
  ["a.jsonl", "[1, 2]\n", [1, 2]],
  ["a.json", JSON.stringify([{ text: TEXT }], null, 2), TEXT],
  ["a.csv", `Chunks\r\nid,text\r\n1,"${TEXT}"\r\n`, TEXT],
  ["a.CSV", `id;text\n1;${TEXT}\n`, TEXT],
  ["a.csv", 'id\ttext\r\n1\t"two\r\nlines"\r\n', "two\nlines"],
])("%s holding %j lists %j", async (name, content, input) => {
  expect(await keysIn(name, content)).toContain(keyOfInput(input));
});

test.each([
  ["a.txt", " \n", "empty"],
  ["a.json", "[\n]", "empty"],
  ["a.csv", "\n", "empty"],
  ["a.jsonl", '"a"\n{"text": "b', "line 2 is not JSON"],
  ["a.txt", Buffer.from(TEXT, "latin1"), "not UTF-8"],
  ["a.csv", Buffer.from(TEXT, "latin1"), "not UTF-8"],
])("%s holding %j is refused", async (name, content, message) => {
  await expect(keysIn(name, content)).rejects.toThrow(message);
});
