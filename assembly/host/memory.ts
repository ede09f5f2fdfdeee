import { Bytes, NO_BYTES } from "../bytes/bytes";

/** Where the host writes a call's results: an address and a size, or one number. */
export const OUT_DATA: usize = memory.data(8, 8);
export const OUT_SIZE: usize = OUT_DATA + 4;

/** The guest owns what the host fills, and this keeps it from the collector until it is taken. */
let allocation: ArrayBuffer | null = null;

export function allocate(size: i32): usize {
  allocation = new ArrayBuffer(size);
  return changetype<usize>(allocation);
}

/** The bytes that the last host call returned. The host allocates nothing for an empty result. */
export function takeResult(): Bytes {
  const buffer = allocation;
  allocation = null;
  return buffer === null ? NO_BYTES : Bytes.wrap(buffer);
}
