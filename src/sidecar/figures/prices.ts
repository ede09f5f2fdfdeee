import { z } from "zod";
import type { Tokens } from "../formats/format.ts";

const amount = z.number().min(0);
/** For a million tokens. */
const Price = z.strictObject({ input: amount, output: amount.default(0) });

/** The `prices` block. Idem knows no provider's prices. */
export const Prices = z.strictObject({
  currency: z
    .string()
    .regex(/^[A-Z]{3}$/, "must be a code such as USD or EUR")
    .default("USD"),
  /** By the name in the request. */
  models: z.record(z.string(), Price).default({}),
  default: Price.optional(),
  embedder_per_1000: amount.default(0),
  fixed_per_month: amount.default(0),
});
export type Prices = z.infer<typeof Prices>;

/** Sums of money are kept in billionths, as whole numbers. */
export const NANOS = 1e9;

/** Undefined if `model` has no price. */
export function nanosOf(prices: Prices, model: string, { input, output }: Tokens): number | undefined {
  const price = (Object.hasOwn(prices.models, model) ? prices.models[model] : undefined) ?? prices.default;
  return price && Math.round(((input * price.input + output * price.output) * NANOS) / 1e6);
}
