import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "csv-parse/sync";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { caching, caller, PATIENT } from "../support/client.ts";
import { answer, completionOf, sendJson, startProvider } from "../support/provider.ts";
import {
  command,
  finished,
  idem,
  ready,
  startEnvoy,
  startRedis,
  startSidecar,
  stopAll,
  until,
} from "../support/servers.ts";

const STORED = "How long does standard shipping take?";
const REWORDED = "What is the delivery time for standard shipping?";
/** The matcher refuses it, so a verdict alone can make it hit. */
const REFUSED = "How long does express shipping take?";
const NO_STORE = { headers: { "cache-control": "no-store" } };
const PRICES = { models: { m: { input: 1000, output: 2000 }, judge: { input: 1, output: 1 } }, embedder_per_1000: 1 };

const rig = {};
const api = async (path, method = "GET", body = undefined) =>
  (await fetch(rig.sidecar.admin + path, { method, body: body && JSON.stringify(body) })).json();
const textAt = async (path) => (await fetch(rig.sidecar.admin + path)).text();
const cli = (...args) => finished(idem([...args, "--admin-port", rig.sidecar.adminPort]));
const sampleOf = (asked) =>
  until(
    async () => (await api("/api/review")).samples.find((sample) => sample.asked === asked),
    `a sample of ${asked}`,
    10_000,
  );
const overview = (condition) =>
  until(async () => [await api("/api/overview?range=15m")].find(condition), "the figures", 10_000);
const purge = (query) => fetch(`${rig.sidecar.admin}/ai-semantic-cache${query}`, { method: "DELETE" });

beforeAll(async () => {
  [rig.provider, rig.redis] = await Promise.all([startProvider(), startRedis()]);
  rig.sidecar = await startSidecar(rig.redis, {
    mode: "semantic",
    settings: { prices: PRICES, review: { max_samples: 3 } },
  });
  await ready(rig.sidecar);
  [rig.gateway, rig.shadow] = await Promise.all(
    [{}, { mode: "shadow", timeout_ms: 60_000, stop_on_failure: true }].map((filter) =>
      startEnvoy(rig.sidecar, rig.provider, { ...PATIENT, ...filter }),
    ),
  );
  await caching(rig.gateway);
});
beforeEach(async () => {
  // By then the last test's counts have reached the store.
  await sleep(1100);
  await command(rig.redis, "FLUSHALL");
});
afterAll(() => stopAll().then(rig.provider.close));

describe("shadow mode", () => {
  test("sends every request upstream, and records what it would have served beside the fresh answer", async () => {
    const ask = caller(rig.shadow);
    const replies = [];
    for (const question of [STORED, STORED, REWORDED, "Where is my order?"])
      replies.push(await sleep(300).then(() => ask(question, { fields: { stream: question === REWORDED } })));
    expect(replies.map(({ status, reason }) => `${status} ${reason}`)).toEqual(Array(4).fill("Bypass shadow"));
    expect(new Set(replies.map(({ content }) => content)).size).toBe(4);
    expect(await sampleOf(REWORDED)).toMatchObject({
      kind: "hit",
      isShadow: true,
      stored: STORED,
      answer: replies[0].content,
      fresh: replies[2].content,
    });
    const figures = await overview(({ foreseen }) => foreseen?.requests === 4);
    expect(figures.requests).toEqual({
      "shadow.no_match": 1,
      "shadow.exact": 1,
      "shadow.semantic": 1,
      "shadow.personal": 1,
    });
    expect([figures.foreseen.tokens, figures.savings.tokens]).toEqual([24, 0]);
    expect((await ask(REWORDED, { via: rig.gateway })).content).toBe(replies[0].content);
  });

  test("never waits for the sidecar, and still stores a reply that ended before the lookup did", async () => {
    const ask = caller(rig.shadow);
    rig.sidecar.signal("SIGSTOP");
    const reply = await ask(STORED).finally(() => rig.sidecar.signal("SIGCONT"));
    expect(reply.code).toBe(200);
    await until(
      async () => (await ask(STORED, { via: rig.gateway, ...NO_STORE })).content === reply.content,
      "the entry",
      10_000,
    );
  });

  test("logs what it foresaw", async () => {
    const ask = caller(rig.shadow);
    await ask(STORED).then(() => sleep(300));
    rig.provider.script.push((response, call) => sleep(1000).then(() => answer(response, call)));
    await ask(STORED);
    await expect.poll(() => rig.shadow.stdout.trim().split("\n").at(-1)).toContain('"shadow":"exact"');
  });
});

