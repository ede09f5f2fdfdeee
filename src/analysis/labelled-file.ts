import { parse } from "csv-parse/sync";
import { z } from "zod";
import { messageOf, UserError } from "../sidecar/user-error.ts";
import { wholeTextOf } from "./text-file.ts";

/** A question to ask, and whether the stored one's answer is right for it. */
export interface Trial {
  readonly stored: string;
  readonly asked: string;
  readonly same: boolean;
  readonly language?: string;
  readonly kind?: string;
}

const COLUMNS = {
  a: ["a", "q1", "question1", "questiona", "sentence1", "text1", "pregunta1", "stored"],
  b: ["b", "q2", "question2", "questionb", "sentence2", "text2", "pregunta2", "asked"],
  same: ["same", "label", "isduplicate", "duplicate", "match", "igual", "misma"],
  lang: ["lang", "language", "idioma"],
  kind: ["kind", "tipo"],
};
const YES = /^(?:true|yes|y|same|1(?:[.,]0+)?|verdadero|s[ií]|igual)$/i;
const NO = /^(?:false|no|n|different|0(?:[.,]0+)?|falso|distinta)$/i;
/** The order of a group's paraphrases. */
const PARAPHRASE_KINDS = ["surface", "light", "synonym", "free"];

const text = z.string("a question is missing").trim().min(1, "the question is empty");
const Group = z.object({
  q: text,
  lang: z.string().nullish(),
  same: z.array(text).default([]),
  different: z.array(z.union([text, z.object({ text, kind: z.string().optional() })])).default([]),
});

type Row = Record<string, unknown>;
type Placed = [place: string, row: unknown];

/** Reads pairs or groups from JSON Lines or a JSON array, or pairs from a table with a header. */
export function readTrials(file: string): Trial[] {
  try {
    const content = wholeTextOf(file);
    const rows = content.trimStart().startsWith("[")
      ? arrayRows(content)
      : content.trimStart().startsWith("{")
        ? lineRows(content)
        : tableRows(content);
    const trials = rows.flatMap(([place, row]) => at(place, () => trialsOf(row)));
    if (trials.length === 0) throw new Error("it holds no labelled questions");
    return trials;
  } catch (error) {
    throw new UserError(`${file}: ${messageOf(error)}`);
  }
}

function at<T>(place: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const issue = error instanceof z.ZodError ? error.issues[0] : undefined;
    throw new Error(`${place}: ${issue ? `"${issue.path.join(".")}": ${issue.message}` : messageOf(error)}`);
  }
}

function arrayRows(content: string): Placed[] {
  return (JSON.parse(content) as unknown[]).map((row, i) => [`item ${i + 1}`, row]);
}

function lineRows(content: string): Placed[] {
  return content
    .split(/\r\n|\r|\n/)
    .flatMap((line, i): Placed[] =>
      line.trim() === "" ? [] : [[`line ${i + 1}`, at(`line ${i + 1}`, () => JSON.parse(line))]],
    );
}

/** The header is the first line that names the three columns. It also shows the separator, and titles above it are skipped. */
function tableRows(content: string): Placed[] {
  const lines = content.split(/\r\n|\r|\n/);
  const isHeader = (cells: string[]): boolean =>
    (["a", "b", "same"] as const).every((column) => cells.some((cell) => columnOf(cell) === column));
  for (const [i, line] of lines.slice(0, 50).entries()) {
    const delimiter = [",", ";", "\t", "|"].find((each) => isHeader(line.split(each)));
    if (delimiter === undefined) continue;
    const options = { delimiter, trim: true, relax_quotes: true, relax_column_count: true, info: true };
    // Blank lines stand in for the titles, so that the parser's line numbers are the file's.
    const records = parse("\n".repeat(i) + lines.slice(i).join("\n"), options) as unknown as {
      record: string[];
      info: { lines: number };
    }[];
    const [header, ...rows] = records.filter(({ record }) => record.some(Boolean));
    return rows
      .filter(({ record }) => !isHeader(record))
      .map(({ record, info }) => [
        `line ${info.lines}`,
        at(`line ${info.lines}`, () => zip(header?.record ?? [], record)),
      ]);
  }
  throw new Error('it is not JSON, and no header names the columns "a", "b" and "same"');
}

function zip(header: string[], cells: string[]): Row {
  if (cells.slice(header.length).some(Boolean))
    throw new Error("it has more cells than the header. Put quotes around a question that holds the separator");
  return Object.fromEntries(header.map((name, i) => [name, cells[i]]));
}

function columnOf(name: string): string {
  const plain = name.toLowerCase().replace(/[^\p{L}\d]/gu, "");
  return Object.entries(COLUMNS).find(([, names]) => names.includes(plain))?.[0] ?? plain;
}

function trialsOf(row: unknown): Trial[] {
  if (typeof row !== "object" || row === null) throw new Error("it is not an object");
  const fields: Row = {};
  for (const [name, value] of Object.entries(row)) {
    const column = columnOf(name);
    if (column in COLUMNS && column in fields) throw new Error(`two columns could be "${column}". Rename one`);
    fields[column] = value;
  }
  if ("q" in fields) return groupTrials(Group.parse(fields));
  if ("labelledby" in fields) {
    // An export of verdicts: a purge may have taken its questions, and CSV guards them from a spreadsheet.
    if (!fields.a && !fields.b) return [];
    for (const side of ["a", "b"]) fields[side] = String(fields[side]).replace(/^'(?=[=+@-])/, "");
  }
  const { a, b, lang, kind } = z
    .object({ a: text, b: text, lang: z.string().nullish(), kind: z.string().nullish() })
    .parse(fields);
  const label = String(fields.same ?? "").trim();
  if (!YES.test(label) && !NO.test(label))
    throw new Error(`"same" is ${JSON.stringify(label)}, but must be true or false, yes or no, or 1 or 0`);
  return [{ stored: a, asked: b, same: YES.test(label), language: tag(lang), kind: tag(kind) }];
}

function groupTrials({ q, lang, same, different }: z.infer<typeof Group>): Trial[] {
  const shared = { stored: q, language: tag(lang) };
  return [
    ...same.map((asked, i) => ({
      ...shared,
      asked,
      same: true,
      kind: PARAPHRASE_KINDS[Math.min(i, PARAPHRASE_KINDS.length - 1)],
    })),
    ...different.map((miss) => ({
      ...shared,
      same: false,
      ...(typeof miss === "string" ? { asked: miss } : { asked: miss.text, kind: tag(miss.kind) }),
    })),
  ];
}

function tag(value: string | null | undefined): string | undefined {
  return value?.trim().toLowerCase() || undefined;
}
