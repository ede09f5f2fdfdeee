import { createReadStream, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";

/** A file's text, a piece at a time. */
export async function* textOf(file: string): AsyncGenerator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  for await (const bytes of createReadStream(file)) yield decode(decoder, bytes, true);
  yield decode(decoder, undefined, false);
}

export function wholeTextOf(file: string): string {
  return decode(new TextDecoder("utf-8", { fatal: true }), readFileSync(file), false);
}

function decode(decoder: TextDecoder, bytes: Buffer | undefined, stream: boolean): string {
  try {
    return decoder.decode(bytes, { stream });
  } catch {
    throw new Error("it is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, as CSV UTF-8)");
  }
}

export function linesOf(file: string): AsyncIterable<string> {
  return createInterface({ input: Readable.from(textOf(file)), crlfDelay: Infinity });
}