describe("a verdict", () => {
  test("of wrong stops that wording at once, on every worker, in either order, and outlives the entry", async () => {
    const ask = caller(rig.gateway);
    await ask(STORED);
    for (const _ of [1, 2, 3, 4]) expect((await ask(REWORDED)).status).toBe("Hit");
    expect(await cli("review", "mark", "wrong", (await sampleOf(REWORDED)).id)).toMatchObject({ code: 0 });
    for (const wording of [REWORDED, REWORDED, REWORDED.toLowerCase()])
      expect((await ask(wording, NO_STORE)).status).toBe("Miss");
    expect((await ask(STORED)).status).toBe("Hit");
    expect((await api("/api/explain", "POST", { stored: STORED, asked: REWORDED })).because).toBe(
      "a reviewer has marked this pair wrong",
    );
    await purge("");
    expect([(await ask(REWORDED)).status, (await ask(STORED)).status]).toEqual(["Miss", "Miss"]);
    expect([(await api("/api/review")).total, (await overview(Boolean)).audit.person]).toMatchObject([
      0,
      { count: 1, of: 1 },
    ]);
  });

  test("of right makes a refused pair hit, within its scope's entries and the caller's limits, until it is changed", async () => {
    const ask = caller(rig.gateway);
    const { content } = await ask(STORED);
    const refused = await ask(REFUSED);
    const { id, ...sample } = await sampleOf(REFUSED);
    expect(sample).toMatchObject({ kind: "refusal", answer: content, fresh: refused.content });
    await api(`/api/verdicts/${id}`, "PUT", { verdict: "right" });
    await purge(`/${refused.key}`);
    expect(await ask(REFUSED)).toMatchObject({ status: "Hit", match: "semantic", content });
    expect((await ask(REFUSED, { headers: { "x-cache-match": "exact", ...NO_STORE.headers } })).status).toBe("Miss");
    expect((await caller(rig.gateway)(REFUSED)).status).toBe("Miss");
    await cli("review", "mark", "wrong", "--stored", STORED, "--asked", REFUSED);
    expect((await ask(REFUSED)).status).toBe("Miss");
  });

  test("of right lifts only the vetoes that its pair had", async () => {
    const [ask, stored] = [caller(rig.gateway), "How long does it take to upload 5 MB?"];
    await api("/api/verdicts", "POST", { stored, asked: "What is the upload time for 5 MB?", verdict: "right" });
    await ask(stored);
    expect([
      (await ask("What is the upload time for 5 MB?")).status,
      (await ask("What is the upload time for 5 Mb?")).status,
    ]).toEqual(["Hit", "Miss"]);
  });

  test("is exported as text that no spreadsheet runs", async () => {
    await api("/api/verdicts", "POST", { stored: '=HYPERLINK("a";"b")', asked: "¿Qué, pues?\n@x", verdict: "wrong" });
    expect(
      parse((await cli("review", "export", "--format", "csv")).stdout, { columns: true, bom: true }),
    ).toMatchObject([{ a: `'=HYPERLINK("a";"b")`, b: "¿Qué, pues?\n@x", same: "false", labelled_by: "person" }]);
    expect(JSON.parse((await cli("review", "export")).stdout)).toMatchObject({ a: '=HYPERLINK("a";"b")', same: false });
  });
});

