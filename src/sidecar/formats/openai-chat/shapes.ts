import { z } from "zod";
import { Fields } from "../fields.ts";

const usage = z.looseObject({ total_tokens: z.number().nullish() }).nullish();
const choice = { index: z.number().default(0), finish_reason: z.string().nullish(), logprobs: Fields.nullish() };

export const Completion = z.looseObject({
  choices: z.array(z.looseObject({ ...choice, message: Fields.default({}) })),
  usage,
});
export const Chunk = z.looseObject({
  choices: z.array(z.looseObject({ ...choice, delta: Fields.nullish() })).default([]),
  usage,
});

export type Completion = z.infer<typeof Completion>;
export type Choice = Completion["choices"][number];

/** The fields of a message that a stream sends in pieces, in the order that a model writes them. */
export const TEXT_FIELDS = ["reasoning_content", "reasoning", "content", "refusal"];

/** Set on a stored completion whose provider streams its usage unasked. No reply shows it. */
export const VOLUNTEERS_USAGE = "idem:volunteers_usage";
