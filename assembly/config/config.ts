import { Service } from "../formats/service";
import { Property } from "../host/properties";
import { quoted, quotedList } from "../json/quote";

/** One part of the caller's identity that `vary_by` names. */
export class Varied {
  constructor(
    readonly name: string,
    readonly property: Property,
  ) {}
}

/** The `embedding_cache` block. */
export class EmbeddingCache {
  enabled: bool = true;
  /** From an embedding's last use. */
  ttlMs: f64 = 2_592_000_000;
  modelVersion: string = "";
  normalizesWhitespace: bool = false;
  maxRequestBytes: i32 = 32 << 20;
}

/** A root context's settings, with their defaults. `docs/configuration.md` explains each. */
export class Config {
  cacheTtlMs: f64 = 300_000;
  /** The greatest age that renewals may reach. Zero turns renewal off. */
  renewUpToMs: f64 = 0;
  messageCountback: i32 = 1;
  threshold: f64 = 0.55;
  minConfidence: f64 = 0.9;
  semantic: bool = true;
  /** Records, and never serves. */
  shadow: bool = false;
  standaloneHistory: bool = false;
  ignoreAssistantPrompts: bool = false;
  ignoreToolPrompts: bool = false;
  ignoreSystemPrompts: bool = false;
  ignoreHeaders: string[] = [];
  ignoreFields: string[] = [];
  varyBy: Varied[] = [];
  namespace: string = "";
  allow: string[] = [];
  cacheControl: bool = true;
  /** Empty means that the path tells. */
  llmFormat: string = "";
  /** The endpoints of `question_fields`. */
  services: Service[] = [];
  stopOnFailure: bool = false;
  timeoutMs: i32 = 500;
  coalesceMs: i32 = 10_000;
  maxRequestBytes: i32 = 1 << 20;
  maxResponseBytes: i32 = 4 << 20;
  sidecarCluster: string = "idem";
  readonly embeddingCache: EmbeddingCache = new EmbeddingCache();

  /** No answer older than this is served. */
  get lifeMs(): f64 {
    return max(this.cacheTtlMs, this.renewUpToMs);
  }

  /** Part of every scope: an entry written under looser settings must not be served once they are tightened. */
  get scopeSettings(): string {
    return `${quoted(this.namespace)}${quotedList(this.ignoreHeaders)}${quotedList(this.ignoreFields)}`;
  }

  /** The ignored headers that carry a credential. */
  get ignoredCredentials(): string[] {
    return this.ignoreHeaders.filter((name: string): bool => CREDENTIAL_HEADERS.includes(name));
  }

  /** Whether the operator leaves anything out of the scope. Any header or field may be one that names a user. */
  get narrowsScope(): bool {
    return this.varyBy.length + this.ignoreHeaders.length + this.ignoreFields.length > 0 || this.ignoreSystemPrompts;
  }

  /** Whether callers that the upstream can tell apart may share a scope. */
  get sharesAcrossCallers(): bool {
    return (
      this.varyBy.length > 0 ||
      this.ignoredCredentials.length > 0 ||
      this.ignoreFields.some((name: string): bool => USER_FIELDS.includes(name.split(".")[0]))
    );
  }
}

const CREDENTIAL_HEADERS: string[] = [
  "authorization",
  "proxy-authorization",
  "api-key",
  "apikey",
  "x-api-key",
  "x-goog-api-key",
  "cookie",
];
const USER_FIELDS: string[] = ["user", "safety_identifier", "metadata", "labels"];
