import { headerOrEmpty, headerText, Pair } from "../bytes/pairs";
import { Config } from "../config/config";
import { Reason } from "../reasons";
import { Hit } from "../sidecar/answer";
import { CacheControl, secondsToMs } from "./cache-control";

/** The configuration, narrowed by the caller's headers. A caller can only make the cache more careful. */
export class Policy {
  semantic: bool;
  refresh: bool;
  /** No older answer may be served. */
  maxAgeMs: f64;
  /** The greatest age that this request's own entry may reach. Zero means that nothing is written. */
  entryLifeMs: f64;

  /** `lifeMs` is the greatest age that the configuration allows. */
  constructor(config: Config, headers: Pair[], lifeMs: f64) {
    const control = new CacheControl(headerOrEmpty(headers, "cache-control"), config.cacheControl);
    const ttl = headerText(headers, "x-cache-ttl");
    this.semantic = config.semantic && !headerOrEmpty(headers, "x-cache-match").toLowerCase().includes("exact");
    this.refresh = control.noCache;
    this.maxAgeMs = min(lifeMs, control.maxAgeMs);
    this.entryLifeMs = control.noStore ? 0 : min(lifeMs, ttl === null ? Infinity : secondsToMs(ttl));
  }

  /** The last check, whatever tier the hit came from. Returns "" or why it may not be served. */
  objection(config: Config, hit: Hit, now: f64): string {
    if (this.refresh) return Reason.NO_CACHE;
    if (!(hit.ttlMsAt(now) > 0 && hit.ageMsAt(now) < this.maxAgeMs)) return Reason.TOO_OLD;
    if (hit.isExact) return "";
    const trusted = hit.similarity >= config.threshold && hit.confidence >= config.minConfidence;
    return this.semantic && trusted ? "" : Reason.NO_MATCH;
  }
}
