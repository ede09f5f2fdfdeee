import { Bytes } from "./bytes/bytes";
import { headerOrEmpty, headerText } from "./bytes/pairs";
import { Digest } from "./bytes/siphash";
import { Capture } from "./capture";
import { EMBEDDINGS_HEADER, isEmbeddingsPath, orderEmbeddings } from "./embeddings";
import { formatFor } from "./formats/formats";
import { Action, HeaderMap, readHeaders, reply, resumeRequest } from "./host/http";
import { now } from "./host/system";
import { Reason } from "./reasons";
import { Report } from "./report";
import { readEnvelope } from "./request/envelope";
import { HeaderHold } from "./request/header-hold";
import { HeldBody } from "./request/held-body";
import { Policy } from "./request/policy";
import { Root } from "./root";
import { Shadow } from "./shadow";
import { Answer, Hit } from "./sidecar/answer";
import { Callout } from "./sidecar/client";
import { Inquiry, Progress } from "./sidecar/inquiry";
import { prepareLookup, Request } from "./sidecar/lookup";

/** A request moves down this list and never back. From any phase it may jump to Passing. */
enum Phase {
  /** Collecting the body. */
  Reading,
  /** The body is complete and held, and the sidecar has been asked. */
  LookingUp,
  /** A miss with a ticket is on its way upstream. */
  Forwarded,
  /** Its reply is being copied. */
  Capturing,
  /** The filter has replied. That reply passes through the response callbacks too. */
  Replied,
  /** Instead of all the above: an embeddings request is on its way to the sidecar. */
  Routed,
  /** Nothing is left to do but to stay out of the way. */
  Passing,
}

/** One request and its reply. Each field below is set when its phase begins. */
export class Exchange {
  private phase: Phase = Phase.Passing;
  private readonly report: Report;
  private request: Request | null = null;
  private headerHold: HeaderHold | null = null;
  private body: HeldBody | null = null;
  private memoryKey: Digest | null = null;
  private inquiry: Inquiry | null = null;
  private miss: Answer | null = null;
  private forwardedAt: f64 = 0;
  private capture: Capture | null = null;
  /** In shadow mode it does all the work, and the phase stays Passing. */
  private shadow: Shadow | null = null;
  /** This stream's share of the root's budget, the capture apart. */
  private heldBytes: i32 = 0;

  constructor(
    private readonly root: Root,
    private readonly id: u32,
  ) {
    this.report = new Report(root.tally);
  }

  onRequestHeaders(isLast: bool): Action {
    const root = this.root;
    const config = root.config;
    const headers = readHeaders(HeaderMap.Request);
    if (headerOrEmpty(headers, ":method") !== "POST") return this.bypass(Reason.UNSUPPORTED_PATH);
    const target = headerOrEmpty(headers, ":path");
    if (isEmbeddingsPath(target)) {
      this.report.isEmbeddings = true;
      const objection = orderEmbeddings(config, headers, root.sidecar.token);
      if (objection !== "") return this.bypass(objection);
      this.phase = Phase.Routed;
      return Action.Continue;
    }
    const format = formatFor(target, config);
    if (format === null) return this.bypass(Reason.UNSUPPORTED_PATH);
    if (isLast) return this.bypass(Reason.MALFORMED);
    const length = headerText(headers, "content-length");
    const declaredSize = length === null ? -1 : parseInt(length, 10);
    if (declaredSize > config.maxRequestBytes) return this.bypass(Reason.TOO_LARGE);
    const envelope = readEnvelope(config, headers, format);
    if (envelope === null) return this.bypass(Reason.NO_IDENTITY);
    if (!root.sidecar.isUp && (config.shadow || !config.stopOnFailure)) return this.bypass(Reason.UNAVAILABLE);

    const request = new Request(
      format,
      headers,
      envelope,
      new Policy(config, headers, config.lifeMs),
      root.sidecar.token,
    );
    if (config.shadow) {
      this.shadow = new Shadow(root, request, this.report);
      return Action.Continue;
    }
    this.phase = Phase.Reading;
    this.request = request;
    this.body = new HeldBody(declaredSize, headerText(headers, "trailer") !== null);
    const hold = new HeaderHold(root, headers);
    this.headerHold = hold;
    if (hold.isInDoubt) root.watched.add(this.id);
    return hold.isHeld ? Action.Pause : Action.Continue;
  }

