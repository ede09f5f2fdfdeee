import { setTimeout as sleep } from "node:timers/promises";
import { brotliCompressSync, gzipSync } from "node:zlib";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { bodyOf, caller, chunksOf, useGateway } from "../support/client.ts";
import { answer, completionOf, eventsOf, sendJson, startEvents, USAGE } from "../support/provider.ts";
import { until } from "../support/servers.ts";

const rig = useGateway();
const QUESTION = "What is the capital of Peru?";
const STREAM = { fields: { stream: true } };
const WITH_USAGE = { fields: { stream: true, stream_options: { include_usage: true } } };
const events =
  (...args) =>
  (response) =>
    startEvents(response).end(eventsOf(...args).join(""));
const json =
  (...args) =>
  (response) =>
    sendJson(response, ...args);

function sdk() {
  return new OpenAI({ baseURL: `${rig.gateway.url}/v1`, apiKey: caller(rig.gateway).key, maxRetries: 0 }).chat
    .completions;
}

describe("capture and replay", () => {
  test.each(["\r\n", "\r"])(
    "events that end in %j, open with the role and close with usage hit with the whole text",
    async (newline) => {
      const ask = caller(rig.gateway);
      rig.provider.script.push(events(["Es ", "Lima."], { newline, usage: true }));
      await ask(QUESTION, WITH_USAGE);
      expect(await ask(QUESTION, STREAM)).toMatchObject({ status: "Hit", content: "Es Lima." });
    },
  );

  test("a reply written a byte at a time is exact for both callers, and its first token is not held back", async () => {
    const completions = sdk();
    const [role, first, ...rest] = eventsOf(["Año", " 😀", " 文書"]);
    let hasFirstToken = false;
    rig.provider.script.push(async (response) => {
      startEvents(response).write(role + first);
      await until(() => hasFirstToken, "the first token");
      for (const byte of Buffer.from(rest.join("")))
        await new Promise((resolve) => response.write(Buffer.of(byte), () => setTimeout(resolve)));
      response.end();
    });
    const stream = completions.stream(bodyOf(QUESTION)).on("content", () => {
      hasFirstToken = true;
    });
    expect(await stream.finalContent()).toBe("Año 😀 文書");
    await sleep(100);
    expect(await completions.stream(bodyOf(QUESTION)).finalContent()).toBe("Año 😀 文書");
  });

  test("one entry serves the openai client, streamed or not", async () => {
    const [a, b] = [sdk(), sdk()];
    const plain = await a.create(bodyOf(QUESTION));
    const streamed = await b.stream(bodyOf(QUESTION)).finalChatCompletion();
    const count = rig.provider.count;
    expect((await a.stream(bodyOf(QUESTION)).finalChatCompletion()).choices).toMatchObject(plain.choices);
    const converted = await b.create(bodyOf(QUESTION));
    expect(converted).toMatchObject({ object: "chat.completion", model: "m", usage: { total_tokens: 0 } });
    expect(converted.choices).toMatchObject([
      { index: 0, finish_reason: "stop", message: { role: "assistant", content: streamed.choices[0].message.content } },
    ]);
    expect(rig.provider.count).toBe(count);
  });

  test("reasoning comes back before the answer", async () => {
    const ask = caller(rig.gateway);
    rig.provider.script.push(events([{ reasoning_content: "Think" }, { reasoning_content: "ing." }, "Lima."]));
    await ask(QUESTION, STREAM);
    const deltas = chunksOf((await ask(QUESTION, STREAM)).text).map((chunk) => chunk.choices[0].delta);
    expect(deltas.map((delta) => delta.reasoning_content || delta.content).filter(Boolean)).toEqual([
      "Thinking.",
      "Lima.",
    ]);
    expect(JSON.parse((await ask(QUESTION)).text).choices[0].message).toMatchObject({
      reasoning_content: "Thinking.",
      content: "Lima.",
    });
  });

  test("usage comes back only where asked for, and is never made up for a caller who asks", async () => {
    const ask = caller(rig.gateway);
    await ask(QUESTION, STREAM);
    expect(await ask(QUESTION, WITH_USAGE)).toMatchObject({ status: "Miss", reason: "unreplayable" });
    const asked = await ask(QUESTION, WITH_USAGE);
    expect([asked.status, chunksOf(asked.text).at(-1).usage]).toEqual(["Hit", USAGE]);
    const unasked = await ask(QUESTION, STREAM);
    expect([
      unasked.status,
      chunksOf(unasked.text).filter((chunk) => chunk.usage || chunk.choices.length === 0),
    ]).toEqual(["Hit", []]);
  });

  test("each repeat has an id of its own, and tokens count once as spent, then as saved", async () => {
    const gateway = await rig.another();
    const ask = caller(gateway);
    await ask(QUESTION);
    const ids = [];
    for (let i = 0; i < 4; i++)
      ids.push([...new Set(chunksOf((await ask(QUESTION, STREAM)).text).map(({ id }) => id))]);
    expect(new Set(ids.flat()).size).toBe(4);
    for (const ofOneStream of ids) expect(ofOneStream).toEqual([expect.stringMatching(/^chatcmpl-[0-9a-f]{29}$/)]);
    await expect.poll(gateway.stats).toMatchObject({
      tokens_spent: 12,
      tokens_saved: 48,
      "requests.hit.exact": 4,
      "requests.miss.no_match": 1,
      "replies.stored": 1,
    });
    expect(await (await fetch(`${gateway.admin}/stats/prometheus`)).text()).toMatch(
      /^idem_requests\{(?=.*status="miss")(?=.*reason="no_match").*\} 1$/m,
    );
  });

  test.each([
    ["gzip", gzipSync],
    ["br", brotliCompressSync],
  ])("a reply in %s hits for a caller who accepts none, without the upstream's headers", async (encoding, compress) => {
    const ask = caller(rig.gateway);
    const compressed = compress(JSON.stringify(completionOf("Lima.")));
    rig.provider.script.push((response) =>
      response
        .writeHead(200, { "content-encoding": encoding, "set-cookie": "s=1", "x-request-id": "r" })
        .end(compressed),
    );
    expect((await ask(QUESTION, { headers: { "accept-encoding": encoding } })).bytes).toEqual(compressed);
    const second = await ask(QUESTION);
    expect([
      second.status,
      second.content,
      second.headers["content-encoding"],
      second.headers["set-cookie"],
      second.headers["x-request-id"],
    ]).toEqual(["Hit", "Lima.", undefined, undefined, undefined]);
  });

  test("the access log has Kong's fields, and no prompt, answer or credential", async () => {
    const ask = caller(rig.gateway);
    const path = "/v1/chat/completions?key=SECRET";
    const { key } = await ask(QUESTION, { path });
    await ask("Which city is the capital of Peru?", { path });
    const lines = () => rig.gateway.stdout.split("\n").filter((line) => line.includes(key));
    await expect.poll(() => lines().length).toBe(2);
    const [miss, hit] = lines().map((line) => JSON.parse(line).ai.proxy.cache);
    const number = expect.stringMatching(/^[\d.]+$/);
    expect(miss).toMatchObject({
      cache_status: "Miss",
      reason: "no_match",
      fetch_latency: number,
      embeddings_latency: number,
      embeddings_provider: "local",
    });
    expect(hit).toMatchObject({
      cache_status: "Hit",
      match: "semantic",
      similarity: number,
      confidence: number,
      tokens_saved: "12",
    });
    expect(lines().join()).not.toMatch(new RegExp(`Peru|Reply|SECRET|${ask.key}`));
  });
});

