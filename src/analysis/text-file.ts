import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";

/** A file's text, a piece at a time. */
export async function* textOf(file: string): AsyncGenerator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  const decode = (bytes?: Buffer): string => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      throw new Error("it is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, as CSV UTF-8)");
    }
  };
  for await (const bytes of createReadStream(file)) yield decode(bytes);
  yield decode();
}

export function linesOf(file: string): AsyncIterable<string> {
  return createInterface({ input: Readable.from(textOf(file)), crlfDelay: Infinity });
}
