import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Queue } from "../../sidecar/admin/review.ts";
import { ABOUT_A_PRODUCT, PRODUCTS, TOPICS, UNCACHEABLE } from "./questions.ts";

/** The prices are examples. */
export const DEMO_SETTINGS = { cache_ttl: 90, prices: { default: { input: 2.5, output: 10 }, fixed_per_month: 60 } };

export interface Reviewer {
  list(): Promise<Queue["samples"]>;
  mark(id: string, verdict: "right" | "wrong"): Promise<unknown>;
}

const TAIL = PRODUCTS.flatMap((product) =>
  ABOUT_A_PRODUCT.map((wordings) => wordings.map((text) => text.replace("#", product))),
);
const REVIEW_EVERY_MS = 5000;

/** Returns how many requests it sent. It knows which of its questions are alike, and labels half of the sample by that. */
export async function sendDemoTraffic(gateway: string, seconds: number, reviewer: Reviewer): Promise<number> {
  const start = performance.now();
  const sending: Promise<unknown>[] = [];
  const reviewing = setInterval(() => sending.push(review(reviewer)), REVIEW_EVERY_MS);
  let sent = 0;
  for (let elapsed = 0; elapsed < seconds * 1000; elapsed = performance.now() - start, sent++) {
    sending.push(ask(gateway));
    await sleep(110 + 50 * Math.sin(elapsed / 15_000));
  }
  clearInterval(reviewing);
  await Promise.all(sending);
  await review(reviewer);
  return sent;
}

async function ask(gateway: string): Promise<void> {
  const draw = Math.random();
  const content = draw < 0.08 ? pick(UNCACHEABLE) : pick(draw < 0.35 ? pick(TAIL) : pick(TOPICS, 2));
  // One client sends an id of its own with each call, which is the usual way in which a cache is split.
  const headers = { "x-cache-namespace": "demo", ...(Math.random() < 0.07 && { "x-call-id": randomUUID() }) };
  const messages = [
    { role: "system", content: "You answer the questions of a shop's customers." },
    { role: "user", content },
  ];
  await fetch(`${gateway}/v1/chat/completions`, {
    method: "POST",
    headers,
    body: JSON.stringify({ model: "help-desk", messages }),
  }).then(
    (response) => response.arrayBuffer(),
    () => undefined,
  );
}

/** The demo is still worth watching if a pair cannot be marked. */
async function review({ list, mark }: Reviewer): Promise<void> {
  const topicOf = (question: string): unknown => [...TOPICS, ...TAIL].find((wordings) => wordings.includes(question));
  const samples = await list().catch(() => []);
  const own = samples.filter(
    ({ id, verdict, stored, asked }) => !verdict && id < "8" && topicOf(stored) && topicOf(asked),
  );
  await Promise.allSettled(
    own.map(({ id, stored, asked }) => mark(id, topicOf(stored) === topicOf(asked) ? "right" : "wrong")),
  );
}

/** A `skew` above 1 favours the first items. */
function pick<T>(items: readonly T[], skew = 1): T {
  return items[Math.floor(Math.random() ** skew * items.length)] as T;
}