describe("the sample", () => {
  test("and a verdict's questions leave the store with a purge, and the verdict stays", async () => {
    const ask = caller(rig.gateway);
    rig.provider.script.push((response, call) => answer(response, call, call.answer, { "x-cache-tags": "doc-1" }));
    for (const question of [STORED, REWORDED, REFUSED]) await ask(question);
    await sampleOf(REFUSED);
    await api(`/api/verdicts/${(await sampleOf(REWORDED)).id}`, "PUT", { verdict: "right" });
    await purge("?tag=doc-1");
    await until(async () => (await command(rig.redis, "KEYS", "*:[rt]:*")).length === 0, "the sweep", 10_000);
    expect(JSON.parse(await textAt("/api/verdicts"))).toMatchObject({ a: "", b: "", same: true, kind: "hit" });
  });

  test("is bounded, expires, and holds nothing of a no-store request", async () => {
    const ask = caller(rig.gateway);
    await ask(STORED);
    await ask(REWORDED, NO_STORE);
    for (const kind of ["express", "overnight", "economy", "international", "priority"])
      await ask(`How long does ${kind} shipping take?`);
    const { samples } = await until(
      async () => [await api("/api/review")].find(({ total }) => total === 3),
      "a full sample",
      10_000,
    );
    await sleep(200);
    expect([(await api("/api/review")).total, samples.some(({ asked }) => asked === REWORDED)]).toEqual([3, false]);
    expect(await command(rig.redis, "TTL", `idem:1:{review}:r:${samples[0].id}`)).toBeGreaterThan(600_000);
  });
});

describe("the figures", () => {
  test("cover every sidecar and hits from the filter's memory, and price them", async () => {
    const second = await startSidecar(rig.redis, { settings: { prices: PRICES } });
    const via = await startEnvoy(second, rig.provider, { ...PATIENT, mode: "exact" });
    await ready(second);
    await sleep(1100).then(() => command(rig.redis, "FLUSHALL"));
    const ask = caller(rig.gateway);
    for (const question of [STORED, REWORDED]) await ask(question);
    for (let i = 0; i < 18; i++) await ask(STORED, { via: i % 2 ? via : rig.gateway });
    const { requests, savings } = await overview((figures) => figures.savings.requests === 20);
    expect(requests).toEqual({ "hit.exact": 18, "hit.semantic": 1, "miss.no_match": 1 });
    // A reply costs 7 × 0.001 + 5 × 0.002, and each of two questions 0.001 to embed.
    expect(savings).toMatchObject({
      tokens: 19 * 12,
      net: expect.closeTo(19 * 0.017 - 0.002, 9),
      semanticAdds: expect.closeTo(0.015, 9),
      breakEvenHitRate: expect.closeTo(0.002 / (20 * 0.017), 9),
    });
    expect((await cli("savings")).stdout).toMatch(/Net saving +\$0\.32/);

    const metrics = await (await fetch(`${second.admin}/metrics`)).text();
    expect(metrics).toContain('idem_requests_total{status="hit",reason="exact"} 18\n');
    expect(metrics).toContain('idem_latency_seconds_count{kind="hit"} 19\n');
    expect(metrics).not.toMatch(/shipping|Bearer|NaN/);
    for (const name of (await textAt("/grafana.json")).match(/idem_\w+/g))
      expect(metrics).toContain(`# TYPE ${name.replace(/_bucket$/, "")} `);
    await Promise.all([via.stop(), second.stop()]);
  });

  test("name what splits the cache, with a line that joins it", async () => {
    const ask = caller(rig.gateway);
    const calls = [1, 2, 3].map((i) => ({ headers: { "x-call-id": `secret-${i}` }, fields: { user: `u${i}` } }));
    for (const options of calls) await ask(STORED, options);
    for (const content of ["One.", "Two."])
      await ask([
        { role: "system", content },
        { role: "user", content: REFUSED },
      ]);
    for (const model of ["a", "b"]) await ask("What is a leap year?", { fields: { model } });
    const { splits } = await overview((figures) => figures.splits.length === 3);
    expect(splits.map(({ causes, misses, config }) => [causes, misses, config])).toEqual(
      expect.arrayContaining([
        [["field user", "header x-call-id"], 2, 'ignore_headers: ["x-call-id"]\nignore_fields: ["user"]'],
        [["the system prompt"], 1, "ignore_system_prompts: true"],
        [["field model"], 1, undefined],
      ]),
    );
    const via = await startEnvoy(rig.sidecar, rig.provider, {
      ...PATIENT,
      ignore_headers: ["x-call-id"],
      ignore_fields: ["user"],
    });
    expect([
      (await ask(STORED, { ...calls[0], via })).status,
      (await ask(STORED, { ...calls[1], via })).status,
    ]).toEqual(["Miss", "Hit"]);
    await via.stop();
  });
});