  onRequestBody(size: i32, endsStream: bool): Action {
    if (this.shadow !== null) this.shadow!.onRequestBody(size, endsStream);
    if (this.phase === Phase.LookingUp || this.phase === Phase.Replied) return Action.HoldChunk;
    const body = this.body;
    if (body === null) return Action.Continue;
    if (this.phase === Phase.Reading) {
      this.headerHold!.onBody();
      const isLast = endsStream || body.endsWith(size);
      if (body.size + size > this.root.config.maxRequestBytes || !body.canTake(size, isLast))
        this.bypass(Reason.TOO_LARGE);
      else if (!this.root.budget.take(size)) this.bypass(Reason.OVERLOADED);
      else {
        this.heldBytes += size;
        const action = body.take(size, isLast);
        return !isLast || this.lookUp() ? action : Action.Continue;
      }
    }
    body.giveBack();
    this.dropRequest();
    return Action.Continue;
  }

  onRequestTrailers(): Action {
    if (this.shadow !== null) this.shadow!.onRequestBody(0, true);
    const body = this.body;
    if (body !== null && body.isDrained && this.phase !== Phase.Replied) {
      // The bytes cannot be given back from here, and the upstream must not get a body with a hole.
      this.refuse(411, Reason.TOO_LARGE, "A large chunked body with trailers needs a Trailer header.");
    }
    if (this.phase === Phase.Reading) this.lookUp();
    return this.phase === Phase.LookingUp || this.phase === Phase.Replied ? Action.Pause : Action.Continue;
  }

  onTick(time: f64): void {
    if (this.phase === Phase.Reading) this.headerHold!.onTick(time);
    if (this.phase === Phase.LookingUp) {
      this.inquiry!.onTick(time);
      if (!this.follow(time)) resumeRequest();
    }
    const isWatched = this.phase === Phase.LookingUp || (this.phase === Phase.Reading && this.headerHold!.isInDoubt);
    if (!isWatched) this.root.watched.delete(this.id);
  }

  get awaitsLookup(): bool {
    return this.phase === Phase.LookingUp;
  }

  onLookupResponse(callout: Callout): void {
    const time = now();
    this.inquiry!.onResponse(callout, time);
    if (!this.follow(time)) resumeRequest();
  }

  onResponseHeaders(isLast: bool): void {
    if (this.phase === Phase.Replied) return;
    if (this.phase === Phase.Reading || this.phase === Phase.LookingUp) {
      // The headers went ahead and the upstream has answered, so a hit would be a second reply.
      // With the headers still held this is Envoy's own reply, and the request is over.
      if (this.phase === Phase.LookingUp && !this.headerHold!.isHeld) resumeRequest();
      this.bypass(Reason.UPSTREAM_FIRST);
    }
    const headers = readHeaders(HeaderMap.Response);
    if (this.phase === Phase.Routed) this.report.embedded(headerOrEmpty(headers, EMBEDDINGS_HEADER));
    if (this.shadow !== null) this.shadow!.onResponseHeaders(headers);
    this.report.writeHeaders(headers);
    if (this.phase !== Phase.Forwarded) return;
    const capture = new Capture(this.root.config, this.root.budget);
    this.capture = capture;
    this.phase = Phase.Capturing;
    this.afterCapture(capture.begin(headers, this.request!.policy.entryLifeMs), isLast);
  }

  onResponseBody(size: i32, isLast: bool): void {
    const shadow = this.shadow;
    if (shadow !== null) shadow.onResponseBody(size);
    if (shadow !== null && isLast) shadow.onEnd();
    if (this.phase === Phase.Capturing) this.afterCapture(this.capture!.add(size), isLast);
  }

  /** Trailers end a reply whose last chunk did not say so. */
  onResponseTrailers(): void {
    if (this.phase === Phase.Capturing) this.afterCapture("", true);
  }

  /** Also after a client left or the upstream broke off. */
  onEnd(): void {
    if (this.shadow !== null) this.shadow!.onEnd();
    // SDKs hang up as soon as they have read the end marker. The sidecar looks for that proof.
    if (this.phase === Phase.Capturing) this.afterCapture("", true);
    else if (this.phase === Phase.Forwarded) this.abandon(Reason.UNFINISHED);
    this.phase = Phase.Passing;
    this.dropRequest();
    this.root.watched.delete(this.id);
  }

