import { extname } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { parse } from "csv-parse";
import { keyOfInput, normalize } from "../sidecar/embeddings/keys.ts";
import { parseJson } from "../sidecar/formats/fields.ts";
import { KEY_PATTERN } from "../sidecar/keys.ts";
import { messageOf, UserError } from "../sidecar/user-error.ts";
import { linesOf, textOf, wholeTextOf } from "./text-file.ts";

/**
 * Adds to `keys` those of the texts and keys that `file` lists. Whatever could be meant is kept:
 * every line, every string of JSON and every cell, as it stands and with its whitespace normalised.
 * A key too many spares nothing that is cached, and one too few deletes what is live.
 */
export async function readLiveKeys(file: string, keys: Set<string>): Promise<void> {
  let isEmpty = true;
  function add(value: unknown): void {
    if (typeof value === "object" && value !== null) {
      const isTokens = Array.isArray(value) && value.length > 0 && value.every(Number.isInteger);
      if (isTokens) keys.add(keyOfInput(value));
      else for (const inner of Array.isArray(value) ? value : Object.entries(value).flat()) add(inner);
      isEmpty &&= !isTokens;
    }
    if (typeof value !== "string" || value.trim() === "") return;
    isEmpty = false;
    // `sha256sum` puts a file's name after the key.
    const key = value.trim().toLowerCase().split(/\s/, 1)[0] as string;
    if (KEY_PATTERN.test(key)) keys.add(key);
    for (const each of new Set([
      value,
      value.trim(),
      value.normalize(),
      normalize(value),
      value.replace(/\r\n?/g, "\n"),
    ]))
      keys.add(keyOfInput(each));
  }

  try {
    const kind = extname(file).toLowerCase();
    if (kind === ".csv" || kind === ".tsv") await readTable(file, add);
    else await readLines(file, kind.startsWith(".json") || kind === ".ndjson", add);
    if (isEmpty) throw new Error("the list is empty, and would delete everything. To do that, use idem purge");
  } catch (error) {
    throw new UserError(`${file}: ${messageOf(error)}`);
  }
}

async function readLines(file: string, isJson: boolean, add: (value: unknown) => void): Promise<void> {
  let number = 0;
  for await (const line of linesOf(file)) {
    number++;
    const json = parseJson(line);
    if (json === undefined && isJson && line.trim() !== "") {
      // One document over many lines, or else a damaged line, whose text would be lost.
      const whole = parseJson(wholeTextOf(file));
      if (whole === undefined) throw new Error(`line ${number} is not JSON`);
      return add(whole);
    }
    add(json);
    if (!isJson && line.trim() !== "[]") add(line);
  }
}

/** Each separator gets a reading of its own, so none has to be guessed. */
async function readTable(file: string, add: (value: unknown) => void): Promise<void> {
  const readings = [",", ";", "\t", "|"].map((delimiter) => {
    const parser = parse({
      delimiter,
      relax_quotes: true,
      relax_column_count: true,
      record_delimiter: ["\r\n", "\n", "\r"],
    });
    return pipeline(Readable.from(textOf(file)), parser.on("data", add));
  });
  const results = await Promise.allSettled(readings);
  if (results.every(({ status }) => status === "rejected")) await readings[0];
}
