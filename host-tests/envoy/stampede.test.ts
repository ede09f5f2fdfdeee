import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, beforeAll, expect, inject, test } from "vitest";
import { caching, caller, PATIENT, useGateway } from "../support/client.ts";
import { answer, completionOf, sendJson } from "../support/provider.ts";
import { ready, startEnvoy, startSidecar, until } from "../support/servers.ts";

// With a wait of ten minutes, a request that is not released fails its test by never ending.
const SETTINGS = { mode: "exact", coalesce_ms: 600_000 };
const QUESTION = "What is a leap year?";
const rig = useGateway(SETTINGS);
let second = {};

beforeAll(async () => {
  const sidecar = await startSidecar({ port: inject("redis").port });
  await ready(sidecar);
  second = await startEnvoy(sidecar, rig.provider, { ...PATIENT, ...SETTINGS });
});
afterEach(() => {
  rig.provider.handler = answer;
});

/** Sends a request that the provider holds, then `count` identical ones through both gateways. */
async function stampede(count, { gateway = rig.gateway, leader: options = {}, ...more } = {}) {
  const ask = caller(gateway);
  const held = [];
  rig.provider.script.push((response, call) => held.push({ response, call }));
  const leader = ask(QUESTION, options).catch(() => undefined);
  await until(() => held.length, "the leader");
  const before = rig.provider.count;
  const followers = Promise.all(
    Array.from({ length: count }, (_, i) => ask(QUESTION, { via: i % 2 ? second : rig.gateway, ...more })),
  );
  return { ...held[0], ask, leader, followers, calls: () => rig.provider.count - before };
}

test("identical requests make one upstream call, across workers and sidecars, for longer than a lease lasts", async () => {
  const { response, call, followers, calls } = await stampede(19);
  await sleep(3000);
  answer(response, call);
  expect(new Set((await followers).map(({ status, content }) => `${status} ${content}`))).toEqual(
    new Set([`Hit ${call.answer}`]),
  );
  expect(calls()).toBe(0);
});

test("twenty sent at the same moment make one call too", async () => {
  const ask = caller(rig.gateway);
  rig.provider.handler = (response, call) => setTimeout(() => answer(response, call), 300);
  const replies = await Promise.all(
    Array.from({ length: 20 }, (_, i) => ask(QUESTION, { via: i % 2 ? second : rig.gateway })),
  );
  expect(new Set(replies.map(({ content }) => content)).size).toBe(1);
});

test.each([
  ["fails", ({ response }) => sendJson(response, {}, 500)],
  ["leaves", (_held, abort) => abort.abort()],
  [
    "gets an answer that cannot be stored",
    ({ response }) => sendJson(response, completionOf("Li", { finish: "length" })),
  ],
])("if the leader %s, the others all go upstream at once", async (_name, end) => {
  const abort = new AbortController();
  const held = await stampede(6, { leader: { signal: abort.signal } });
  await sleep(300);
  expect(held.calls()).toBe(0);
  // Nobody is answered until all six have come, so none of them can have queued behind another.
  const waiting = [];
  rig.provider.handler = (...args) => {
    if (waiting.push(args) === 6) for (const each of waiting) answer(...each);
  };
  end(held, abort);
  expect((await held.followers).map(({ code, status }) => [code, status])).toEqual(Array(6).fill([200, "Miss"]));
});

test("a request whose answer could not be stored is not queued again", async () => {
  const first = await stampede(0);
  sendJson(first.response, completionOf("Li", { finish: "length" }));
  await first.leader;
  const waiting = [];
  rig.provider.handler = (...args) => {
    if (waiting.push(args) === 3) for (const each of waiting) answer(...each);
  };
  expect((await Promise.all([1, 2, 3].map(() => first.ask(QUESTION)))).map(({ status }) => status)).toEqual([
    "Miss",
    "Miss",
    "Miss",
  ]);
});

test("if the leader's gateway dies, its lease lapses", async () => {
  const doomed = await rig.another(SETTINGS);
  const { followers } = await stampede(2, { gateway: doomed });
  await sleep(300);
  await doomed.stop();
  expect((await followers).map(({ code }) => code)).toEqual([200, 200]);
});

test.each([
  ["coalesce_ms has passed", { coalesce_ms: 300 }, {}, undefined],
  ["a streaming caller's deadline has passed", { timeout_ms: 1000 }, { stream: true }, undefined],
  [
    "the headers are upstream already",
    {},
    {},
    ({ wasm }) => Object.assign(wasm, { allow_on_headers_stop_iteration: false }),
  ],
])("the wait ends without the leader once %s", async (_name, config, fields, edit) => {
  const via = await rig.another({ ...SETTINGS, ...config }, { edit });
  await caching(via);
  const { response, call, followers } = await stampede(1, { via, fields });
  expect(await followers).toMatchObject([{ status: "Miss", code: 200 }]);
  answer(response, call);
});
