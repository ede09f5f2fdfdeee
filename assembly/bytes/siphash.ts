import { Bytes } from "./bytes";

// SipHash-2-4 with a 128-bit result. Under a secret key nobody can aim for a collision, and it is
// three times as fast as BLAKE2b.

export class Digest {
  constructor(
    readonly low: u64,
    readonly high: u64,
  ) {}
}

const LAST_WORD: usize = memory.data(8, 8);

export function siphash(key: Digest, input: Bytes): Digest {
  let v0 = key.low ^ word(0x736f6d65, 0x70736575);
  let v1 = key.high ^ word(0x646f7261, 0x6e646f6d) ^ 0xee;
  let v2 = key.low ^ word(0x6c796765, 0x6e657261);
  let v3 = key.high ^ word(0x74656462, 0x79746573);
  const words = input.length >> 3;
  store<u64>(LAST_WORD, (<u64>input.length) << 56);
  memory.copy(LAST_WORD, input.start + words * 8, input.length & 7);

  // One loop runs the input's words, the last word, and the two rounds that finish each half.
  let low: u64 = 0;
  for (let step = 0; step <= words + 2; step++) {
    let block: u64 = 0;
    if (step <= words) block = load<u64>(step < words ? input.start + step * 8 : LAST_WORD);
    else if (step === words + 1) v2 ^= 0xee;
    else {
      low = v0 ^ v1 ^ v2 ^ v3;
      v1 ^= 0xdd;
    }
    v3 ^= block;
    for (let round = step <= words ? 2 : 4; round > 0; round--) {
      v0 += v1;
      v2 += v3;
      v1 = rotl<u64>(v1, 13) ^ v0;
      v3 = rotl<u64>(v3, 16) ^ v2;
      v0 = rotl<u64>(v0, 32) + v3;
      v2 += v1;
      v1 = rotl<u64>(v1, 17) ^ v2;
      v3 = rotl<u64>(v3, 21) ^ v0;
      v2 = rotl<u64>(v2, 32);
    }
    v0 ^= block;
  }
  return new Digest(low, v0 ^ v1 ^ v2 ^ v3);
}

function word(high: u32, low: u32): u64 {
  return ((<u64>high) << 32) | low;
}
