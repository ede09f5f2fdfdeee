import { Bytes, NO_BYTES } from "../bytes/bytes";
import { scan } from "../json/scanner";
import { Kind, Value } from "../json/value";
import { Reason, SIDECAR_BYPASSES, SIDECAR_MISSES } from "../reasons";

// The sidecar answers with a line of JSON and then a payload. Nothing in it is trusted: whatever
// listens on that cluster must not be able to trap the filter or break a header.

/** A lookup's result may be used for this long after its callout was sent. A purge waits it out. */
export const FRESH_FOR_MS: f64 = 1000;

export class Frame {
  constructor(
    /** Valid until the next scan. */
    readonly head: Value,
    readonly payload: Bytes,
  ) {}
}

export function readFrame(body: Bytes): Frame | null {
  const newline = body.indexOf(0x0a);
  if (newline < 0) return null;
  const head = scan(body.slice(0, newline));
  if (head === null || head.get("payloadBytes").number !== <f64>(body.length - newline - 1)) return null;
  return new Frame(head, body.slice(newline + 1, body.length));
}

/** What the upstream's reply cost, and so what serving it again saves. */
export class Worth {
  tokens: i64 = 0;
  /** In billionths of the currency of `prices`. Negative if its model has no price. */
  nanos: i64 = 0;
  upstreamMs: f64 = 0;
}

/** A rendered reply. Its times count from when the callout was sent, which can only overstate its age. */
export class Hit {
  isExact: bool = false;
  similarity: f64 = 0;
  confidence: f64 = 0;
  key: string = "";
  contentType: string = "";
  worth: Worth = new Worth();
  body: Bytes = NO_BYTES;
  /** Where the reply's id stands in `body`, each time `idLength` bytes. */
  idOffsets: i32[] = [];
  idLength: i32 = 0;
  sentAt: f64 = 0;
  ageMs: f64 = 0;
  ttlMs: f64 = 0;

  ageMsAt(now: f64): f64 {
    return this.ageMs + (now - this.sentAt);
  }

  ttlMsAt(now: f64): f64 {
    return this.ttlMs - (now - this.sentAt);
  }

  isFreshAt(now: f64): bool {
    return now - this.sentAt < FRESH_FOR_MS;
  }
}

export class Answer {
  hit: Hit | null = null;
  reason: string = "";
  key: string = "";
  /** Opaque. It comes back with the upstream's reply, and is empty if nothing may be stored. */
  ticket: Bytes = NO_BYTES;
  /** Set if this request leads: identical ones wait until it is stored or released. */
  lease: string = "";
  /** Set if an identical request is in flight: that one's lease. */
  behind: string = "";
  /** In shadow mode, "exact" or "semantic" if it would have been a hit. */
  foreseen: string = "";
  worth: Worth = new Worth();
  /** The scores of the hit or, on a miss, of the best candidate. NaN if there was none. */
  similarity: f64 = NaN;
  confidence: f64 = NaN;
  embeddingsMs: f64 = NaN;
  embeddingsProvider: string = "";
  embeddingsModel: string = "";
}

/** Null if `frame` is not a lookup's answer. */
export function readAnswer(frame: Frame | null, sentAt: f64): Answer | null {
  if (frame === null) return null;
  const head = frame.head;
  const answer = new Answer();
  answer.key = printable(head.get("key"));
  answer.similarity = head.get("similarity").number;
  answer.confidence = head.get("confidence").number;
  const embeddings = head.get("embeddings");
  answer.embeddingsMs = embeddings.get("ms").number;
  answer.embeddingsProvider = printable(embeddings.get("provider"));
  answer.embeddingsModel = printable(embeddings.get("model"));
  const worth = head.get("worth");
  answer.worth.tokens = <i64>worth.get("tokens").number;
  answer.worth.nanos = <i64>worth.get("nanos").number;
  answer.worth.upstreamMs = <f64>(<i32>worth.get("upstreamMs").number);
  if (head.get("hit").kind === Kind.Object) {
    answer.hit = readHit(head.get("hit"), frame.payload, answer, sentAt);
    return answer.hit === null ? null : answer;
  }
  const reason = head.get("reason").text;
  if (!reason.isOneOf(SIDECAR_MISSES) && !reason.isOneOf(SIDECAR_BYPASSES)) return null;
  answer.reason = reason.toString();
  if (reason.is(Reason.SHADOW)) answer.foreseen = head.get("match").is("exact") ? "exact" : "semantic";
  answer.ticket = frame.payload;
  answer.lease = printable(head.get("lease"));
  answer.behind = printable(head.get("behind"));
  return answer;
}

function readHit(head: Value, body: Bytes, answer: Answer, sentAt: f64): Hit | null {
  const hit = new Hit();
  hit.isExact = head.get("match").is("exact");
  hit.similarity = answer.similarity;
  hit.confidence = answer.confidence;
  hit.key = answer.key;
  hit.contentType = printable(head.get("contentType"));
  hit.worth = answer.worth;
  hit.body = body;
  hit.sentAt = sentAt;
  hit.ageMs = head.get("ageMs").number;
  hit.ttlMs = head.get("ttlMs").number;
  hit.idLength = <i32>head.get("idLength").number;
  const offsets = head.get("idOffsets");
  if (offsets.kind !== Kind.Array || <u32>hit.idLength > 256) return null;
  for (let item = offsets.first; offsets.holds(item); item = item.next) {
    const offset = item.number;
    if (!(offset >= 0 && offset + hit.idLength <= body.length)) return null;
    hit.idOffsets.push(<i32>offset);
  }
  return hit.key !== "" && hit.contentType !== "" && body.length > 0 && hit.ageMs >= 0 && hit.similarity <= 1
    ? hit
    : null;
}

/** The string, if it is safe in a header. Otherwise "". */
function printable(value: Value): string {
  const text = value.text;
  for (let i = 0; i < text.length; i++) if (text.at(i) < 0x20 || text.at(i) > 0x7e) return "";
  return text.length <= 256 ? text.toString() : "";
}
