import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { createOpenAI } from "@ai-sdk/openai";
import { OpenAIEmbeddings } from "@langchain/openai";
import { embedMany } from "ai";
import { Ollama } from "ollama";
import OpenAI from "openai";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { PATIENT, post } from "../support/client.ts";
import { answerEmbeddings, base64Of, embeddingsFor, inputsOf, vectorOf } from "../support/embedder.ts";
import { sendJson, startProvider } from "../support/provider.ts";
import {
  command,
  configFile,
  finished,
  idem,
  ready,
  startEnvoy,
  startRedis,
  startSidecar,
  stopAll,
  until,
} from "../support/servers.ts";

const TOKEN = { IDEM_TOKEN: "a secret" };
const rig = {};
const gatewayWith = (filter) =>
  startEnvoy(rig.sidecar, rig.provider, { ...PATIENT, mode: "exact", ...filter }, { env: TOKEN });
const texts = (count, stem = "chunk") => Array.from({ length: count }, (_, i) => `${stem} ${i}`);
const sentUpstream = () => rig.provider.calls.splice(0).map((call) => inputsOf(call.json));
const stored = async () => (await command(rig.ownRedis, "KEYS", "*:b:*")).length;
const cli = (...args) => finished(idem([...args, "--admin-port", rig.sidecar.adminPort], TOKEN));

/** A pipeline with an API key of its own. */
function pipeline(key = randomUUID()) {
  return async (input, { fields = {}, headers = {}, path = "/v1/embeddings", via = rig.gateway } = {}) => {
    const reply = await post(
      via.url,
      { model: "e", input, ...fields },
      { path, headers: { authorization: key, ...headers } },
    );
    const body = JSON.parse(reply.text);
    return {
      ...reply,
      body,
      vectors: body.data?.toSorted((a, b) => a.index - b.index).map(({ embedding }) => embedding),
    };
  };
}

async function caching(via = rig.gateway) {
  const embed = pipeline();
  await until(async () => (await embed("probe", { via })).status === "Hit", "cached embeddings");
  rig.provider.calls.length = 0;
  return via;
}

beforeAll(async () => {
  rig.provider = await startProvider();
  [rig.redis, rig.ownRedis] = await Promise.all([startRedis(), startRedis("appendonly yes\nappendfsync always")]);
  const settings = { embedding_cache: { redis: { port: rig.ownRedis.port } } };
  rig.sidecar = await startSidecar(rig.redis, { args: ["--upstream", rig.provider.url], settings, env: TOKEN });
  await ready(rig.sidecar);
  rig.gateway = await gatewayWith({});
});
beforeEach(async () => {
  Object.assign(rig.provider, { handler: answerEmbeddings, script: [] });
  await caching();
});
afterAll(() => stopAll().then(rig.provider.close));

