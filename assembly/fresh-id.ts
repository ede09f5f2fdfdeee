import { Bytes } from "./bytes/bytes";
import { Digest, siphash } from "./bytes/siphash";
import { Hit } from "./sidecar/answer";

const ALPHABET: string = "0123456789abcdef";

/** Gives each hit an id of its own, without a host call. */
export class FreshIds {
  private state: Digest;

  constructor(private readonly seed: Bytes) {
    this.state = new Digest(load<u64>(seed.start), load<u64>(seed.start, 8));
  }

  /** Writes one new id over every place where the hit's body has one. */
  stamp(hit: Hit): void {
    if (hit.idOffsets.length === 0) return;
    const id = hit.body.start + hit.idOffsets[0];
    let bits: u64 = 0;
    for (let i = 0; i < hit.idLength; i++, bits >>= 4) {
      if ((i & 15) === 0) {
        this.state = siphash(this.state, this.seed);
        bits = this.state.low;
      }
      store<u8>(id + i, <u8>ALPHABET.charCodeAt(<i32>bits & 15));
    }
    for (let i = 1; i < hit.idOffsets.length; i++) memory.copy(hit.body.start + hit.idOffsets[i], id, hit.idLength);
  }
}
