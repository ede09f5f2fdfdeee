import { promisify } from "node:util";
import { brotliDecompress, constants, unzip } from "node:zlib";
import { Decompress } from "fzstd";

type Decompressor = (bytes: Buffer, maxOutputLength: number) => Promise<Buffer>;

// A client that hangs up at the end marker leaves the compressed stream open. The proof is in the text.
const inflate: Decompressor = (bytes, maxOutputLength) =>
  promisify(unzip)(bytes, { maxOutputLength, finishFlush: constants.Z_SYNC_FLUSH });
const DECOMPRESSORS = new Map<string, Decompressor>([
  ["gzip", inflate],
  ["deflate", inflate],
  [
    "br",
    (bytes, maxOutputLength) =>
      promisify(brotliDecompress)(bytes, { maxOutputLength, finishFlush: constants.BROTLI_OPERATION_FLUSH }),
  ],
  ["zstd", unzstd],
]);
const UTF8 = new TextDecoder("utf-8", { fatal: true });
const TOO_LARGE = "ERR_BUFFER_TOO_LARGE";

/** A body's text, or why it has none. `maxBytes` bounds it after decompression. */
export async function decodeBody(
  bytes: Buffer,
  contentEncoding: string,
  maxBytes: number,
): Promise<{ text: string } | { fault: "malformed" | "too_large" }> {
  const encoding = contentEncoding.trim().toLowerCase();
  const decompress = DECOMPRESSORS.get(encoding);
  if (!decompress && encoding !== "" && encoding !== "identity") return { fault: "malformed" };
  try {
    return { text: UTF8.decode(decompress ? await decompress(bytes, maxBytes) : bytes) };
  } catch (error) {
    return { fault: (error as NodeJS.ErrnoException).code === TOO_LARGE ? "too_large" : "malformed" };
  }
}

/** Node 20 has no zstd of its own. */
async function unzstd(bytes: Buffer, maxOutputLength: number): Promise<Buffer> {
  const blocks: Uint8Array[] = [];
  let size = 0;
  new Decompress((block) => {
    size += block.length;
    if (size > maxOutputLength) throw Object.assign(new RangeError("the reply is too large"), { code: TOO_LARGE });
    blocks.push(block);
  }).push(bytes, true);
  return Buffer.concat(blocks);
}
