import { z } from "zod";

// Loose objects: what Idem does not know of is kept, and replayed.

const fields = z.record(z.string(), z.unknown());
const usage = z.looseObject({ total_tokens: z.number().nullish() }).nullish();
const choice = { index: z.number().default(0), finish_reason: z.string().nullish(), logprobs: fields.nullish() };

export const Completion = z.looseObject({
  choices: z.array(z.looseObject({ ...choice, message: fields.default({}) })),
  usage,
});
export const Chunk = z.looseObject({
  choices: z.array(z.looseObject({ ...choice, delta: fields.nullish() })).default([]),
  usage,
});

export type Completion = z.infer<typeof Completion>;
export type Choice = Completion["choices"][number];
export type Chunk = z.infer<typeof Chunk>;
export type Fields = Record<string, unknown>;

/** The fields of a message that a stream sends in pieces, in the order that a model writes them. */
export const TEXT_FIELDS = ["reasoning_content", "reasoning", "content", "refusal"];

export function isBlank(value: unknown): boolean {
  return value === undefined || value === null || value === "" || (Array.isArray(value) && value.length === 0);
}
