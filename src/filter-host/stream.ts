import type { Pairs } from "./pairs.ts";

export interface LocalReply {
  readonly status: number;
  readonly details: string;
  readonly headers: Record<string, string>;
  readonly body: Buffer;
}

/** Calls one of the filter's exports for this stream. */
export type Enter = (callback: string, ...args: number[]) => number;

const CONTINUE = 0;
const DROP_CHUNK = 3;

/** One request as Envoy would drive it through the filter, and what came out on either side. */
export class Stream {
  responseHeaders: Pairs = [];
  /** The chunk of the callback in progress, which the filter may edit. */
  chunk: Buffer = Buffer.alloc(0);
  localReply: LocalReply | undefined;
  readonly filterState: Record<string, string> = {};
  /** Whether the upstream has seen the request's headers. */
  headersSent = false;
  private readonly held: Buffer[] = [];
  private readonly sent: Buffer[] = [];

  constructor(
    private readonly enter: Enter,
    public requestHeaders: Pairs,
    /** Envoy's attributes, by their path joined with slashes. */
    readonly properties: Record<string, string | Buffer>,
  ) {}

  /** What the upstream has received of the body. */
  get forwarded(): Buffer {
    return Buffer.concat(this.sent);
  }

  sendHeaders(isLast = false): this {
    if (this.enter("proxy_on_request_headers", this.requestHeaders.length, Number(isLast)) === CONTINUE) this.resume();
    return this;
  }

  sendBody(chunk: Buffer | string, isLast = true): this {
    this.chunk = Buffer.from(chunk);
    const action = this.enter("proxy_on_request_body", this.chunk.length, Number(isLast));
    if (action !== DROP_CHUNK) this.held.push(this.chunk);
    if (action === CONTINUE) this.resume();
    return this;
  }

  sendTrailers(): this {
    if (this.enter("proxy_on_request_trailers", 1) === CONTINUE) this.resume();
    return this;
  }

  resume(): void {
    if (this.localReply) return;
    this.headersSent = true;
    this.sent.push(...this.held.splice(0));
  }

  receiveHeaders(headers: Pairs, isLast = false): this {
    this.responseHeaders = headers;
    this.enter("proxy_on_response_headers", headers.length, Number(isLast));
    return this;
  }

  receiveBody(chunk: Buffer | string, isLast = true): this {
    this.chunk = Buffer.from(chunk);
    this.enter("proxy_on_response_body", this.chunk.length, Number(isLast));
    return this;
  }

  receiveTrailers(): this {
    this.enter("proxy_on_response_trailers", 1);
    return this;
  }

  /** The stream ends, because its reply is complete or its client has left. */
  close(): this {
    for (const callback of ["proxy_on_log", "proxy_on_done", "proxy_on_delete"]) this.enter(callback);
    return this;
  }
}
