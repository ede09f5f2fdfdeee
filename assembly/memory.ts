import { Bytes } from "./bytes/bytes";
import { Digest, siphash } from "./bytes/siphash";
import { FRESH_FOR_MS, Hit } from "./sidecar/answer";

/** For each of two generations. */
const GENERATION_BYTES: i32 = 4 << 20;
const OVERHEAD_BYTES: i32 = 512;

class Remembered {
  constructor(
    readonly high: u64,
    readonly hit: Hit,
  ) {}
}

/** One worker's hits of the last second, found before any parsing. */
export class Memory {
  private readonly secret: Digest;
  private young: Map<u64, Remembered> = new Map<u64, Remembered>();
  private old: Map<u64, Remembered> = new Map<u64, Remembered>();
  private youngBytes: i32 = 0;
  private youngSince: f64 = 0;

  constructor(secret: Bytes) {
    this.secret = new Digest(load<u64>(secret.start), load<u64>(secret.start, 8));
  }

  /** The envelope's digest keys the body's, which keeps the two apart without a copy. */
  keyOf(envelope: Bytes, body: Bytes): Digest {
    return siphash(siphash(this.secret, envelope), body);
  }

  recall(key: Digest, now: f64): Hit | null {
    const generation = this.young.has(key.low) ? this.young : this.old;
    if (!generation.has(key.low)) return null;
    const found = generation.get(key.low);
    return found.high === key.high && found.hit.isFreshAt(now) ? found.hit : null;
  }

  remember(key: Digest, hit: Hit, now: f64): void {
    const size = hit.body.length + OVERHEAD_BYTES;
    if (size > GENERATION_BYTES) return;
    if (this.youngBytes + size > GENERATION_BYTES) this.age(now);
    this.youngBytes += size;
    this.young.set(key.low, new Remembered(key.high, hit));
  }

  forget(key: Digest): void {
    this.young.delete(key.low);
    this.old.delete(key.low);
  }

  onTick(now: f64): void {
    if (now - this.youngSince >= FRESH_FOR_MS) this.age(now);
  }

  private age(now: f64): void {
    this.old = this.young;
    this.young = new Map<u64, Remembered>();
    this.youngBytes = 0;
    this.youngSince = now;
  }
}
