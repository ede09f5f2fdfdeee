import { createHash, timingSafeEqual } from "node:crypto";
import { z } from "zod";
import { Labels } from "../callouts/protocol.ts";
import { parseJson } from "../formats/fields.ts";

/** On the request, the filter's order. On the reply, what became of it. assembly/embeddings.ts has the other side. */
export const EMBEDDINGS_HEADER = "x-idem-embeddings";

const Order = z.object({
  scope: z.string(),
  labels: Labels,
  ignoredFields: z.array(z.string()),
  normalizes: z.boolean(),
  /** How long an embedding lasts from its last use. */
  ttlMs: z.int(),
  /** The greatest age that this request's own embeddings may reach. Zero means that nothing is written. */
  lifeMs: z.int(),
  maxAgeMs: z.int(),
  refresh: z.boolean(),
  /** Callers that the upstream can tell apart share this scope. */
  isShared: z.boolean(),
  maxBytes: z.int(),
  timeoutMs: z.int(),
});
export type Order = z.infer<typeof Order>;

/** Undefined unless a filter that knows `token` wrote `header`. */
export function readOrder(header: unknown, token: string | undefined): Order | undefined {
  const [hex = "", signature = ""] = String(header).split(".");
  const expected = createHash("blake2b512")
    .update(`${token ?? ""}.${hex}`)
    .digest();
  const given = Buffer.from(signature, "hex");
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) return undefined;
  return Order.safeParse(parseJson(Buffer.from(hex, "hex").toString())).data;
}
