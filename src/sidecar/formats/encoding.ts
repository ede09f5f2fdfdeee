import { promisify } from "node:util";
import { brotliDecompress, unzip } from "node:zlib";

const DECOMPRESSORS = new Map([
  ["gzip", promisify(unzip)],
  ["deflate", promisify(unzip)],
  ["br", promisify(brotliDecompress)],
]);
const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** A reply's text, or why it has none. `maxBytes` bounds it after decompression. */
export async function decodeBody(
  bytes: Buffer,
  contentEncoding: string,
  maxBytes: number,
): Promise<{ text: string } | { fault: "malformed" | "too_large" }> {
  const encoding = contentEncoding.trim().toLowerCase();
  const decompress = DECOMPRESSORS.get(encoding);
  if (!decompress && encoding !== "" && encoding !== "identity") return { fault: "malformed" };
  try {
    return { text: UTF8.decode(decompress ? await decompress(bytes, { maxOutputLength: maxBytes }) : bytes) };
  } catch (error) {
    return { fault: (error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE" ? "too_large" : "malformed" };
  }
}
