import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readLog } from "./log-file.ts";
import { Spool } from "./spool.ts";
import { readTime } from "./times.ts";

const folder = mkdtempSync(join(tmpdir(), "idem-log-"));
afterAll(() => rmSync(folder, { recursive: true }));

/** Each request's question, its seconds since the first, its tokens, and whether all share a scope. */
async function read(name, content, dates) {
  writeFileSync(join(folder, name), content);
  const spool = new Spool({});
  try {
    for await (const logged of readLog(join(folder, name))) spool.add(logged);
    const times = spool.timesOf(dates);
    const all = Array.from({ length: spool.length }, (_, i) => spool.read(i));
    expect(new Set(all.map(({ lookup }) => lookup.scope)).size).toBe(1);
    return all.map(({ lookup, tokens }, i) => [
      lookup.question[0].text,
      times && (times[i] - times[0]) / 1000,
      tokens && tokens.input + tokens.output,
    ]);
  } finally {
    spool.close();
  }
}

const [A, B] = ["¿Qué es, pues?", "Why?"];
const lines = (...rows) => rows.map((row) => JSON.stringify(row)).join("\n");
const body = (content) => ({ model: "m", messages: [{ role: "user", content }] });

test.each([
  ["a.csv", `time,question,tokens\n2027-01-13T10:00:00Z,"${A}",1200\n2027-01-13T11:01:00+01:00,${B},5\n`],
  [
    "a.csv",
    `\ufeffPreguntas de enero;;\r\n\r\nFecha;Hora;Pregunta;Tokens\r\n13/01/2027;10:00;${A};1.200\r\n;;;\r\n13/01/2027;10:01;${B};5\r\n`,
  ],
  [
    "a.txt",
    `Question\tCreated At\tPrompt Tokens\tCompletion Tokens\n${A}\t1/13/27 11:59 PM\t1,000\t200\n${B}\t1/14/27 12:00 AM\t5\t\n`,
  ],
  [
    "a.jsonl",
    lines(
      { ts: 1.8e12, id: 1, ...body(A), total_tokens: 1200 },
      { ts: 1.8e12 + 60_000, id: 2, ...body(B), total_tokens: 5 },
    ),
  ],
  [
    "a.log",
    lines(
      { timestamp: 0, request: body(A), response: { usage: { total_tokens: 1200 } } },
      { timestamp: 60, body: JSON.stringify(body(B)), tokens: 5 },
    ),
  ],
  ["a.jsonl", lines({ time: 0, model: "m", input: A, tokens: 1200 }, { time: 60, model: "m", input: B, tokens: 5 })],
  ["a.csv", `time;question;tokens\n46460,5;${A};1200\n46460,500694444;${B};5\n`],
  [
    "a.json",
    JSON.stringify(
      [
        { time: 0, question: A, tokens: 1200 },
        { time: 60, question: B, tokens: 5 },
      ],
      null,
      1,
    ),
  ],
])("%s holding %j", async (name, content) => {
  expect(await read(name, content)).toEqual([
    [A, 0, 1200],
    [B, 60, 5],
  ]);
});

test.each([
  ["a.txt", `${A}\r\n\r\n${B}\r\n`],
  ["a.csv", `question\n${A}\n"${B}"\n`],
])("%s holding only questions", async (name, content) => {
  expect(await read(name, content)).toEqual([
    [A, undefined, undefined],
    [B, undefined, undefined],
  ]);
});

test.each([
  ["date,question\n01/02/2027,a\n02/02/2027,b\n", 'line 2: "01/02/2027" may have its day or its month first'],
  ["date,question\nyesterday,a\n", 'line 2: "yesterday" is not a time'],
  ["date,question\n2027-01-01,a\n,b\n", "line 3 has no time"],
  ["question,tokens\na,many\n", 'line 2: "many" is not a number of tokens'],
  ["question,tokens\na, b,1\n", "line 2: it has more cells"],
  ["when,what\n1,a\n", 'no header names a "question" column'],
])("%j is refused", async (content, message) => {
  await expect(read("a.csv", content)).rejects.toThrow(message);
});

test("--dates settles the order", async () => {
  expect((await read("a.csv", "date,question\n01/02/2027,a\n02/02/2027,b\n", "dmy"))[1][1]).toBe(86_400);
});

test.each([
  "2027-03-14 15:09:00",
  "2027/3/14 3:09 pm",
  "14.03.2027 15:09",
  "14/Mar/2027:16:09:00 +0100",
  "Sun, 14 Mar 2027 15:09:00 GMT",
  "March 14, 2027, 3:09 PM",
  "14 de marzo de 2027, 3:09 p. m.",
  "1805036940",
  1805036940000000,
])("%s is a time", (text) => {
  expect(Math.round(readTime(text).dmy)).toBe(Date.UTC(2027, 2, 14, 15, 9));
});