describe("the judge", () => {
  /** A second sidecar on the store, which only judges. */
  async function judging(verdicts, settings = {}) {
    const model = await startProvider();
    model.script = verdicts.map(
      (content) => (response) =>
        content === 429 ? sendJson(response, {}, 429) : sendJson(response, completionOf(content)),
    );
    const judge = { url: `${model.url}/v1`, model: "judge", api_key: "k", requests_per_minute: 600, ...settings };
    const sidecar = await startSidecar(rig.redis, { settings: { judge, prices: PRICES } });
    return { calls: model.calls, sidecar, stop: () => sidecar.stop().then(model.close) };
  }
  async function refuse() {
    const ask = caller(rig.gateway);
    await ask(STORED);
    const { key } = await ask(REFUSED);
    await sampleOf(REFUSED);
    return { ask, key };
  }

  test("teaches a refused pair after a failed call, shows as model-labelled, and yields to a person", async () => {
    const { ask, key } = await refuse();
    const judge = await judging([429, '```json\n{"same": true}\n```']);
    const { id, verdict } = await until(
      async () => [await sampleOf(REFUSED)].find((sample) => sample.verdict),
      "the judge",
      10_000,
    ).finally(judge.stop);
    expect(verdict).toMatchObject({ isRight: true, by: "model", judge: "judge" });
    const [, { json, headers }] = judge.calls;
    expect([
      json.messages[0].content.includes("shipping"),
      JSON.parse(json.messages[1].content).asked_question,
      headers.authorization,
    ]).toEqual([false, REFUSED, "Bearer k"]);
    expect((await cli("review")).stdout).toContain("model-labelled right");
    await purge(`/${key}`);
    expect((await ask(REFUSED)).status).toBe("Hit");
    const stranger = caller(rig.gateway);
    expect([(await stranger(STORED)).status, (await stranger(REFUSED)).status]).toEqual(["Miss", "Miss"]);
    await api(`/api/verdicts/${id}`, "PUT", { verdict: "wrong" });
    expect((await api(`/api/verdicts/${id}`, "PUT", { verdict: "right", judge: "another" })).message).toContain(
      "cannot replace",
    );
    expect((await ask(REFUSED)).status).toBe("Miss");
  });

  test.each(["Yes, they are the same.", '{"same": "true"}', 'The user wrote {"same": true}'])(
    "gives no verdict for %j, and does not ask again",
    async (content) => {
      await refuse();
      const judge = await judging([content]);
      await overview((figures) => figures.judge.unreadable === 1).finally(judge.stop);
      expect([judge.calls.length, await textAt("/api/verdicts")]).toEqual([1, ""]);
    },
  );

  test.each([{ max_tokens_per_day: 1000 }, { max_cost_per_day: 0.001 }])(
    "makes no call that could pass %j",
    async (cap) => {
      await refuse();
      const judge = await judging(['{"same": true}'], cap);
      await until(() => judge.sidecar.stderr.includes("today's cap"), "the cap", 10_000).finally(judge.stop);
      expect(judge.calls).toEqual([]);
    },
  );

  test("keeps one rate between all sidecars", async () => {
    const { ask } = await refuse();
    await ask(REWORDED).then(() => sampleOf(REWORDED));
    const judges = await Promise.all([1, 2].map(() => judging(['{"same": false}'], { requests_per_minute: 1 })));
    await overview((figures) => figures.judge.wrong === 1).then(() => sleep(1200));
    await Promise.all(judges.map((judge) => judge.stop()));
    expect(judges.flatMap(({ calls }) => calls)).toHaveLength(1);
  });
});
