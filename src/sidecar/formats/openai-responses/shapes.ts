import { z } from "zod";

const Part = z.looseObject({ type: z.string(), annotations: z.array(z.unknown()).nullish() });
const Item = z.looseObject({ type: z.string(), content: z.array(Part).nullish(), summary: z.array(Part).nullish() });

export const Response = z.looseObject({
  status: z.string(),
  output: z.array(Item),
  incomplete_details: z.looseObject({ reason: z.string().nullish() }).nullish(),
  usage: z.looseObject({ total_tokens: z.number().nullish() }).nullish(),
});

export type Part = z.infer<typeof Part>;
export type Item = z.infer<typeof Item>;
export type Response = z.infer<typeof Response>;