describe("a repeat goes upstream after", () => {
  const toolCall = { tool_calls: [{ index: 0, id: "c", type: "function", function: { name: "f", arguments: "{}" } }] };
  const broken = (response) =>
    startEvents(response).write(eventsOf(["Li"]).slice(0, 2).join(""), () => response.destroy());

  test.each([
    ...[400, 429, 503].map((status) => [`a ${status}`, json(completionOf("Lima."), status), "upstream_error"]),
    ["an error inside a 200", json({ error: { message: "no" } }), "upstream_error"],
    [
      "an error inside a stream",
      (response) =>
        startEvents(response).end(
          eventsOf(["Lima."]).toSpliced(-1, 0, 'data: {"error":{"message":"no"}}\n\n').join(""),
        ),
      "upstream_error",
    ],
    ["a stream that breaks off", broken, "unfinished"],
    ["a stream that closes without [DONE]", events(["Lima."], { done: false }), "unfinished"],
    ["[DONE] with no finish reason", events(["Lima."], { finish: null }), "unfinished"],
    ["finish_reason length", json(completionOf("Li", { finish: "length" })), "cut_off"],
    ["a filtered answer", json(completionOf("Li", { finish: "content_filter" })), "refused"],
    ["a refusal", events([{ refusal: "No." }]), "refused"],
    ["no content", json(completionOf(" ")), "empty"],
    ["a forced tool call", events(["Calling.", toolCall]), "tool_calls"],
    [
      "an answer built on a search",
      json(completionOf("Lima.", { message: { annotations: [{ type: "url_citation" }] } })),
      "tool_results",
    ],
    ["an answer with a card number", json(completionOf("Use 4111 1111 1111 1111.")), "pii"],
    [
      "Cache-Control: no-store",
      (response, call) => answer(response, call, "Lima.", { "cache-control": "no-store" }),
      "no_store",
    ],
  ])("%s", async (_name, respond, reason) => {
    const ask = caller(rig.gateway);
    const counted = async () => (await rig.gateway.stats())[`replies.${reason}`] ?? 0;
    const before = await counted();
    rig.provider.script.push(respond);
    await ask(QUESTION).catch(() => {});
    await expect.poll(counted).toBe(before + 1);
    expect(await ask(QUESTION)).toMatchObject({ status: "Miss", content: rig.provider.calls.at(-1).answer });
  });

  test("a stream whose client leaves", async () => {
    const completions = sdk();
    let isClosed = false;
    rig.provider.script.push((response) => {
      startEvents(response).write(eventsOf(["Li"]).slice(0, 2).join(""));
      response.on("close", () => {
        isClosed = true;
      });
    });
    const stream = await completions.create(bodyOf(QUESTION, { stream: true }));
    stream.controller.abort();
    await until(() => isClosed, "the upstream to see the client leave");
    expect((await completions.create(bodyOf(QUESTION))).choices[0].message.content).toBe(
      rig.provider.calls.at(-1).answer,
    );
  });
});
