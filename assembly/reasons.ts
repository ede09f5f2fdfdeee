/** Why a request was not a hit, or a reply was not stored. Headers, logs and counters share these words. */
export namespace Reason {
  // Bypass: the cache was not asked, or could not answer.
  export const UNSUPPORTED_PATH: string = "unsupported_path";
  export const MALFORMED: string = "malformed";
  export const TOO_LARGE: string = "too_large";
  export const NO_IDENTITY: string = "no_identity";
  export const STATEFUL: string = "stateful";
  export const REMOTE_INPUT: string = "remote_input";
  export const TOOL_RESULTS: string = "tool_results";
  export const UPSTREAM_FIRST: string = "upstream_first";
  export const OVERLOADED: string = "overloaded";
  export const UNAVAILABLE: string = "unavailable";
  export const TIMEOUT: string = "timeout";
  export const SHADOW: string = "shadow";
  // Miss: there was no answer to serve.
  export const NO_MATCH: string = "no_match";
  export const TOO_OLD: string = "too_old";
  // Refresh.
  export const NO_CACHE: string = "no_cache";
  // A reply that the filter does not hand over.
  export const UPSTREAM_ERROR: string = "upstream_error";
  export const NO_STORE: string = "no_store";
  export const PRIVATE: string = "private";
  export const UNFINISHED: string = "unfinished";
}

/** Admission refused the question, so the request counts as a Bypass. */
export const SIDECAR_BYPASSES: string[] = ["actions", "personal", "timely", "pii"];
export const SIDECAR_MISSES: string[] = [
  Reason.NO_MATCH,
  Reason.TOO_OLD,
  Reason.NO_CACHE,
  "wording_task",
  "unreadable",
  "unreplayable",
  "shed",
  Reason.SHADOW,
];
/** What the sidecar says of an embeddings request that was no hit. */
export const EMBEDDING_MISSES: string[] = [Reason.NO_MATCH, Reason.NO_CACHE, "partial", "unreplayable"];
export const EMBEDDING_BYPASSES: string[] = [Reason.MALFORMED, Reason.TOO_LARGE, Reason.OVERLOADED, Reason.UNAVAILABLE];
/** What became of a reply that the sidecar was handed. */
export const SIDECAR_STORE_OUTCOMES: string[] = [
  "stored",
  Reason.UPSTREAM_ERROR,
  Reason.UNFINISHED,
  Reason.MALFORMED,
  Reason.TOO_LARGE,
  Reason.TOOL_RESULTS,
  "cut_off",
  "tool_calls",
  "refused",
  "empty",
  "pii",
  "unreplayable",
  "actions",
  "personal",
  "timely",
  "shed",
  "purged",
  "superseded",
  "compared",
];
