import { Bytes } from "../bytes/bytes";
import { Writer } from "../bytes/writer";
import { Action, emptyRequestChunk, prependToRequestChunk } from "../host/http";
import { Property } from "../host/properties";
import { Buffer, readBuffer } from "../host/system";

/** What Envoy's own buffer can hold without stalling the upload, where its limit is 32 KiB. */
const ENVOY_HOLDS: i32 = 30 << 10;
const PROTOCOL: Property = new Property(["request", "protocol"]);

/**
 * A request's body while the filter waits for all of it. Asking Envoy to buffer it ends in 413s or
 * hangs, so past ENVOY_HOLDS each chunk is taken out of Envoy, and given back with the last one.
 */
export class HeldBody {
  private readonly copy: Writer = new Writer(0);
  /** The bytes before this offset are in Envoy's hands. */
  private inEnvoy: i32 = 0;

  constructor(
    /** From `content-length`, or -1. */
    private readonly declaredSize: f64,
    private readonly announcesTrailers: bool,
  ) {}

  get size(): i32 {
    return this.copy.length;
  }

  get bytes(): Bytes {
    return this.copy.view();
  }

  /** Whether Envoy lacks some of the body. */
  get isDrained(): bool {
    return this.inEnvoy < this.size;
  }

  /**
   * Bytes can be given back only in a body callback, and a body that ends in trailers has no last
   * one. So a large body is taken only where its end will show.
   */
  canTake(chunkSize: i32, isLast: bool): bool {
    return (
      isLast ||
      this.size + chunkSize <= ENVOY_HOLDS ||
      this.declaredSize >= 0 ||
      this.isDrained ||
      !this.mayEndInTrailers()
    );
  }

  /** Whether this chunk completes a large body that trailers may follow. */
  endsWith(chunkSize: i32): bool {
    const size = this.size + chunkSize;
    return size > ENVOY_HOLDS && <f64>size === this.declaredSize && this.mayEndInTrailers();
  }

  take(chunkSize: i32, isLast: bool): Action {
    const chunk = readBuffer(Buffer.RequestBody, chunkSize);
    if (isLast) this.giveBack();
    this.copy.bytes(chunk);
    if (isLast || this.size <= ENVOY_HOLDS) {
      this.inEnvoy = this.size;
      return Action.HoldChunk;
    }
    emptyRequestChunk(chunkSize);
    return Action.DropChunk;
  }

  /** Puts what Envoy lacks in front of the current chunk. Only for a body callback. */
  giveBack(): void {
    if (this.isDrained) prependToRequestChunk(this.bytes.slice(this.inEnvoy, this.size));
    this.inEnvoy = this.size;
  }

  private mayEndInTrailers(): bool {
    return !PROTOCOL.read().holdsAt(0, "HTTP/1") || (this.announcesTrailers && this.declaredSize < 0);
  }
}
