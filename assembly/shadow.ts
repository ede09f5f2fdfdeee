import { Pair } from "./bytes/pairs";
import { Writer } from "./bytes/writer";
import { Capture } from "./capture";
import { Buffer, now, readBuffer } from "./host/system";
import { Reason } from "./reasons";
import { Report } from "./report";
import { Root } from "./root";
import { Answer, readAnswer } from "./sidecar/answer";
import { Callout, Listener } from "./sidecar/client";
import { prepareLookup, Request } from "./sidecar/lookup";

/**
 * A request in shadow mode. Nothing is ever held: both bodies are copied as they pass, and the lookup
 * runs beside the upstream's call. Either may end first, so this can outlive its stream.
 */
export class Shadow extends Listener {
  /** Null once the request has ended, or has been given up. */
  private body: Writer | null = new Writer(0);
  private capture: Capture | null = null;
  private isAsking: bool = false;
  private answer: Answer | null = null;
  private askedAt: f64 = 0;
  /** NaN until the reply has ended. */
  private upstreamMs: f64 = NaN;

  constructor(
    private readonly root: Root,
    private readonly request: Request,
    private readonly report: Report,
  ) {
    super();
    report.bypass(Reason.SHADOW);
  }

  onRequestBody(size: i32, isLast: bool): void {
    const body = this.body;
    if (body === null) return;
    if (body.length + size > this.root.config.maxRequestBytes) this.giveUp(Reason.TOO_LARGE);
    else if (!this.root.budget.take(size)) this.giveUp(Reason.OVERLOADED);
    else {
      if (size > 0) body.bytes(readBuffer(Buffer.RequestBody, size));
      if (isLast) this.ask(body);
    }
  }

  onResponseHeaders(headers: Pair[]): void {
    if (this.body !== null) this.giveUp(Reason.UPSTREAM_FIRST);
    if (!this.isAsking && this.answer === null) return;
    const capture = new Capture(this.root.config, this.root.budget);
    this.capture = capture;
    this.check(capture.begin(headers, this.request.policy.entryLifeMs));
  }

  onResponseBody(size: i32): void {
    const capture = this.capture;
    if (capture !== null) this.check(capture.add(size));
  }

  /** At the reply's end, and again at the stream's. */
  onEnd(): void {
    this.dropBody();
    if (isNaN(this.upstreamMs)) this.upstreamMs = now() - this.askedAt;
    this.finish();
  }

  onAnswer(callout: Callout): void {
    const answer = readAnswer(callout.frame, callout.sentAt);
    this.isAsking = false;
    if (answer === null || answer.hit !== null) this.giveUp(Reason.UNAVAILABLE);
    else {
      this.report.foresee(answer, now() - this.askedAt);
      if (answer.ticket.length > 0) this.answer = answer;
    }
    this.finish();
  }

  private ask(body: Writer): void {
    const config = this.root.config;
    const lookup = prepareLookup(config, this.request, body.view(), false);
    this.dropBody();
    this.askedAt = now();
    this.isAsking = lookup.bypass === "" && this.root.sidecar.lookUpFor(this, lookup.body, config.timeoutMs);
    if (!this.isAsking) this.giveUp(lookup.bypass === "" ? Reason.UNAVAILABLE : lookup.bypass);
  }

  private finish(): void {
    const capture = this.capture;
    const answer = this.answer;
    if (capture === null || this.isAsking || (answer !== null && isNaN(this.upstreamMs))) return;
    this.capture = null;
    capture.close();
    if (answer !== null) this.root.sidecar.store("", capture.callout(answer.ticket, this.upstreamMs));
  }

  private check(objection: string): void {
    if (objection === "") return;
    this.root.tally.count(`replies.${objection}`);
    this.capture!.close();
    this.capture = null;
  }

  private giveUp(reason: string): void {
    this.dropBody();
    this.report.foreseeNothing(reason);
  }

  private dropBody(): void {
    const body = this.body;
    if (body !== null) this.root.budget.give(body.length);
    this.body = null;
  }
}
