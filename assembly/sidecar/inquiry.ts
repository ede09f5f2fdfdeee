import { Writer } from "../bytes/writer";
import { Config } from "../config/config";
import { quoted } from "../json/quote";
import { Reason } from "../reasons";
import { Answer, readAnswer } from "./answer";
import { Callout, SidecarClient } from "./client";
import { Lookup } from "./lookup";

const FIRST_POLL_MS: f64 = 15;
const SLOWEST_POLL_MS: f64 = 150;

export enum Progress {
  /** A callout is out. */
  Asking,
  /** An identical request is in flight. The next callout goes out on a tick. */
  Waiting,
  Answered,
  Failed,
}

/** One request's dealings with the sidecar: a lookup, repeated while an identical request is in flight. */
export class Inquiry {
  progress: Progress = Progress.Asking;
  /** The hit, or else the first miss, which has the ticket. */
  answer: Answer | null = null;
  failure: string = "";
  private nextPollAt: f64 = 0;

  constructor(
    private readonly config: Config,
    private readonly sidecar: SidecarClient,
    private readonly streamId: u32,
    private readonly lookup: Lookup,
    readonly since: f64,
  ) {}

  /** A wait for an identical request may outlast the one deadline, unless the caller streams. */
  private get deadline(): f64 {
    const config = this.config;
    if (this.answer === null) return this.since + config.timeoutMs;
    return this.since + (this.lookup.streamed ? min(config.timeoutMs, config.coalesceMs) : config.coalesceMs);
  }

  ask(now: f64): void {
    const timeoutMs = <i32>min(ceil(this.deadline - now), this.config.timeoutMs);
    const miss = this.answer;
    let body = this.lookup.body;
    if (miss !== null)
      body = new Writer()
        .text(`{"behind":${quoted(miss.behind)},`)
        .bytes(body.slice(1, body.length))
        .view();
    this.progress = Progress.Asking;
    if (timeoutMs <= 0) this.giveUp(Reason.TIMEOUT);
    else if (!this.sidecar.lookUp(this.streamId, body, timeoutMs)) this.giveUp(Reason.UNAVAILABLE);
  }

  onTick(now: f64): void {
    if (this.progress === Progress.Waiting && now >= min(this.nextPollAt, this.deadline)) this.ask(now);
  }

  onResponse(callout: Callout, now: f64): void {
    const answer = readAnswer(callout.frame, callout.sentAt);
    if (answer === null) {
      // Envoy's timer and this clock may differ by a millisecond or so.
      this.giveUp(now >= this.deadline - 2 ? Reason.TIMEOUT : Reason.UNAVAILABLE);
      return;
    }
    const hit = answer.hit;
    if (hit !== null && !hit.isFreshAt(now)) {
      // A purge may have returned since this was read.
      this.ask(now);
      return;
    }
    if (hit !== null || this.answer === null) this.answer = answer;
    this.progress = answer.behind === "" ? Progress.Answered : Progress.Waiting;
    this.nextPollAt = now + min(SLOWEST_POLL_MS, FIRST_POLL_MS + (now - this.since) / 10);
  }

  /** A wait that ends badly is still the miss that it began as. */
  private giveUp(failure: string): void {
    this.failure = failure;
    this.progress = this.answer === null ? Progress.Failed : Progress.Answered;
  }
}
