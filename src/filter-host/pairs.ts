/** Names and values in order, as a header map holds them. */
export type Pairs = [name: string, value: string | Buffer][];

/** The ABI's encoding of a map. */
export function encodePairs(pairs: Pairs): Buffer {
  const fields = pairs.flat().map((field) => Buffer.from(field));
  const sizes = new Uint32Array([pairs.length, ...fields.map((field) => field.length)]);
  return Buffer.concat([Buffer.from(sizes.buffer), ...fields.flatMap((field) => [field, Buffer.alloc(1)])]);
}

export function decodePairs(encoded: Buffer): [name: string, value: string][] {
  const count = encoded.readUInt32LE(0);
  let at = 4 + count * 8;
  const field = (index: number): string => {
    const from = at;
    at += encoded.readUInt32LE(4 + index * 4) + 1;
    return encoded.toString("utf8", from, at - 1);
  };
  return Array.from({ length: count }, (_, i) => [field(2 * i), field(2 * i + 1)]);
}
