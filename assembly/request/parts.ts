import { Bytes } from "../bytes/bytes";
import { Digest, siphash } from "../bytes/siphash";
import { Writer } from "../bytes/writer";
import { writeQuoted } from "../json/quote";

/** More would only be a caller's attempt to make the callout large. */
const MOST_PARTS: i32 = 96;
const LONGEST_NAME: i32 = 64;
const SEED: Digest = new Digest(0, 0);

/**
 * A short digest of each part of a scope, from which the sidecar tells what splits the cache. They are
 * keyed by the question, so that only requests which ask the same can be compared.
 */
export class Parts {
  private readonly key: Digest;
  private count: i32 = 0;

  constructor(
    private readonly out: Writer,
    secret: string,
    question: Bytes,
  ) {
    this.key = siphash(siphash(SEED, Bytes.of(secret)), question);
  }

  /** Writes one item of an open JSON list. */
  add(kind: string, name: Bytes, value: Bytes): void {
    if (this.count === MOST_PARTS || name.length > LONGEST_NAME) return;
    writeQuoted(this.out.text(`${this.count++ > 0 ? "," : ""}["${kind}",`), name);
    this.out.text(`,${<u32>siphash(this.key, value).low}]`);
  }
}