describe("a batch", () => {
  test("of 2,048 with 3 changed chunks sends only those, and keeps order, indexes and true usage", async () => {
    const [embed, chunks] = [pipeline(), texts(2048)];
    expect(await embed(chunks)).toMatchObject({
      status: "Miss",
      reason: "no_match",
      body: { usage: { total_tokens: 4096 } },
    });
    const changed = ["new first", ...chunks.slice(0, 1000), "new middle", ...chunks.slice(1003), "new last"];
    const reply = await embed(changed);
    expect(sentUpstream()[1]).toEqual(["new first", "new middle", "new last"]);
    expect(reply).toMatchObject({ status: "Miss", reason: "partial", headers: { "x-cache-inputs": "2045/2048" } });
    expect(reply.body).toEqual({
      object: "list",
      data: changed.map((text, index) => ({ object: "embedding", index, embedding: vectorOf(text) })),
      model: "e",
      usage: { prompt_tokens: 6, total_tokens: 6 },
    });
    const hit = await embed(changed);
    expect([hit.status, hit.body, sentUpstream()]).toEqual([
      "Hit",
      { ...reply.body, usage: { prompt_tokens: 0, total_tokens: 0 } },
      [],
    ]);
    expect(Object.keys(hit.headers).join()).not.toMatch(/request-id|x-idem/);
  });

  test("sends a repeated text once, and never Idem's own header", async () => {
    expect((await pipeline()(["a", "b", "a"])).vectors).toEqual(["a", "b", "a"].map((text) => vectorOf(text)));
    expect(Object.keys(rig.provider.calls[0].headers).join()).not.toContain("x-idem");
    expect(sentUpstream()).toEqual([["a", "b"]]);
  });

  test("shares entries between float and base64 callers, value for value", async () => {
    const [embed, base64] = [pipeline(), { fields: { encoding_format: "base64" } }];
    await embed("a");
    await embed("b", base64);
    expect(await embed(["a", "b"])).toMatchObject({ status: "Hit", vectors: [vectorOf("a"), vectorOf("b")] });
    expect(await embed(["a", "b"], base64)).toMatchObject({
      status: "Hit",
      vectors: [base64Of(vectorOf("a")), base64Of(vectorOf("b"))],
    });
  });

  test("may hold token ids, which never pass for a text", async () => {
    const embed = pipeline();
    await embed([1, 2]);
    expect(await embed([[3], [1, 2]])).toMatchObject({ reason: "partial", vectors: [vectorOf([3]), vectorOf([1, 2])] });
    expect(await embed("[1,2]")).toMatchObject({ status: "Miss", vectors: [vectorOf("[1,2]")] });
  });

  test.each([
    ["model", { fields: { model: "other" } }],
    ["dimensions", { fields: { dimensions: 4 } }],
    ["unknown field", { fields: { input_type: "query" } }],
    ["API key", { headers: { authorization: "other" } }],
    ["namespace", { headers: { "x-cache-namespace": "other" } }],
    ["path", { path: "/openai/deployments/d/embeddings?api-version=1" }],
  ])("with another %s misses", async (_name, options) => {
    const embed = pipeline();
    await embed("a");
    expect([(await embed("a", options)).status, (await embed("a", options)).status]).toEqual(["Miss", "Hit"]);
  });

  test("obeys the caller's and the upstream's Cache-Control", async () => {
    const embed = pipeline();
    const statusWith = async (control) => (await embed("a", { headers: { "cache-control": control } })).status;
    rig.provider.script.push(answerEmbeddings, (response, call) =>
      sendJson(response, embeddingsFor(call), 200, { "cache-control": "no-store" }),
    );
    const statuses = [];
    for (const control of ["no-store", "", "", "no-store", "no-cache", "max-age=0"])
      statuses.push(await statusWith(control));
    expect(statuses).toEqual(["Miss", "Miss", "Miss", "Hit", "Refresh", "Miss"]);
  });

  test("is cached when the upstream compresses", async () => {
    const embed = pipeline();
    rig.provider.script.push((response, call) =>
      response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(JSON.stringify(embeddingsFor(call)))),
    );
    expect((await embed("a", { headers: { "accept-encoding": "gzip" } })).vectors).toEqual([vectorOf("a")]);
    expect((await embed("a")).status).toBe("Hit");
  });

  test("never mixes vectors of two models that one name has stood for", async () => {
    const embed = pipeline();
    await embed("a");
    rig.provider.handler = (response, call) => sendJson(response, embeddingsFor(call, "e-v2"));
    expect((await embed(["a", "b"])).vectors).toEqual([vectorOf("a", 8, "e-v2"), vectorOf("b", 8, "e-v2")]);
  });

  test("gets the upstream's error, about the caller's own list, and stores nothing from a damaged reply", async () => {
    const embed = pipeline();
    await embed("a");
    rig.provider.handler = (response, call) =>
      sendJson(response, { error: { param: call.json.input.indexOf("bad") } }, 400);
    expect(await embed(["a", "bad"])).toMatchObject({ code: 400, body: { error: { param: 1 } } });
    rig.provider.handler = (response) => sendJson(response, { data: [{ index: 0, embedding: [1, null] }] });
    for (const _ of [1, 2])
      expect(await embed("b")).toMatchObject({ status: "Miss", reason: "unreplayable", vectors: [[1, null]] });
  });

  test.each([
    '{"input":',
    '{"model":"e","input":["a"],"late_chunking":true}',
    '{"model":"e","input":[true]}',
    '{"model":"e","input":["\\ud800"]}',
    '{"model":"e","input":"a","encoding_format":"int8"}',
  ])("passes %s byte for byte", async (body) => {
    expect(await post(rig.gateway.url, body, { path: "/v1/embeddings" })).toMatchObject({
      status: "Bypass",
      reason: "malformed",
    });
    expect(rig.provider.calls[0].body.toString()).toBe(body);
  });

  test("written by twenty callers at once fails for none", async () => {
    const [embed, chunks] = [pipeline(), texts(100)];
    for (const { vectors } of await Promise.all(texts(20).map(() => embed(chunks))))
      expect(vectors).toEqual(chunks.map((text) => vectorOf(text)));
    expect((await embed(chunks)).status).toBe("Hit");
  });
});

