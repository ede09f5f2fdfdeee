import type { IncomingMessage } from "node:http";
import { createInterface } from "node:readline";
import { KEY_PATTERN } from "../keys.ts";
import type { EmbeddingStore, Pruned } from "../stores/embedding-store.ts";
import { UserError } from "../user-error.ts";
import { selectorOf } from "./purge.ts";

export const PRUNE_ROUTE = "/embeddings/prune";
const MOST_LIVE_KEYS = 10_000_000;
const LINE_BYTES = 66;

/** The query holds `unused_for` in seconds, `dry_run`, `keep` and a purge's parameters. With `keep`, the body lists the live keys. */
export async function prune(store: EmbeddingStore, query: string, request: IncomingMessage): Promise<Pruned> {
  const parameters = new URLSearchParams(query);
  const [unusedFor, dryRun, keep] = ["unused_for", "dry_run", "keep"].map((name) => {
    const value = parameters.get(name);
    parameters.delete(name);
    return value;
  });
  if (unusedFor === null && keep === null) throw new UserError("Say what to prune: unused_for, keep or both.");
  if (unusedFor !== null && !/^[1-9]\d*$/.test(unusedFor ?? ""))
    throw new UserError("unused_for is a whole number of seconds above 0.");
  const pruning = {
    selector: selectorOf(parameters.toString()),
    unusedForMs: unusedFor === null ? undefined : Number(unusedFor) * 1000,
    live: keep === null ? undefined : await readLiveKeys(request),
    isDryRun: dryRun !== null,
  };
  if (!pruning.live) return store.prune(pruning);
  const planned = await store.prune({ ...pruning, isDryRun: true });
  if (planned.listed === 0 && planned.pruned > 0) {
    throw new UserError(
      `Nothing in the list is cached, so it would spare none of ${planned.examined} embeddings. Check the list; to delete them all, purge.`,
    );
  }
  return pruning.isDryRun ? planned : store.prune(pruning);
}

async function readLiveKeys(request: IncomingMessage): Promise<Set<string>> {
  if (!(Number(request.headers["content-length"] ?? Number.NaN) <= MOST_LIVE_KEYS * LINE_BYTES)) {
    throw new UserError(`The list needs a Content-Length, and holds at most ${MOST_LIVE_KEYS} keys.`);
  }
  const keys = new Set<string>();
  for await (const line of createInterface(request)) {
    const key = line.trim().toLowerCase();
    if (KEY_PATTERN.test(key)) keys.add(key);
    else if (key !== "") throw new UserError("Each line of the list is the SHA-256 of a text, in hex.");
  }
  if (keys.size === 0) throw new UserError("The list is empty, and would delete everything. To do that, purge.");
  return keys;
}
