import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readTrials } from "./labelled-file.ts";

const folder = mkdtempSync(join(tmpdir(), "idem-"));
afterAll(() => rmSync(folder, { recursive: true }));

function read(content) {
  writeFileSync(join(folder, "labels"), content);
  return readTrials(join(folder, "labels")).map(({ stored, asked, same }) => [stored, asked, same]);
}

test.each([
  ["JSON Lines", '{"a":"¿Qué, hoy?","b":"x","same":true}\n{"a":"¿Qué, hoy?","b":"y","same":false}\n'],
  [
    "a mark, CRLF, blank lines and other case",
    '\ufeff{"A":"¿Qué, hoy?","B":"x","Same":"Yes"}\r\n\r\n{"A":"¿Qué, hoy?","B":"y","Same":0}',
  ],
  ["a JSON array", '[{"a":"¿Qué, hoy?","b":"x","same":1},\n{"a":"¿Qué, hoy?","b":"y","same":0}]'],
  ["a group", '{"q":"¿Qué, hoy?","same":["x"],"different":[{"text":"y","kind":"object"}]}'],
  ["CSV", 'a,b,same\n"¿Qué, hoy?",x,true\n"¿Qué, hoy?",y,false\n'],
  [
    "a Spanish spreadsheet",
    "Preguntas, 2027;;\r\n;;\r\nPregunta 1;Pregunta 2;Igual\r\n¿Qué, hoy? ; x;VERDADERO\r\n;;\r\n¿Qué, hoy?;y;FALSO\r\n",
  ],
  ["tabs, with other columns", "id\tis_duplicate\tquestion1\tquestion2\r7\t1\t¿Qué, hoy?\tx\r8\t0\t¿Qué, hoy?\ty"],
])("%s gives the same trials", (_name, content) => {
  expect(read(content)).toEqual([
    ["¿Qué, hoy?", "x", true],
    ["¿Qué, hoy?", "y", false],
  ]);
});

test.each([
  ["Title\na,b,same\nx,y,true\nx,y,maybe", 'line 4: "same" is "maybe"'],
  ["a,b,same\nx, with a comma,y,true", "line 2: it has more cells than the header"],
  ['{"a":"x","b":"y","same":true}\n{"a":"x"', "line 2: "],
  ['{"a":"x","same":true}', 'line 1: "b"'],
  ["a,b,same,label\nx,y,1,0", 'two columns could be "same"'],
  ["x,y,true", "no header names the columns"],
  ["a,b,same\n", "no labelled questions"],
  [Buffer.from("a,b,same\n¿x,y,1", "latin1"), "not UTF-8"],
])("%j is refused with its cause", (content, message) => {
  expect(() => read(content)).toThrow(message);
});
