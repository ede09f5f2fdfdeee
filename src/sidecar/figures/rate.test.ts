import { expect, test } from "vitest";
import { rateOf } from "./rate.ts";

test.each([
  [0, 10, 0, 0.3085],
  [5, 10, 0.1871, 0.8129],
  [10, 10, 0.6915, 1],
  [1, 100, 0.00025, 0.0545],
])("%i of %i lies between %f and %f", (count, of, low, high) => {
  expect(rateOf(count, of)).toMatchObject({ low: expect.closeTo(low, 4), high: expect.closeTo(high, 4) });
});
