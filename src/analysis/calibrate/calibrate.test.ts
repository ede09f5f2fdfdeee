import { expect, test } from "vitest";
import { calibrate } from "./calibrate.ts";

const NOW = { threshold: 0.65, minConfidence: 0.9 };
const pairs = (count, isRight, confidence, similarity = 0.8) => Array(count).fill({ isRight, confidence, similarity });

test("299 hits without an error prove 1%, and 298 need one more", () => {
  expect(calibrate(pairs(299, true, 0.96), NOW, 0.01).chosen).toMatchObject({
    threshold: 0.65,
    minConfidence: 0.95,
    hitRate: 1,
  });
  expect(calibrate(pairs(298, true, 0.96), NOW, 0.01).needs).toMatchObject({ hits: 1, labels: 1 });
});

test("labels that no setting serves do not count toward the proof, but do toward what it takes", () => {
  expect(calibrate([...pairs(100, true, 0.96), ...pairs(100, false, undefined)], NOW, 0.01).needs).toMatchObject({
    hits: 199,
    labels: 398,
  });
});

test("it tightens past the wrong hits, loosens where that is safe, and raises the threshold where only that helps", () => {
  const sure = pairs(400, true, 0.996);
  expect(calibrate([...sure, ...pairs(50, true, 0.94), ...pairs(9, false, 0.94)], NOW, 0.01).chosen).toMatchObject({
    minConfidence: 0.995,
    wrong: 0,
  });
  expect(calibrate([...sure, ...pairs(50, true, 0.75), ...pairs(9, false, 0.55)], NOW, 0.01).chosen).toMatchObject({
    minConfidence: 0.7,
    hitRate: 1,
  });
  expect(calibrate([...pairs(400, true, 0.985), ...pairs(9, false, 0.985, 0.72)], NOW, 0.01).chosen).toMatchObject({
    threshold: 0.75,
    wrong: 0,
  });
});

test("no number of labels proves a rate that is over the budget", () => {
  const { chosen, needs } = calibrate([...pairs(900, true, 0.96), ...pairs(100, false, 0.96)], NOW, 0.01);
  expect([chosen, needs]).toEqual([undefined, undefined]);
});

test("where every setting is just over the budget, one is proved about one time in twenty at most", () => {
  let state = 7;
  const random = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const draw = () => ({
    isRight: random() > 0.101,
    similarity: 0.65 + 0.35 * random(),
    confidence: 1 - 10 ** (-0.3 - 3.2 * random()),
  });
  const proofs = Array.from(
    { length: 100 },
    () => calibrate(Array.from({ length: 200 }, draw), NOW, 0.1).chosen,
  ).filter(Boolean);
  expect(proofs.length).toBeLessThanOrEqual(5);
});
