import { extname } from "node:path";
import { Readable } from "node:stream";
import { parse } from "csv-parse";
import { type Fields, isBlank, parseJson } from "../../sidecar/formats/fields.ts";
import { linesOf, wholeTextOf } from "../text-file.ts";

/** One request of a log. Its values are as the file spells them. */
export interface Logged {
  readonly line: number;
  /** Undefined if the line cannot be read. */
  readonly body?: Fields;
  readonly path?: string;
  readonly headers?: Fields;
  readonly time?: unknown;
  readonly input?: unknown;
  readonly output?: unknown;
  readonly total?: unknown;
}

const COLUMNS: Readonly<Record<string, RegExp>> = {
  question: /^(?:user|customer)?(?:questions?|prompt|query|q|text|message|preguntas?|consulta|mensaje|texto)$/,
  time: /^(?:time|timestamp|ts|datetime|created|createdat|startedat|starttime|at|when|hora|fechay?hora)(?:utc|ms)?$/,
  date: /^(?:date|day|fecha)$/,
  input: /^(?:prompttokens|inputtokens|tokensin|tokensdeentrada)$/,
  output: /^(?:completiontokens|outputtokens|tokensout|tokensdesalida)$/,
  total: /^(?:total)?tokens?(?:count|used)?$/,
  model: /^modelo?$/,
};
const DELIMITERS = [",", ";", "\t", "|"];
const HEADER_WITHIN = 50;

/** Streams JSON Lines of requests, a table of questions, or one question a line. A JSON array is read whole. */
export async function* readLog(file: string): AsyncGenerator<Logged> {
  const opening: string[] = [];
  for await (const line of linesOf(file)) if (opening.push(line) === HEADER_WITHIN) break;
  const kind = extname(file).toLowerCase();
  const first = opening.find((line) => line.trim() !== "")?.trim() ?? "";
  if (kind.startsWith(".json") && first.startsWith("[")) {
    const items = parseJson(wholeTextOf(file));
    if (!Array.isArray(items)) throw new Error("it is not valid JSON");
    yield* items.map((item, i) => fromJson(item, i + 1));
    return;
  }
  const isJson = /^\.(?:nd)?jsonl?$/.test(kind) || (first.startsWith("{") && parseJson(first) !== undefined);
  const isTable = kind === ".csv" || kind === ".tsv";
  const header = isJson ? undefined : findHeader(opening, isTable);
  if (header) return yield* readTable(file, header);
  if (isTable && !isJson)
    throw new Error('no header names a "question" column. Add one, or save one question a line as .txt');
  let number = 0;
  for await (const line of linesOf(file)) {
    number++;
    if (line.trim() !== "") yield isJson ? fromJson(parseJson(line), number) : fromFields({ question: line }, number);
  }
}

function columnOf(name: string): string | undefined {
  const plain = name.toLowerCase().replace(/[^\p{L}\d]/gu, "");
  return Object.keys(COLUMNS).find((column) => COLUMNS[column]?.test(plain));
}

/** The line that names the most columns, a question among them. Titles may stand above it. */
function findHeader(lines: string[], isTable: boolean): { line: number; delimiter: string } | undefined {
  const readings = lines.flatMap((text, i) =>
    DELIMITERS.map((delimiter) => {
      const columns = text.split(delimiter).map(columnOf);
      const known = columns.includes("question") ? columns.filter(Boolean).length : 0;
      // A single column has no separator, and its questions may hold any.
      return { line: i + 1, delimiter: columns.length > 1 ? delimiter : "\0", known, cells: columns.length };
    }),
  );
  return readings
    .filter(({ known, line }) => known > 1 || (known === 1 && (isTable || line === 1)))
    .sort((a, b) => b.known - a.known || Math.min(2, b.cells) - Math.min(2, a.cells))[0];
}

async function* readTable(
  file: string,
  { line, delimiter }: { line: number; delimiter: string },
): AsyncGenerator<Logged> {
  async function* fromHeader(): AsyncGenerator<string> {
    let number = 0;
    // Blank lines stand in for the titles, so that the parser's line numbers are the file's.
    for await (const text of linesOf(file)) yield ++number < line ? "\n" : `${text}\n`;
  }
  const parser = parse({
    delimiter,
    trim: true,
    relax_quotes: true,
    relax_column_count: true,
    info: true,
    max_record_size: 32 << 20,
  });
  Readable.from(fromHeader())
    .on("error", (error) => parser.destroy(error))
    .pipe(parser);
  let header: string[] | undefined;
  for await (const { record, info } of parser as AsyncIterable<{ record: string[]; info: { lines: number } }>) {
    if (!record.some(Boolean) || record.join() === header?.join()) continue;
    if (header === undefined) {
      header = record;
      const columns = record.map(columnOf);
      const twice = columns.find((column, i) => column && columns.indexOf(column) < i);
      if (twice) throw new Error(`line ${info.lines}: two columns could be the ${twice}. Rename one`);
    } else if (record.slice(header.length).some(Boolean)) {
      throw new Error(
        `line ${info.lines}: it has more cells than the header. Put quotes around a question that holds the separator`,
      );
    } else yield fromFields(Object.fromEntries(header.map((name, i) => [columnOf(name) ?? "", record[i]])), info.lines);
  }
}

function fromFields({ question, model, ...figures }: Fields, line: number): Logged {
  const content = typeof question === "string" ? question.trim() : "";
  return {
    line,
    body: content === "" ? undefined : { model: model || "", messages: [{ role: "user", content }] },
    ...figuresOf(figures),
  };
}

function figuresOf({ date, time, input, output, total }: Fields): Partial<Logged> {
  const isClock = /^\d{1,2}:/.test(String(time));
  return { time: isBlank(time) ? date : isClock && !isBlank(date) ? `${date} ${time}` : time, input, output, total };
}

/** A request's body, or a record that holds one or a question. */
function fromJson(json: unknown, line: number): Logged {
  if (typeof json === "string") return fromFields({ question: json }, line);
  const record = objectOf(json);
  if (!record) return { line };
  const { usage, response, path, url, headers, ...rest } = record;
  const spent =
    objectOf(usage) ?? objectOf(objectOf(response)?.usage) ?? objectOf(objectOf(objectOf(response)?.body)?.usage);
  const named = Object.fromEntries(
    Object.entries({ ...rest, ...spent }).map(([name, value]) => [columnOf(name) ?? "", value]),
  );
  const request = objectOf(record.request);
  const wrapped = objectOf(record.body) ?? objectOf(record.request_body) ?? objectOf(request?.body) ?? request;
  const isBody = ["messages", "contents", "input"].some((name) => name in record) || (path ?? url) !== undefined;
  if (!wrapped && !isBody) return fromFields(named, line);
  // Beside a bare body's own fields stand the log's, which the upstream never saw.
  const own = Object.entries(rest).filter(
    ([name]) =>
      !/^(?:id|request_?id|time|date|input|output|total)$/.test(columnOf(name) ?? (name === "input" ? "" : name)),
  );
  const target = path ?? url ?? request?.path ?? request?.url;
  return {
    line,
    body: wrapped ?? Object.fromEntries(own),
    path: typeof target === "string" ? target.replace(/^https?:\/\/[^/]+/, "") : undefined,
    headers: objectOf(headers ?? request?.headers),
    ...figuresOf(named),
  };
}

/** Logs often hold a body as a string. */
function objectOf(value: unknown): Fields | undefined {
  const parsed = typeof value === "string" ? parseJson(value) : value;
  return typeof parsed === "object" && parsed !== null && !Array.isArray(parsed) ? (parsed as Fields) : undefined;
}