test.each([
  [
    "openai",
    async (url, apiKey, input) =>
      (await new OpenAI({ apiKey, baseURL: `${url}/v1` }).embeddings.create({ model: "e", input })).data.map(
        ({ embedding }) => [...embedding],
      ),
  ],
  [
    "ai",
    async (url, apiKey, values) =>
      (await embedMany({ model: createOpenAI({ apiKey, baseURL: `${url}/v1` }).embedding("e"), values })).embeddings,
  ],
  [
    "@langchain/openai",
    (url, apiKey, input) =>
      new OpenAIEmbeddings({ model: "e", apiKey, configuration: { baseURL: `${url}/v1` } }).embedDocuments(input),
  ],
  [
    "ollama",
    async (host, authorization, input) =>
      (await new Ollama({ host, headers: { authorization } }).embed({ model: "e", input })).embeddings,
  ],
  [
    "ollama's older call",
    (host, authorization, input) =>
      Promise.all(
        input.map(
          async (prompt) =>
            (await new Ollama({ host, headers: { authorization } }).embeddings({ model: "e", prompt })).embedding,
        ),
      ),
  ],
])("%s gets the same vectors from a miss, a part and a hit", async (_name, embed) => {
  const key = randomUUID();
  for (const input of [["a"], ["b", "a"], ["a", "b"]])
    expect(await embed(rig.gateway.url, key, input)).toEqual(input.map((text) => vectorOf(text)));
  expect(sentUpstream()).toEqual([["a"], ["b"]]);
});

describe("settings", () => {
  test("model_version splits, normalize_whitespace joins, ttl counts from the last use, and the cap passes", async () => {
    const via = await caching(
      await gatewayWith({
        embedding_cache: { model_version: "2", normalize_whitespace: true, ttl: 2, max_request_bytes: 999 },
      }),
    );
    const embed = pipeline();
    await embed("a b");
    expect((await embed("a  b")).status).toBe("Miss");
    expect(await embed(" a \n b", { via })).toMatchObject({ status: "Miss", vectors: [vectorOf("a b")] });
    const statuses = [];
    for (const wait of [1200, 1200, 2100]) statuses.push((await sleep(wait).then(() => embed("a b", { via }))).status);
    expect(statuses).toEqual(["Hit", "Hit", "Miss"]);
    const large = JSON.stringify({ model: "e", input: "x".repeat(3e6) });
    for (const body of [large, { chunks: [large] }]) {
      expect(await post(via.url, body, { path: "/v1/embeddings" })).toMatchObject({
        code: 200,
        status: "Bypass",
        reason: "too_large",
      });
      expect(rig.provider.calls.at(-1).body.toString() === large).toBe(true);
    }
  });

  test("turned off, or without the identity that vary_by names, requests go straight upstream", async () => {
    const off = await gatewayWith({ embedding_cache: { enabled: false } });
    const varied = await gatewayWith({ vary_by: { tenant: ["request", "headers", "x-tenant"] } });
    expect(await pipeline()("a", { via: off })).toMatchObject({ reason: "unsupported_path", vectors: [vectorOf("a")] });
    expect(await pipeline()("a", { via: varied })).toMatchObject({ reason: "no_identity", vectors: [vectorOf("a")] });
  });

  test("the listener takes no order that the filter did not sign", async () => {
    const hex = Buffer.from("{}").toString("hex");
    const headers = { "x-idem-embeddings": `${hex}.${createHash("blake2b512").update(`.${hex}`).digest("hex")}` };
    expect(
      (
        await post(
          `http://127.0.0.1:${rig.sidecar.embeddingsPort}`,
          { input: "a" },
          { path: "/v1/embeddings", headers },
        )
      ).code,
    ).toBe(421);
    expect(sentUpstream()).toEqual([]);
    expect(await pipeline()("a", { headers })).toMatchObject({ status: "Miss", vectors: [vectorOf("a")] });
  });
});