  publish(): void {
    this.report.publish();
  }

  /** Returns whether the request stays paused. */
  private lookUp(): bool {
    const root = this.root;
    const request = this.request!;
    const json = this.body!.bytes;
    const time = now();
    const key = root.memory.keyOf(request.envelope.withDelivery, json);
    const remembered = root.memory.recall(key, time);
    if (remembered !== null && request.policy.objection(root.config, remembered, time) === "") {
      this.report.fetchMs = 0;
      this.serve(remembered, time);
      return true;
    }
    this.memoryKey = key;
    // Where the headers are upstream already, a wait would leave that connection hanging.
    const lookup = prepareLookup(root.config, request, json, this.headerHold!.isHeld);
    if (lookup.bypass !== "") {
      this.bypass(lookup.bypass);
      this.dropRequest();
      return false;
    }
    const inquiry = new Inquiry(root.config, root.sidecar, this.id, lookup, time);
    this.phase = Phase.LookingUp;
    this.inquiry = inquiry;
    inquiry.ask(time);
    return this.follow(time);
  }

  /** Acts on the inquiry's progress. Returns whether the request stays paused. */
  private follow(time: f64): bool {
    const inquiry = this.inquiry!;
    if (inquiry.progress === Progress.Waiting) this.root.watched.add(this.id);
    if (inquiry.progress === Progress.Waiting || inquiry.progress === Progress.Asking) return true;
    this.report.fetchMs = time - inquiry.since;
    this.report.answer = inquiry.answer;
    this.dropRequest();
    if (inquiry.progress === Progress.Answered) this.accept(inquiry.answer!, time);
    else if (this.root.config.stopOnFailure) this.refuse(503, inquiry.failure, "The semantic cache is unavailable.");
    else this.bypass(inquiry.failure);
    return this.phase === Phase.Replied;
  }

  private accept(answer: Answer, time: f64): void {
    const root = this.root;
    const hit = answer.hit;
    const reason = hit === null ? answer.reason : this.request!.policy.objection(root.config, hit, time);
    if (hit !== null && reason === "") {
      root.memory.remember(this.memoryKey!, hit, time);
      this.serve(hit, time);
      return;
    }
    this.report.miss(reason);
    this.phase = answer.ticket.length > 0 ? Phase.Forwarded : Phase.Passing;
    if (this.phase === Phase.Passing) return;
    this.miss = answer;
    this.forwardedAt = time;
    this.heldBytes = answer.ticket.length;
    root.budget.force(this.heldBytes);
    if (answer.lease !== "") root.sidecar.leases.add(answer.lease);
  }

  private serve(hit: Hit, time: f64): void {
    this.phase = Phase.Replied;
    this.root.ids.stamp(hit);
    reply(200, "idem_hit", this.report.served(hit, time), hit.body);
  }

  private refuse(status: i32, reason: string, message: string): void {
    this.phase = Phase.Replied;
    this.report.bypass(reason);
    const headers = ["content-type", "application/json", "x-cache-status", "Bypass", "x-cache-reason", reason];
    reply(status, `idem_${reason}`, headers, Bytes.of(this.request!.format.errorBody(message, `cache_${reason}`)));
  }

  private bypass(reason: string): Action {
    this.phase = Phase.Passing;
    this.report.bypass(reason);
    return Action.Continue;
  }

  private afterCapture(objection: string, isLast: bool): void {
    if (objection === "" && !isLast) return;
    const capture = this.capture!;
    this.capture = null;
    capture.close();
    if (objection !== "") {
      this.abandon(objection);
      return;
    }
    this.phase = Phase.Passing;
    // After a refresh, this worker at least never serves the answer that was replaced.
    this.root.memory.forget(this.memoryKey!);
    this.root.sidecar.store(this.miss!.lease, capture.callout(this.miss!.ticket, now() - this.forwardedAt));
  }

  private abandon(reason: string): void {
    this.phase = Phase.Passing;
    this.root.tally.count(`replies.${reason}`);
    this.root.sidecar.release(this.miss!.lease, reason);
  }

  /** A generation may take minutes, and the filter's copy of its request is no longer needed. */
  private dropRequest(): void {
    this.root.budget.give(this.heldBytes);
    this.heldBytes = 0;
    this.body = null;
    this.inquiry = null;
  }
}
