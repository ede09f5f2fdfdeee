import { Pair } from "./bytes/pairs";
import { EMBEDDINGS_HEADER } from "./embeddings";
import { count } from "./host/counters";
import { HeaderMap, removeHeader, setHeader } from "./host/http";
import { Property } from "./host/properties";
import { EMBEDDING_BYPASSES, EMBEDDING_MISSES, Reason, SIDECAR_BYPASSES } from "./reasons";
import { Answer, Hit } from "./sidecar/answer";

const STATUS: Property = new Property(["idem.status"]);
const REASON: Property = new Property(["idem.reason"]);
const MATCH: Property = new Property(["idem.match"]);
const SIMILARITY: Property = new Property(["idem.similarity"]);
const CONFIDENCE: Property = new Property(["idem.confidence"]);
const KEY: Property = new Property(["idem.key"]);
const FETCH_LATENCY: Property = new Property(["idem.fetch_latency"]);
const EMBEDDINGS_LATENCY: Property = new Property(["idem.embeddings_latency"]);
const EMBEDDINGS_PROVIDER: Property = new Property(["idem.embeddings_provider"]);
const EMBEDDINGS_MODEL: Property = new Property(["idem.embeddings_model"]);
const TOKENS_SAVED: Property = new Property(["idem.tokens_saved"]);

/** From the upstream, these would pass for Idem's own, or name documents that clients must not see. */
const UPSTREAM_HEADERS_TO_DROP: string[] = [
  "x-cache-tags",
  "x-cache-key",
  "x-cache-ttl",
  "x-cache-match",
  "x-cache-similarity",
  EMBEDDINGS_HEADER,
];

/** What became of one request, for its reply's headers, the access log and the counters. */
export class Report {
  /** Empty until there is a verdict. */
  private status: string = "";
  private reason: string = "";
  private hit: Hit | null = null;
  /** The sidecar's first answer, or the one that was a hit. */
  answer: Answer | null = null;
  fetchMs: f64 = NaN;
  private tokensSaved: i64 = 0;

  bypass(reason: string): void {
    this.status = "Bypass";
    this.reason = reason;
  }

  miss(reason: string): void {
    this.status = SIDECAR_BYPASSES.includes(reason) ? "Bypass" : reason === Reason.NO_CACHE ? "Refresh" : "Miss";
    this.reason = reason;
  }

  /** Returns the hit's headers. */
  served(hit: Hit, now: f64): string[] {
    this.status = "Hit";
    this.hit = hit;
    this.tokensSaved = hit.tokens;
    const ttl = <i64>ceil(hit.ttlMsAt(now) / 1000);
    const age = <i64>(hit.ageMsAt(now) / 1000);
    return [
      "content-type",
      hit.contentType,
      "x-cache-status",
      "Hit",
      "x-cache-match",
      hit.isExact ? "exact" : "semantic",
      "x-cache-similarity",
      decimal(hit.similarity),
      "x-cache-key",
      hit.key,
      "x-cache-ttl",
      ttl.toString(),
      "age",
      age.toString(),
    ];
  }

  /** `account` is the sidecar's: its outcome, the tokens saved and those spent. Envoy's retry leaves none. */
  embedded(account: string): void {
    const parts = `${account},,`.split(",");
    if (parts[0] === "hit") this.status = "Hit";
    else if (EMBEDDING_MISSES.includes(parts[0])) this.miss(parts[0]);
    else this.bypass(EMBEDDING_BYPASSES.includes(parts[0]) ? parts[0] : Reason.UNAVAILABLE);
    this.tokensSaved = <i64>parseInt(parts[1], 10);
    count("tokens_spent", <i64>parseInt(parts[2], 10));
  }

  /** Marks a reply that the filter did not write. */
  writeHeaders(upstreamHeaders: Pair[]): void {
    for (let i = 0; i < upstreamHeaders.length; i++) {
      if (upstreamHeaders[i].name.isOneOf(UPSTREAM_HEADERS_TO_DROP))
        removeHeader(HeaderMap.Response, upstreamHeaders[i].name);
    }
    setHeader(HeaderMap.Response, "x-cache-status", this.status);
    if (this.status === "Hit") setHeader(HeaderMap.Response, "x-cache-match", "exact");
    else setHeader(HeaderMap.Response, "x-cache-reason", this.reason);
    if (this.key !== "") setHeader(HeaderMap.Response, "x-cache-key", this.key);
  }

  /** Sets the filter state and counts the request. Once, when the stream has ended. */
  publish(): void {
    if (this.status === "") return;
    STATUS.write(this.status);
    if (this.key !== "") KEY.write(this.key);
    writeNumber(FETCH_LATENCY, this.fetchMs);
    const hit = this.hit;
    const answer = this.answer;
    if (this.status === "Hit" || this.tokensSaved > 0) TOKENS_SAVED.write(this.tokensSaved.toString());
    count("tokens_saved", this.tokensSaved);
    if (this.status === "Hit") {
      const isExact = hit === null || hit.isExact;
      MATCH.write(isExact ? "exact" : "semantic");
      if (hit !== null) writeScores(hit.similarity, hit.confidence);
      count(isExact ? "requests.hit.exact" : "requests.hit.semantic");
    } else {
      REASON.write(this.reason);
      if (answer !== null) writeScores(answer.similarity, answer.confidence);
      count(`requests.${this.status.toLowerCase()}.${this.reason}`);
    }
    if (answer !== null && answer.embeddingsModel !== "") {
      writeNumber(EMBEDDINGS_LATENCY, answer.embeddingsMs);
      EMBEDDINGS_PROVIDER.write(answer.embeddingsProvider);
      EMBEDDINGS_MODEL.write(answer.embeddingsModel);
    }
  }

  private get key(): string {
    const hit = this.hit;
    const answer = this.answer;
    return hit !== null ? hit.key : answer !== null ? answer.key : "";
  }
}

function writeScores(similarity: f64, confidence: f64): void {
  writeNumber(SIMILARITY, similarity);
  writeNumber(CONFIDENCE, confidence);
}

function writeNumber(property: Property, value: f64): void {
  if (isFinite(value)) property.write(decimal(value));
}

function decimal(value: f64): string {
  return (nearest(value * 1e4) / 1e4).toString();
}