describe("the caller still gets its vectors", () => {
  const BREAKS = [
    ["killed", "SIGKILL", () => rig.sidecar.exit.then(() => rig.sidecar.start().listening())],
    ["frozen", "SIGSTOP", () => rig.sidecar.signal("SIGCONT")],
  ];

  test.each(BREAKS)("if the sidecar is %s in mid-batch, and afterwards", async (_name, signal, mend) => {
    const [embed, chunks] = [pipeline(), texts(2048, "x".repeat(2000))];
    await embed(chunks.slice(3));
    rig.provider.script.push(() => rig.sidecar.signal(signal));
    try {
      for (const _ of [1, 2, 3]) {
        const reply = await embed(chunks);
        expect([reply.code, reply.status, reply.reason]).toEqual([200, "Bypass", "unavailable"]);
        expect(reply.vectors).toEqual(chunks.map((text) => vectorOf(text)));
        expect(Object.keys(rig.provider.calls.at(-1).headers).join()).not.toContain("x-idem");
      }
    } finally {
      await mend();
    }
    await caching();
    expect((await embed(chunks.slice(3))).status).toBe("Hit");
  });

  test.each(BREAKS)("if the sidecar is %s while a slow caller reads a large reply", async (_name, signal, mend) => {
    const body = JSON.stringify({ model: "e", input: texts(2048), dimensions: 4096, encoding_format: "base64" });
    const [response] = await once(
      request(`${rig.gateway.url}/v1/embeddings`, { method: "POST", headers: { authorization: randomUUID() } }).end(
        body,
      ),
      "response",
    );
    rig.sidecar.signal(signal);
    try {
      await sleep(1500);
      expect((await json(response)).data.at(-1).embedding).toBe(base64Of(vectorOf("chunk 2047", 4096)));
    } finally {
      await mend();
    }
  });

  test("if their store is frozen or restarts, and they outlive both that and the loss of the other store", async () => {
    const [embed, via] = [pipeline(), await caching(await gatewayWith({ timeout_ms: 500 }))];
    await embed("a", { via });
    rig.ownRedis.signal("SIGSTOP");
    expect(await embed("a", { via })).toMatchObject({ reason: "unavailable", vectors: [vectorOf("a")] });
    await Promise.all([rig.ownRedis.stop(), command(rig.redis, "FLUSHALL")]);
    // The client drops its connection two seconds after an unanswered command, even a new connection.
    await sleep(2000);
    await rig.ownRedis.start().listening();
    await caching();
    expect((await embed("a", { via })).status).toBe("Hit");
  });
});

describe("deleting", () => {
  const prune = (...args) => cli("embeddings", "prune", ...args);
  const missing = async (embed, input) => {
    rig.provider.calls.length = 0;
    await embed(input, { headers: { "cache-control": "no-store" } });
    return sentUpstream().flat();
  };
  beforeEach(async () => {
    await command(rig.ownRedis, "FLUSHALL");
  });

  test("a purge reaches embeddings, and they leave the store", async () => {
    const embed = pipeline();
    for (const model of ["e", "other"]) await embed(["a", "b"], { fields: { model } });
    expect((await cli("purge", "--model", "e")).code).toBe(0);
    expect(await missing(embed, ["a", "b"])).toEqual(["a", "b"]);
    await until(async () => (await stored()) === 2, "the sweep");
    expect((await embed("a", { fields: { model: "other" } })).status).toBe("Hit");
  });

  test("prune --unused-for counts from the last use, and a dry run deletes nothing", async () => {
    const [embed, chunks] = [pipeline(), texts(1200)];
    await embed(chunks);
    await sleep(3000);
    expect((await prune("--unused-for", "3s", "--dry-run")).stdout).toBe("Would delete 1200 of 1200 embeddings.\n");
    await embed(chunks.slice(200));
    expect((await prune("--unused-for", "3s")).stdout).toBe("Deleted 200 of 1200 embeddings.\n");
    expect(await missing(embed, chunks)).toEqual(chunks.slice(0, 200));
  });

  test("prune --keep spares the listed texts and keys, and other models", async () => {
    const embed = pipeline();
    await embed(["a", "two\nlines", "by key", "gone"]);
    await embed("gone", { fields: { model: "other" } });
    const list = configFile(
      `"a"\n{"text":"two\\nlines"}\n"${createHash("sha256").update("by key").digest("hex")}"\n`,
      "live.jsonl",
    );
    expect((await prune("--keep", list, "--model", "e")).stdout).toBe(
      "Deleted 1 of 4 embeddings. 3 are in the list.\n",
    );
    expect([await missing(embed, ["a", "two\nlines", "by key", "gone"]), await stored()]).toEqual([["gone"], 4]);
  });

  test.each([
    [[], "Say what to prune"],
    [["--keep", configFile("\n \n", "live.txt")], "the list is empty"],
    [["--keep", configFile("another project's text", "live.txt")], "Nothing in the list is cached"],
    [["--unused-for", "7"], "a number and a unit"],
  ])("prune %j is refused", async (args, message) => {
    await pipeline()("a");
    expect(await prune(...args)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
    expect(await stored()).toBe(1);
  });
});
