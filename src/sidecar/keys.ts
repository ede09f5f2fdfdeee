import { createHash } from "node:crypto";

/** A key's first characters are its scope's, so that a sharded store keeps a scope on one node. */
export const SHARD_LENGTH = 16;
export const KEY_PATTERN = /^[0-9a-f]{64}$/;

/** JSON keeps the parts apart, and escapes lone surrogates that UTF-8 would merge. */
export function digest(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex");
}

/** The name of an entry or a vector index within `scope`. */
export function keyIn(scope: string, ...parts: unknown[]): string {
  return scope.slice(0, SHARD_LENGTH) + digest(scope, ...parts).slice(SHARD_LENGTH);
}
