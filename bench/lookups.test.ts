import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { Agent } from "node:http";
import { join } from "node:path";
import { pino } from "pino";
import { expect, inject, test } from "vitest";
import { keyIn } from "../dist/sidecar/keys.js";
import { RedisStore } from "../dist/sidecar/stores/redis/redis-store.js";
import { RedisSettings } from "../dist/sidecar/stores/redis/settings.js";
import { caller, useGateway } from "../host-tests/support/client.ts";
import { command, until } from "../host-tests/support/servers.ts";

// The time of each kind of lookup through real Envoy, one request at a time, as the store fills.
// ENTRIES is the number in the whole store, and SCOPE_ENTRIES the number with vectors in the scope asked.

const ENTRIES = Number(process.env.ENTRIES ?? 10_000);
const SCOPE_ENTRIES = Number(process.env.SCOPE_ENTRIES ?? 10_000);
const HOUR_MS = 3_600_000;
const rig = useGateway({ cache_ttl: 3600 }, { workers: 1 });
const training = (path) => readFileSync(join(import.meta.dirname, "../training", path), "utf8");
const groups = JSON.parse(training("splits.json"))
  .groups.report.flatMap((domain) =>
    training(`groups/${domain}.jsonl`)
      .trim()
      .split("\n")
      .filter((_, i) => i % 10 === 0),
  )
  .map((line) => JSON.parse(line));

/** Entries with 1 KB answers. Their vectors are random, so the index is searched but offers none of them. */
async function fill(store, count, index) {
  const { position } = await store.readPurges();
  for (let done = 0; done < count; done += 100) {
    const batch = Array.from({ length: 100 }, () => {
      const meta = {
        id: randomUUID(),
        format: "openai-chat",
        labels: { model: "filler", namespaces: [], tags: [], vary: [] },
        position,
        tokens: { input: 0, output: 0 },
      };
      const place = index && { index, vector: Float32Array.from({ length: 384 }, () => Math.random() - 0.5) };
      return store.put({
        key: keyIn(index ?? keyIn(meta.id.slice(0, 8).repeat(8)), meta.id),
        meta,
        reply: "x".repeat(1000),
        ttlMs: HOUR_MS,
        lifeMs: HOUR_MS,
        lookedUpAt: 0,
        place,
      });
    });
    await Promise.all(batch);
  }
}

test("lookup times", async () => {
  const redis = inject("redis");
  const store = new RedisStore(RedisSettings.parse(redis), pino());
  await until(() => store.ping().then(() => true), "Redis");
  const agent = new Agent({ keepAlive: true });
  const ask = caller(rig.gateway);
  const times = {};
  async function timed(name, question, options = {}) {
    const started = performance.now();
    const reply = await ask(question, { agent, ...options });
    const label = name(reply);
    if (label) times[label] = [...(times[label] ?? []), performance.now() - started];
    return reply;
  }
  const hits = (label) => (reply) => reply.status === "Hit" && label;
  async function repeats(label) {
    // Another delivery field each time keeps the request out of the filter's memory.
    for (let i = 0; i < 400; i++)
      await timed(hits(label), groups[i % groups.length].q, { fields: { prompt_cache_key: randomUUID() } });
  }

  for (const { q } of groups)
    await timed(({ status }) => status === "Miss" && "miss, new question", q, {
      headers: { "x-cache-match": "exact" },
    });
  await repeats("warm-up");
  await repeats("exact hit, store nearly empty");
  const [index] = (await command(redis, "KEYS", "*:v:*")).filter((key) => /:v:\w+$/.test(key));
  const usedBytes = async () => Number(/used_memory:(\d+)/.exec(await command(redis, "INFO", "memory"))[1]);
  const empty = await usedBytes();
  await fill(store, SCOPE_ENTRIES, index.split(":").at(-1));
  const indexed = await usedBytes();
  await fill(store, ENTRIES - SCOPE_ENTRIES);
  console.log({
    ENTRIES,
    SCOPE_ENTRIES,
    bytesPerEntryWithVector: Math.round((indexed - empty) / SCOPE_ENTRIES),
    megabytes: Math.round((await usedBytes()) / 1e6),
  });

  await repeats("exact hit, store full");
  for (let i = 0; i < 400; i++) await timed(hits("hit from the filter's memory"), groups[0].q);
  for (let i = 0; i < 400; i++) await timed(() => "no cache: another path", groups[0].q, { path: "/other" });
  const noStore = { headers: { "cache-control": "no-store" } };
  for (const { same, different } of groups) {
    for (const question of same.slice(0, 4)) await timed(hits("first-time semantic hit"), question, noStore);
    await timed(({ status }) => status === "Miss" && "miss, near miss", different[0].text, noStore);
  }
  const purging = (async () => {
    for (let i = 0; i < 5; i++)
      await fetch(`${inject("sidecar").admin}/ai-semantic-cache?tag=${i}`, { method: "DELETE" });
    return true;
  })();
  while (!(await Promise.race([purging, false]))) await repeats("exact hit, a purge every second");

  const at = (list, share) => Number(list.toSorted((a, b) => a - b)[Math.floor(list.length * share)].toFixed(2));
  const { "warm-up": _, ...measured } = times;
  console.table(
    Object.fromEntries(
      Object.entries(measured).map(([name, list]) => [
        name,
        { n: list.length, "median ms": at(list, 0.5), "p99 ms": at(list, 0.99) },
      ]),
    ),
  );
  expect(measured).toHaveProperty(["first-time semantic hit"]);
  agent.destroy();
  await store.close();
});
