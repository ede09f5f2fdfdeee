import { renameSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from "vitest";
import { freePort } from "../../dist/runtime/ports.js";
import { bodyOf, caching, caller, post } from "../support/client.ts";
import { FAULTS } from "../support/faults.ts";
import { echo, startLoad } from "../support/load.ts";
import { answer, startProvider } from "../support/provider.ts";
import {
  command,
  finished,
  idem,
  ready,
  scratch,
  startEnvoy,
  startRedis,
  startSidecar,
  stopAll,
  until,
} from "../support/servers.ts";

const EXACT = { mode: "exact" };
const QUESTION = "What is a leap year?";
const rig = {};

beforeAll(async () => {
  rig.provider = Object.assign(await startProvider({ keepsCalls: false }), { handler: echo });
  rig.redis = await startRedis("appendonly yes");
  rig.sidecar = await startSidecar(rig.redis);
  rig.gateway = await startEnvoy(rig.sidecar, rig.provider, EXACT);
});
afterAll(async () => {
  await stopAll();
  rig.provider.close();
});

test.each(FAULTS)(
  "while the %s %s, traffic is intact and waits for no lookup, and caching resumes by itself",
  async (victim, _name, inflict) => {
    await caching(rig.gateway);
    const logged = rig.gateway.stderr.length;
    const load = startLoad(rig.gateway, { pauseMs: 10 });
    onTestFinished(() => load.stop());
    await sleep(200);
    let mending = null;
    const repair = await inflict(rig[victim]);
    const mend = () => {
      mending ??= repair();
      return mending;
    };
    // Or one failure would fail every later test, each after its whole timeout.
    onTestFinished(mend);
    // Two workers and the main thread, which may not have seen the last fault end.
    const lines = (pattern) => rig.gateway.stderr.match(pattern)?.length ?? 0;
    await until(() => lines(/caching is off/g) - lines(/caching has resumed/g) >= 3, "heartbeats to fail");
    const path = `/${Math.random()}/chat/completions`;
    expect(await post(rig.gateway.url, bodyOf(QUESTION), { path })).toMatchObject({
      code: 200,
      status: "Bypass",
      reason: "unavailable",
    });
    const line = await until(
      () => rig.gateway.stdout.split("\n").find((each) => each.includes(path)),
      "the access log",
    );
    expect(JSON.parse(line).ai.proxy.cache.fetch_latency).toBeNull();
    await mend();
    await caching(rig.gateway);
    expect((await load.stop()).faults).toEqual([]);
    expect(rig.gateway.stderr.slice(logged).trim().split("\n").length).toBeLessThan(20);
  },
);

test("a purge outlives a crash of Redis, and other entries do too", async () => {
  const ask = caller(rig.gateway);
  const statuses = async () =>
    (await Promise.all(["purged", "kept"].map((model) => ask(QUESTION, { fields: { model } })))).map(
      ({ status }) => status,
    );
  await statuses();
  await statuses();
  expect((await fetch(`${rig.sidecar.admin}/ai-semantic-cache?model=purged`, { method: "DELETE" })).status).toBe(204);
  await rig.redis.stop();
  expect((await fetch(`${rig.sidecar.admin}/ai-semantic-cache`, { method: "DELETE" })).status).toBe(503);
  expect((await fetch(`${rig.sidecar.admin}/ready`)).status).toBe(503);
  await rig.redis.start().listening();
  await caching(rig.gateway);
  expect(await statuses()).toEqual(["Miss", "Hit"]);
});

describe.each(["noeviction", "allkeys-lru"])("a Redis that is full, under %s,", (policy) => {
  test("fails no request, and still serves and purges", async () => {
    const ask = caller(rig.gateway);
    await ask(QUESTION);
    const used = Number(/used_memory:(\d+)/.exec(await command(rig.redis, "INFO", "memory"))[1]);
    await command(rig.redis, "CONFIG", "SET", "maxmemory-policy", policy, "maxmemory", used + 150_000);
    const load = startLoad(rig.gateway);
    const isFull = async () =>
      (policy === "noeviction" ? /errorstat_OOM/ : /evicted_keys:[1-9]/).test(
        await command(rig.redis, "INFO", "everything"),
      );
    await until(isFull, "Redis to fill");
    await sleep(500);
    expect((await load.stop()).faults).toEqual([]);
    if (policy === "allkeys-lru") await caching(rig.gateway);
    else expect((await ask(QUESTION)).status).toBe("Hit");
    expect((await fetch(`${rig.sidecar.admin}/ai-semantic-cache`, { method: "DELETE" })).status).toBe(204);
    expect((await ask(QUESTION)).status).toBe("Miss");
    await command(rig.redis, "CONFIG", "SET", "maxmemory", 0);
  });
});

test("clients that leave at any phase harm nobody", async () => {
  const load = startLoad(rig.gateway, { pauseMs: 5 });
  for (let i = 0; i < 120; i++) {
    const body = JSON.stringify(
      bodyOf(`Who left at step ${i}?`, { stream: true, padding: "x".repeat(i % 2 ? 50_000 : 10) }),
    );
    const request = `POST /v1/chat/completions HTTP/1.1\r\nhost: a\r\ncontent-length: ${body.length}\r\n\r\n${body}`;
    const socket = connect(rig.gateway.port, "127.0.0.1").on("error", () => {});
    await new Promise((resolve) =>
      socket.write(request.slice(0, i % 3 ? undefined : -1 - ((i * 7919) % body.length)), resolve),
    );
    await sleep(i % 7);
    socket.resetAndDestroy();
  }
  expect((await load.stop()).faults).toEqual([]);
  await caching(rig.gateway);
  expect(rig.gateway.stderr).not.toMatch(/unreachable|Function: /);
});

test("Envoy may start before the sidecar, and the sidecar before Redis", async () => {
  const redis = await startRedis();
  await redis.stop();
  const port = await freePort();
  const [open, closed] = [
    await startEnvoy({ port }, rig.provider, EXACT),
    await startEnvoy({ port }, rig.provider, { ...EXACT, stop_on_failure: true }),
  ];
  expect(await caller(open)(QUESTION)).toMatchObject({ code: 200, reason: "unavailable" });
  await startSidecar(redis, { port });
  const started = rig.provider.started;
  const refused = await caller(closed)(QUESTION);
  expect([refused.code, JSON.parse(refused.text).error.type, rig.provider.started]).toEqual([
    503,
    "server_error",
    started,
  ]);
  await redis.start().listening();
  for (const gateway of [open, closed]) await caching(gateway);
});

test("a reload of the listener fails no request, and brings the new settings", async () => {
  const file = join(scratch(), "listeners.json");
  let publish = (_config) => {};
  function edit({ bootstrap, listener, wasm }) {
    publish = (config) => {
      wasm.configuration.value = JSON.stringify({ ...EXACT, ...config });
      writeFileSync(
        `${file}.new`,
        JSON.stringify({
          resources: [{ "@type": "type.googleapis.com/envoy.config.listener.v3.Listener", ...listener }],
        }),
      );
      renameSync(`${file}.new`, file);
    };
    publish({});
    bootstrap.static_resources.listeners = [];
    Object.assign(bootstrap, {
      node: { id: "test", cluster: "test" },
      dynamic_resources: { lds_config: { path_config_source: { path: file } } },
    });
  }
  const gateway = await startEnvoy(rig.sidecar, rig.provider, {}, { edit });
  await caching(gateway);
  const held = [];
  rig.provider.script.push((response, call) => held.push(() => answer(response, call, "Held.")));
  const ask = caller(gateway);
  const across = [ask(QUESTION)];
  await until(() => held.length, "the request that spans the reload");
  across.push(ask(QUESTION));
  const load = startLoad(gateway, { pauseMs: 5 });
  publish({ cache_ttl: 50 });
  const probe = caller(gateway);
  await until(async () => Number((await probe(QUESTION)).headers["x-cache-ttl"]) <= 50, "the new settings");
  held[0]();
  expect((await Promise.all(across)).map(({ content }) => content)).toEqual(["Held.", "Held."]);
  await sleep(3000);
  expect((await load.stop()).faults).toEqual([]);
  await caching(gateway);
});

test("when questions come faster than the models can judge, the semantic step is shed and exact hits go on", async () => {
  const gateway = await startEnvoy(inject("sidecar"), rig.provider, { timeout_ms: 250 });
  const ask = caller(gateway);
  await until(async () => (await ask(QUESTION)).status === "Hit", "an entry");
  const flood = Array.from({ length: 150 }, (_, i) =>
    ask(
      `Could you explain at some length how chapter ${i} of the handbook treats the upkeep of ${"very ".repeat(30)}old bicycles?`,
    ),
  );
  await until(async () => (await gateway.stats())["requests.miss.shed"] > 0, "shedding");
  await until(async () => (await ask(QUESTION, { fields: { stream: true } })).status === "Hit", "an exact hit");
  expect((await Promise.all(flood)).filter(({ code }) => code !== 200)).toEqual([]);
});

test("off loopback the sidecar needs a token, and then refuses whoever lacks it", async () => {
  expect(await finished(idem(["sidecar", "--host", "0.0.0.0"]))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("needs a token"),
  });
  const env = { IDEM_TOKEN: "s3cret" };
  const sidecar = await startSidecar(rig.redis, { env });
  await ready(sidecar);
  await caching(await startEnvoy(sidecar, rig.provider, EXACT, { env }));
  expect(
    (await caller(await startEnvoy(sidecar, rig.provider, EXACT, { env: { IDEM_TOKEN: "wrong" } }))(QUESTION)).reason,
  ).toBe("unavailable");
  expect((await fetch(`${sidecar.admin}/ai-semantic-cache`, { method: "DELETE" })).status).toBe(401);
  expect((await finished(idem(["purge", "--all", "--admin-url", sidecar.admin], env))).code).toBe(0);
  const tokenless = `http://127.0.0.1:${rig.sidecar.port}`;
  for (const headers of [{ origin: "https://example.com" }, { host: "example.com" }])
    expect((await post(tokenless, "{}", { path: "/v1/store", headers })).code).toBe(403);
});
