import { Pair } from "../bytes/pairs";
import { resumeRequest } from "../host/http";
import { Level, log } from "../host/log";
import { Property } from "../host/properties";
import { now } from "../host/system";
import { HeaderPause, Root } from "../root";

const TOTAL_SIZE: Property = new Property(["request", "total_size"]);

/**
 * Keeps a request's headers from the upstream until the lookup is over, where Envoy allows that.
 * A filter cannot read the setting, so the first request on each worker finds out.
 */
export class HeaderHold {
  isHeld: bool;
  private headerBytes: i64 = 0;
  private since: f64 = 0;

  constructor(
    private readonly root: Root,
    headers: Pair[],
  ) {
    this.isHeld = root.headerPause !== HeaderPause.Hangs;
    if (root.headerPause === HeaderPause.Unknown) {
      this.since = now();
      for (let i = 0; i < headers.length; i++) this.headerBytes += headers[i].name.length + headers[i].value.length;
    }
  }

  get isInDoubt(): bool {
    return this.isHeld && this.root.headerPause !== HeaderPause.Works;
  }

  onBody(): void {
    if (this.isHeld) this.root.headerPause = HeaderPause.Works;
  }

  /** Lets the headers go if Envoy has body bytes that it did not show, or if none come in time. */
  onTick(time: f64): void {
    if (!this.isInDoubt) return;
    const root = this.root;
    if (root.headerPause === HeaderPause.Unknown && TOTAL_SIZE.readInteger() > this.headerBytes) {
      root.headerPause = HeaderPause.Hangs;
      log(Level.Warn, "allow_on_headers_stop_iteration is off, so the upstream sees the headers of requests that hit");
    }
    if (root.headerPause === HeaderPause.Hangs || time - this.since >= root.config.timeoutMs) {
      this.isHeld = false;
      resumeRequest();
    }
  }
}
