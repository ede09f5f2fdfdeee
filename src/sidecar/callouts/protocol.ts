import { z } from "zod";
import { FORMATS, type FormatName } from "../formats/formats.ts";
import { KEY_PATTERN } from "../keys.ts";

// What the filter sends. assembly/sidecar/lookup.ts and assembly/capture.ts write it.

const hash = z.string().regex(KEY_PATTERN);
const duration = z.int().min(0);

export const Labels = z.object({
  model: z.string(),
  namespaces: z.array(z.string()),
  tags: z.array(z.string()),
  vary: z.array(z.tuple([z.string(), z.string()])),
});

export const Lookup = z.object({
  format: z.enum(Object.keys(FORMATS) as FormatName[]),
  scope: hash,
  /** Each part of the scope: its kind, its name if it has one, and a short digest. */
  parts: z.array(z.tuple([z.string(), z.string(), z.number()])),
  /** With `history: standalone`: the scope that the last message would have had as a first turn. */
  firstTurnScope: hash.optional(),
  /** `setsTask`: the text holds an instruction such as "translate the following". */
  question: z.array(z.object({ role: z.enum(["user", "assistant"]), text: z.string(), setsTask: z.boolean() })),
  /** The conversation makes the wording matter. */
  verbatim: z.boolean(),
  /** The user's last turns before the last message, latest first. */
  earlier: z.array(z.string()),
  labels: Labels,
  delivery: z.object({ streamed: z.boolean(), wants: z.array(z.string()), echoes: z.record(z.string(), z.unknown()) }),
  policy: z.object({
    mode: z.enum(["semantic", "exact"]),
    /** Whether this caller accepts a semantic hit. */
    semantic: z.boolean(),
    threshold: z.number(),
    minConfidence: z.number(),
    allow: z.array(z.string()),
    maxAgeMs: duration,
    lifeMs: duration,
    /** The TTL that a hit renews, or 0. */
    renewMs: duration,
    refresh: z.boolean(),
    writes: z.boolean(),
    coalesces: z.boolean(),
    /** The filter will not serve the answer. */
    shadow: z.boolean(),
    mayWait: z.boolean(),
    timeoutMs: duration,
  }),
  /** Set while the request waits for an identical one: that one's token. */
  behind: z.string().optional(),
});

/** The first line of a store callout. The ticket follows, then the upstream's bytes. */
export const StoreHead = z.object({
  ticketBytes: z.int().min(1),
  upstreamMs: z.number(),
  ttlMs: z.int().min(1),
  lifeMs: z.int().min(1),
  maxBytes: z.int().min(1),
  tags: z.array(z.string()),
  contentEncoding: z.string(),
});

/** A key, a dot and a token. */
const lease = z
  .string()
  .transform((text) => text.split("."))
  .pipe(z.tuple([hash, z.string()]));

export const Release = z.object({ lease, reason: z.string() });
export const Heartbeat = z.object({
  leases: z.array(lease),
  /** What the worker has counted since its last good heartbeat. */
  tally: z.record(z.string().regex(/^[a-z][\w.]*$/), z.number()),
});

export type Lookup = z.infer<typeof Lookup>;
export type Policy = Lookup["policy"];
export type Segment = Lookup["question"][number];
export type StoreHead = z.infer<typeof StoreHead>;

/** An answer to the filter: a line of JSON, then the payload. */
export interface Frame {
  readonly head: object;
  readonly payload?: Buffer;
}

export function encodeFrame({ head, payload = Buffer.alloc(0) }: Frame): Buffer {
  return Buffer.concat([Buffer.from(`${JSON.stringify({ ...head, payloadBytes: payload.length })}\n`), payload]);
}
