import { Budget } from "../budget";
import { Bytes } from "../bytes/bytes";
import { encodePairs, headerOrEmpty } from "../bytes/pairs";
import { dispatch, HeaderMap, readHeaders } from "../host/http";
import { Level, log } from "../host/log";
import { Buffer, environment, now, readBuffer } from "../host/system";
import { quoted, quotedList } from "../json/quote";
import { Reason, SIDECAR_STORE_OUTCOMES } from "../reasons";
import { spellAmounts, Tally } from "../tally";
import { Frame, readFrame } from "./answer";

const HEARTBEAT_EVERY_MS: f64 = 400;
const HEARTBEAT_TIMEOUT_MS: i32 = 600;
const BACKGROUND_TIMEOUT_MS: i32 = 5000;

export enum CalloutKind {
  Lookup,
  Store,
  Release,
  Heartbeat,
}

const PATHS: string[] = ["/v1/lookup", "/v1/store", "/v1/release", "/v1/heartbeat"];

/** Takes a lookup's answer whether or not its stream still lives. */
export abstract class Listener {
  abstract onAnswer(callout: Callout): void;
}

export class Callout {
  listener: Listener | null = null;
  /** Null until the sidecar has answered well. */
  frame: Frame | null = null;

  constructor(
    readonly kind: CalloutKind,
    /** The stream that waits for a lookup. */
    readonly streamId: u32,
    readonly sentAt: f64,
    readonly size: i32,
  ) {}
}

/** A root context's line to the sidecar. While heartbeats fail, it makes no other callout. */
export class SidecarClient {
  isUp: bool = true;
  readonly token: string = environment("IDEM_TOKEN");
  /** The leases of the requests that this worker leads. Each heartbeat renews them. */
  readonly leases: Set<string> = new Set<string>();

  private readonly inFlight: Map<u32, Callout> = new Map<u32, Callout>();
  private readonly cluster: Bytes;
  private readonly headers: Bytes[] = [];
  private nextHeartbeatAt: f64 = 0;
  /** What the heartbeat in flight carries. */
  private reported: Map<string, i64> = new Map<string, i64>();

  constructor(
    cluster: string,
    private readonly budget: Budget,
    private readonly tally: Tally,
  ) {
    this.cluster = Bytes.of(cluster);
    const token = this.token;
    for (let i = 0; i < PATHS.length; i++) {
      const headers = [":method", "POST", ":path", PATHS[i], ":authority", "idem.internal"];
      this.headers.push(encodePairs(token === "" ? headers : headers.concat(["authorization", `Bearer ${token}`])));
    }
  }

  lookUp(streamId: u32, body: Bytes, timeoutMs: i32): bool {
    return this.send(CalloutKind.Lookup, streamId, body, timeoutMs);
  }

  lookUpFor(listener: Listener, body: Bytes, timeoutMs: i32): bool {
    return this.send(CalloutKind.Lookup, 0, body, timeoutMs, listener);
  }

  store(lease: string, body: Bytes): void {
    this.leases.delete(lease);
    if (!this.send(CalloutKind.Store, 0, body, BACKGROUND_TIMEOUT_MS))
      this.tally.count(`replies.${Reason.UNAVAILABLE}`);
  }

  /** Tells identical requests to stop waiting for this one. */
  release(lease: string, reason: string): void {
    if (lease === "") return;
    this.leases.delete(lease);
    this.send(
      CalloutKind.Release,
      0,
      Bytes.of(`{"lease":${quoted(lease)},"reason":"${reason}"}`),
      BACKGROUND_TIMEOUT_MS,
    );
  }

  onTick(now: f64): void {
    if (now < this.nextHeartbeatAt) return;
    this.reported = this.tally.drain();
    const body = `{"leases":${quotedList(this.leases.values())},"tally":${spellAmounts(this.reported)}}`;
    this.nextHeartbeatAt = Infinity;
    if (!this.send(CalloutKind.Heartbeat, 0, Bytes.of(body), HEARTBEAT_TIMEOUT_MS))
      this.onHeartbeat(now, "Envoy has no such cluster, or no healthy host in it");
  }

  /** Returns the callout if it was a stream's lookup, and deals with any other. */
  onResponse(token: u32, hasHeaders: bool, bodySize: i32): Callout | null {
    if (!this.inFlight.has(token)) return null;
    const callout = this.inFlight.get(token);
    this.inFlight.delete(token);
    this.budget.give(callout.size);
    // A reset after the sidecar's headers arrives as a response without any.
    const status = hasHeaders ? headerOrEmpty(readHeaders(HeaderMap.Callout), ":status") : "none";
    if (status === "200") callout.frame = readFrame(readBuffer(Buffer.CalloutBody, bodySize));
    if (callout.kind === CalloutKind.Heartbeat)
      this.onHeartbeat(callout.sentAt, callout.frame === null ? `status ${status}` : "");
    if (callout.kind === CalloutKind.Store) countStore(callout.frame, this.tally);
    const listener = callout.listener;
    if (listener !== null) listener.onAnswer(callout);
    return callout.kind === CalloutKind.Lookup && listener === null ? callout : null;
  }

  private send(kind: CalloutKind, streamId: u32, body: Bytes, timeoutMs: i32, listener: Listener | null = null): bool {
    if (!this.isUp && kind !== CalloutKind.Heartbeat) return false;
    const sentAt = now();
    const token = dispatch(this.cluster, this.headers[kind], body, timeoutMs);
    if (token < 0) return false;
    // Envoy holds the body until the callout ends, so it still counts.
    this.budget.force(body.length);
    const callout = new Callout(kind, streamId, sentAt, body.length);
    callout.listener = listener;
    this.inFlight.set(<u32>token, callout);
    return true;
  }

  /** Logs only a change of state, so that an outage does not flood the log. */
  private onHeartbeat(sentAt: f64, failure: string): void {
    this.nextHeartbeatAt = sentAt + HEARTBEAT_EVERY_MS;
    if (failure !== "") this.tally.restore(this.reported);
    if (this.isUp === (failure === "")) return;
    this.isUp = failure === "";
    if (this.isUp) log(Level.Warn, "the sidecar answers again, and caching has resumed");
    else
      log(
        Level.Warn,
        `caching is off until the sidecar on cluster "${this.cluster.toString()}" and its store answer (${failure})`,
      );
  }
}

function countStore(frame: Frame | null, tally: Tally): void {
  if (frame === null || !frame.head.get("outcome").text.isOneOf(SIDECAR_STORE_OUTCOMES)) {
    tally.count(`replies.${Reason.UNAVAILABLE}`);
    return;
  }
  tally.count(`replies.${frame.head.get("outcome").text.toString()}`);
  tally.count("tokens_spent", <i64>frame.head.get("tokens").number);
}
