import { z } from "zod";
import { Prices } from "./figures/prices.ts";

export const ReviewSettings = z.strictObject({
  max_samples: z.int().min(0).max(100_000).default(1000),
  ttl: z.int().min(1).default(604_800),
});

export const JudgeSettings = z.strictObject({
  /** The base URL of an OpenAI-compatible API. */
  url: z.url({ protocol: /^https?$/ }),
  model: z.string().min(1),
  api_key: z.string().min(1).optional(),
  requests_per_minute: z.number().positive().max(6000).default(10),
  max_tokens_per_day: z.int().min(1).default(500_000),
  max_cost_per_day: z.number().positive().optional(),
});

export type ReviewSettings = z.infer<typeof ReviewSettings>;
export type JudgeSettings = z.infer<typeof JudgeSettings>;

/** What the sidecar reads of the configuration, its stores apart. */
export interface Settings {
  readonly prices: Prices;
  readonly review: ReviewSettings;
  readonly judge?: JudgeSettings;
  /** The filter's JSON, for explaining a pair and for advice. Lookups bring their own policy. */
  readonly filter: Readonly<Record<string, unknown>>;
}

export const NO_PRICES: Prices = Prices.parse({});
