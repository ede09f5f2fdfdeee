import { SHARD_LENGTH } from "../../keys.ts";

// The names of Idem's Redis keys. `docs/storage.md` describes what each holds.

/** The number is the version of the stored format. Another format gets another prefix and a migration. */
const PREFIX = "idem:1:";

export const PURGE_LOG = `${PREFIX}{purges}:log`;
export const SWEEP_LOCK = `${PREFIX}{purges}:lock`;
export const DUE_INDEXES = `${PREFIX}due`;
export const EMBEDDING_PATTERN = `${PREFIX}*:b:*`;
export const ENTRY_PATTERN = `${PREFIX}*:e:*`;
/** Entries, embeddings, review samples and verdicts' questions: all that a purge covers. */
export const PURGEABLE_PATTERN = `${PREFIX}*:[ebrt]:*`;
export const FIGURES = `${PREFIX}{figures}`;
/** The start of every name of the review sample and the verdicts. */
export const REVIEW = `${PREFIX}{review}:`;
export const VERDICTS = `${REVIEW}verdicts`;

export const sampleKey = (id: string): string => `${REVIEW}r:${id}`;
export const questionsKey = (id: string): string => `${REVIEW}t:${id}`;
export const lastSeenKey = (question: string): string => `${PREFIX}seen:${question}`;

/** All that one scope owns shares a hash tag, so that a script can change it at once on a cluster too. */
function inShard(kind: string, key: string): string {
  return `${PREFIX}{${key.slice(0, SHARD_LENGTH)}}:${kind}:${key}`;
}

export const entryKey = (key: string): string => inShard("e", key);
export const leaseKey = (key: string): string => inShard("l", key);
export const vectorsKey = (index: string): string => inShard("v", index);

/** Sixteen hash tags spread a pipeline's embeddings over a cluster, and still let a script read many. */
export const embeddingKey = (space: string, key: string): string => `${PREFIX}{${key.charAt(0)}}:b:${space}:${key}`;
export const isEntryKey = (redisKey: string): boolean => redisKey.includes("}:e:");

export function keyOf(redisKey: string): string {
  return redisKey.slice(redisKey.lastIndexOf(":") + 1);
}
