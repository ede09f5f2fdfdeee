import { Budget } from "./budget";
import { Bytes } from "./bytes/bytes";
import { headerOrEmpty, Pair } from "./bytes/pairs";
import { Writer } from "./bytes/writer";
import { Config } from "./config/config";
import { Buffer, readBuffer } from "./host/system";
import { quoted, quotedList } from "./json/quote";
import { Reason } from "./reasons";
import { CacheControl } from "./request/cache-control";
import { readTags } from "./request/labels";

/** The copy of a reply, taken as it streams past. `begin` and `add` return "" or why it cannot be stored. */
export class Capture {
  private readonly out: Writer = new Writer(0);
  private terms: string = "";

  constructor(
    private readonly config: Config,
    private readonly budget: Budget,
  ) {}

  /** The store callout's body: a line of JSON, the ticket, then the upstream's bytes. */
  callout(ticket: Bytes, upstreamMs: f64): Bytes {
    const head = `{"ticketBytes":${ticket.length},"upstreamMs":${<i64>upstreamMs},${this.terms}}\n`;
    return new Writer(head.length * 3 + ticket.length + this.out.length)
      .text(head)
      .bytes(ticket)
      .bytes(this.out.view())
      .view();
  }

  begin(headers: Pair[], entryLifeMs: f64): string {
    const config = this.config;
    if (headerOrEmpty(headers, ":status") !== "200") return Reason.UPSTREAM_ERROR;
    // `no-cache` is not read here: providers put it on every stream.
    const control = new CacheControl(headerOrEmpty(headers, "cache-control"), config.cacheControl);
    const lifeMs = min(entryLifeMs, control.maxAgeMs);
    if (control.noStore || lifeMs <= 0) return Reason.NO_STORE;
    if (control.isPrivate && config.sharesAcrossCallers) return Reason.PRIVATE;
    this.terms = `"ttlMs":${<i64>min(lifeMs, config.cacheTtlMs)},"lifeMs":${<i64>lifeMs},"maxBytes":${config.maxResponseBytes}`;
    this.terms += `,"tags":${quotedList(readTags(headers))},"contentEncoding":${quoted(headerOrEmpty(headers, "content-encoding"))}`;
    return "";
  }

  add(chunkSize: i32): string {
    if (this.out.length + chunkSize > this.config.maxResponseBytes) return Reason.TOO_LARGE;
    if (!this.budget.take(chunkSize)) return Reason.OVERLOADED;
    this.out.bytes(readBuffer(Buffer.ResponseBody, chunkSize));
    return "";
  }

  close(): void {
    this.budget.give(this.out.length);
  }
}
