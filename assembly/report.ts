import { Pair } from "./bytes/pairs";
import { EMBEDDINGS_HEADER } from "./embeddings";
import { count } from "./host/counters";
import { HeaderMap, removeHeader, setHeader } from "./host/http";
import { Property } from "./host/properties";
import { EMBEDDING_BYPASSES, EMBEDDING_MISSES, Reason, SIDECAR_BYPASSES } from "./reasons";
import { Answer, Hit, Worth } from "./sidecar/answer";
import { Tally } from "./tally";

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
const SHADOW: Property = new Property(["idem.shadow"]);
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
  isEmbeddings: bool = false;
  private tokensSaved: i64 = 0;
  /** In shadow mode, what would have become of the request: its kind of hit, or its reason. */
  private foreseen: string = "";

  constructor(private readonly tally: Tally) {}

  /** Counted at once, because the stream may have ended. */
  foresee(answer: Answer, fetchMs: f64): void {
    this.answer = answer;
    this.fetchMs = fetchMs;
    if (answer.foreseen === "") {
      this.foreseeNothing(answer.reason);
      this.tally.time("shadow_miss", fetchMs);
      return;
    }
    this.foreseen = answer.foreseen;
    this.tally.count(`shadow.${answer.foreseen}`);
    this.tallySaving("foreseen", answer.foreseen, answer.worth, fetchMs);
  }

  foreseeNothing(reason: string): void {
    this.foreseen = reason;
    this.tally.count(`shadow.${reason}`);
  }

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
    this.tokensSaved = hit.worth.tokens;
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

  /** `account` is the sidecar's: its outcome, the tokens saved and spent, and the money saved. Envoy's retry leaves none. */
  embedded(account: string): void {
    const parts = `${account},,,`.split(",");
    if (parts[0] === "hit") this.status = "Hit";
    else if (EMBEDDING_MISSES.includes(parts[0])) this.miss(parts[0]);
    else this.bypass(EMBEDDING_BYPASSES.includes(parts[0]) ? parts[0] : Reason.UNAVAILABLE);
    this.tokensSaved = <i64>parseInt(parts[1], 10);
    this.tally.count("tokens_spent", <i64>parseInt(parts[2], 10));
    this.tally.add("saved.tokens.embeddings", this.tokensSaved);
    this.tally.add("saved.nanos.embeddings", <i64>parseInt(parts[3], 10));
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
    const hit = this.hit;
    const answer = this.answer;
    const isHit = this.status === "Hit";
    const match = hit === null || hit.isExact ? "exact" : "semantic";
    const outcome = `${this.status.toLowerCase()}.${isHit ? match : this.reason}`;
    count(`requests.${outcome}`);
    count("tokens_saved", this.tokensSaved);
    // The sidecar's figures keep embeddings apart: a hit on a batch is no answered question.
    this.tally.add(`${this.isEmbeddings ? "embeddings" : "requests"}.${outcome}`);
    if (hit !== null) this.tallySaving("saved", match, hit.worth, this.fetchMs);
    if (this.reason !== Reason.SHADOW && this.fetchMs >= 0) this.tally.time(isHit ? "hit" : "miss", this.fetchMs);

    STATUS.write(this.status);
    if (isHit) MATCH.write(match);
    else REASON.write(this.reason);
    if (this.key !== "") KEY.write(this.key);
    if (this.foreseen !== "") SHADOW.write(this.foreseen);
    if (isHit || this.tokensSaved > 0) TOKENS_SAVED.write(this.tokensSaved.toString());
    writeNumber(FETCH_LATENCY, this.fetchMs);
    if (hit !== null) writeScores(hit.similarity, hit.confidence);
    else if (answer !== null) writeScores(answer.similarity, answer.confidence);
    if (answer !== null && answer.embeddingsModel !== "") {
      writeNumber(EMBEDDINGS_LATENCY, answer.embeddingsMs);
      EMBEDDINGS_PROVIDER.write(answer.embeddingsProvider);
      EMBEDDINGS_MODEL.write(answer.embeddingsModel);
    }
  }

  private tallySaving(kind: string, match: string, worth: Worth, fetchMs: f64): void {
    this.tally.add(`${kind}.tokens.${match}`, worth.tokens);
    if (worth.nanos < 0) this.tally.add(`${kind}.unpriced`);
    else this.tally.add(`${kind}.nanos.${match}`, worth.nanos);
    this.tally.add(`${kind}.micros`, <i64>((worth.upstreamMs - fetchMs) * 1000));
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
