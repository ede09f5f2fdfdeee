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

/**
 * The copy of a reply, taken as it streams past. It grows as the store callout's body: a line of
 * JSON, the ticket, then the upstream's bytes. Each method returns "" or why it cannot be stored.
 */
export class Capture {
  private readonly out: Writer = new Writer(0);
  private replyBytes: i32 = 0;

  constructor(
    private readonly config: Config,
    private readonly budget: Budget,
  ) {}

  get callout(): Bytes {
    return this.out.view();
  }

  begin(headers: Pair[], ticket: Bytes, entryLifeMs: f64): string {
    const config = this.config;
    if (headerOrEmpty(headers, ":status") !== "200") return Reason.UPSTREAM_ERROR;
    // `no-cache` is not read here: providers put it on every stream.
    const control = new CacheControl(headerOrEmpty(headers, "cache-control"), config.cacheControl);
    const lifeMs = min(entryLifeMs, control.maxAgeMs);
    if (control.noStore || lifeMs <= 0) return Reason.NO_STORE;
    if (control.isPrivate && config.sharesAcrossCallers) return Reason.PRIVATE;
    this.out.text(
      `{"ticketBytes":${ticket.length},"ttlMs":${<i64>min(lifeMs, config.cacheTtlMs)},"lifeMs":${<i64>lifeMs}`,
    );
    this.out.text(`,"maxBytes":${config.maxResponseBytes},"tags":${quotedList(readTags(headers))}`);
    this.out.text(`,"contentEncoding":${quoted(headerOrEmpty(headers, "content-encoding"))}}\n`).bytes(ticket);
    return "";
  }

  add(chunkSize: i32): string {
    if (this.replyBytes + chunkSize > this.config.maxResponseBytes) return Reason.TOO_LARGE;
    if (!this.budget.take(chunkSize)) return Reason.OVERLOADED;
    this.replyBytes += chunkSize;
    this.out.bytes(readBuffer(Buffer.ResponseBody, chunkSize));
    return "";
  }

  close(): void {
    this.budget.give(this.replyBytes);
  }
}
