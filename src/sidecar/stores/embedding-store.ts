import type { Vector } from "../embeddings/vectors.ts";
import type { Fields } from "../formats/fields.ts";
import type { Labels, Position, Selector } from "./purges.ts";

export interface Embedding {
  readonly vector: Vector;
  /** The rest of the reply that it came in, with its costs at zero. */
  readonly envelope: Fields;
  /** Its share of the tokens that its batch cost. */
  readonly tokens: number;
}

export interface Recalled {
  readonly embeddings: Map<string, Embedding>;
  /** The place in the purge log that this read saw. */
  readonly position: Position;
}

export interface Terms {
  /** How long an embedding lasts from its last use. */
  readonly ttlMs: number;
  /** The greatest age that a new one may reach. */
  readonly lifeMs: number;
  /** No older one is recalled. */
  readonly maxAgeMs: number;
  /** A call fails once the store has been silent for this long. */
  readonly timeoutMs: number;
}

/** An embedding is pruned if it meets everything that is given. */
export interface Pruning {
  readonly selector: Selector;
  readonly unusedForMs?: number;
  /** It is absent from these keys. */
  readonly live?: ReadonlySet<string>;
  readonly isDryRun: boolean;
}

export interface Pruned {
  /** How many the selector covers. */
  readonly examined: number;
  /** How many of those are in the live list. */
  readonly listed: number;
  readonly pruned: number;
}

/** Where cached embeddings live. `space` names all that a vector depends on but its input, and a key names that. */
export interface EmbeddingStore {
  /** Nothing purged or expired. Each one found counts as used. */
  recall(space: string, keys: readonly string[], terms: Terms): Promise<Recalled>;
  /** The last writer of a key wins, and none fails for another. */
  keep(
    space: string,
    embeddings: ReadonlyMap<string, Embedding>,
    origin: { labels: Labels; position: Position },
    terms: Terms,
  ): Promise<void>;
  prune(pruning: Pruning): Promise<Pruned>;
}
