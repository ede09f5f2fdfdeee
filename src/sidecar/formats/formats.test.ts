import { gzipSync } from "node:zlib";
import fc from "fast-check";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { answerAnyApi } from "../../../host-tests/support/apis.ts";
import { decodeBody } from "./encoding.ts";
import { FORMATS } from "./formats.ts";

const delivery = (streamed, wants = [], echoes = {}) => ({ streamed, wants, echoes });
const read = (name, body, given = delivery(true)) => FORMATS[name].read(body, given).result;
const replay = (name, body, wanted) => FORMATS[name].render(read(name, body).reply, wanted)?.body.toString();

const stream = (...chunks) =>
  [...chunks.map((chunk) => JSON.stringify(chunk)), "[DONE]"].map((data) => `data: ${data}\n\n`).join("");
const piece = (delta, more = {}) => ({ id: "c-1", choices: [{ index: 0, delta, ...more }] });
const STOP = piece({}, { finish_reason: "stop" });

/** What the mock provider sends. */
function bodyOf(url, json) {
  let sent = "";
  const response = {
    writeHead: () => response,
    end: (text) => {
      sent = text;
    },
  };
  answerAnyApi(response, { url, json, answer: "It is Paris." });
  return sent;
}

const STREAMS = [
  ["openai-chat", "/chat/completions"],
  ["openai-responses", "/responses"],
  ["anthropic", "/v1/messages"],
  ["gemini", "/m:streamGenerateContent?alt=sse"],
  ["gemini", "/m:streamGenerateContent"],
  ["ollama-chat", "/api/chat"],
  ["ollama-generate", "/api/generate"],
].map(([name, url]) => [name, url, bodyOf(url, { stream: true })]);

describe.each(STREAMS)("%s at %s", (name, _url, body) => {
  test("is not stored if it breaks off at any byte", () => {
    expect(read(name, body)).toMatchObject({ text: expect.stringContaining("It is Paris."), callsTools: false });
    const stored = Array.from(body.trimEnd(), (_, end) => end).filter(
      (end) => typeof read(name, body.slice(0, end)) !== "string",
    );
    expect(stored).toEqual([]);
  });

  test("is not stored with an error in it, or if it is another API's", () => {
    const error = '{"error":{"message":"overloaded"}}';
    expect(read(name, error)).toBe("upstream_error");
    const withError = body.startsWith("[")
      ? `[${error},${body.slice(1)}`
      : body.startsWith("{")
        ? `${error}\n${body}`
        : `data: ${error}\n\n${body}`;
    expect(read(name, withError)).toBe("upstream_error");
    for (const [other, , foreign] of STREAMS) if (other !== name) expect(read(name, foreign)).toBeTypeOf("string");
  });

  test("never throws at a damaged reply, and can replay whatever it accepts", () => {
    const values = [...body.matchAll(/(?<=":)(?:"[^"]*"|\d+|null|true|false|\[\]|\{\})/g)];
    const damaged = fc
      .tuple(fc.constantFrom(...values), fc.json({ maxDepth: 2 }))
      .map(([{ 0: old, index }, json]) => body.slice(0, index) + json + body.slice(index + old.length));
    fc.assert(
      fc.property(damaged, (text) => {
        const { reply } = read(name, text);
        if (reply) expect(FORMATS[name].render(reply, delivery(true)).body.length).toBeGreaterThan(0);
      }),
      { seed: 6, numRuns: 400 },
    );
  });
});

test.each([
  ["openai-responses", "/responses", '"status":"completed","error"', '"status":"queued","error"', "unfinished"],
  ["openai-responses", "/responses", '"output_text"', '"refusal"', "refused"],
  ["openai-responses", "/responses", "It is Paris.", " ", "empty"],
  ["anthropic", "/v1/messages", "end_turn", "pause_turn", "unfinished"],
  ["anthropic", "/v1/messages", "end_turn", "refusal", "refused"],
  ["anthropic", "/v1/messages", "It is Paris.", "", "empty"],
  ["anthropic", "/v1/messages", '"document_index":0', '"document_index":12345678901234567890', "unreplayable"],
  ["gemini", "/m:generateContent", "STOP", "RECITATION", "refused"],
  ["gemini", "/m:generateContent", "STOP", "OTHER", "unfinished"],
  ["gemini", "/m:generateContent", "It is Paris.", "", "empty"],
  ["ollama-chat", "/api/chat", '"stop"', '"length"', "cut_off"],
  ["ollama-generate", "/api/generate", '"stop"', '"load"', "unfinished"],
  ["ollama-generate", "/api/generate", "It is Paris.", "", "empty"],
])("%s at %s: with %s as %s, it is %s", (name, url, old, changed, fault) => {
  expect(read(name, bodyOf(url, { stream: false }).replace(old, changed))).toBe(fault);
});

describe("chat", () => {
  async function throughSdk(body, streamed) {
    const fetch = async () =>
      new Response(body, { headers: { "content-type": streamed ? "text/event-stream" : "application/json" } });
    const { completions } = new OpenAI({ apiKey: "none", fetch }).chat;
    const { choices } = await (streamed
      ? completions.stream({ messages: [] }).finalChatCompletion()
      : completions.create({ messages: [] }));
    return choices.map(({ message, finish_reason, logprobs }) => [
      message.content,
      message.tool_calls,
      finish_reason,
      logprobs?.content,
    ]);
  }

  test("interleaved choices and calls, logprobs and unknown fields survive both deliveries", async () => {
    const token = (text) => ({ logprobs: { content: [{ token: text, logprob: -1 }] } });
    const call = (index, more, fields = {}) =>
      piece({ tool_calls: [{ index, function: more, ...fields }] }, { index: 1 });
    const body = stream(
      piece({ role: "assistant" }),
      { ...piece({ content: "a" }, token("a")), vendor: 1 },
      piece({ role: "assistant" }, { index: 1 }),
      call(0, { name: "f", arguments: "{" }, { id: "one", type: "function" }),
      call(1, { name: "g", arguments: "[" }, { id: "two", type: "function" }),
      call(0, { arguments: "}" }),
      piece({ content: "b" }, token("b")),
      call(1, { arguments: "]" }),
      STOP,
      piece({}, { index: 1, finish_reason: "tool_calls" }),
    );
    for (const streamed of [true, false]) {
      const rendered = replay("openai-chat", body, delivery(streamed));
      expect(await throughSdk(rendered, streamed)).toEqual(await throughSdk(body, true));
      expect(rendered).toContain('"vendor":1');
    }
  });

  test("two pieces of a call in its first chunk, and token ids beside each delta, are joined", () => {
    const calls = (...pieces) => ({ tool_calls: pieces.map((each) => ({ index: 0, function: each })) });
    const body = stream(
      piece(calls({ name: "f", arguments: "" }, { arguments: "{" }), { token_ids: [1] }),
      piece(calls({ arguments: "}" }), { token_ids: [1] }),
      STOP,
    );
    expect(JSON.parse(replay("openai-chat", body, delivery(false))).choices).toMatchObject([
      { message: { tool_calls: [{ function: { name: "f", arguments: "{}" } }] }, token_ids: [1, 1] },
    ]);
  });

  test("reasoning details are joined, and keep their signature", () => {
    const detail = (fields) => piece({ reasoning_details: [{ type: "reasoning.text", index: 0, ...fields }] });
    const body = stream(
      detail({ text: "a" }),
      detail({ text: "b" }),
      detail({ signature: "s" }),
      piece({ content: "c" }),
      STOP,
    );
    expect(JSON.parse(replay("openai-chat", body, delivery(false))).choices[0].message.reasoning_details).toEqual([
      { type: "reasoning.text", index: 0, text: "ab", signature: "s" },
    ]);
  });

  test("a field in pieces that Idem cannot join is replayed to streaming callers alone", () => {
    const body = stream(piece({ content: "a", thought: "1" }), piece({ thought: "2" }), STOP);
    expect(replay("openai-chat", body, delivery(true))).toMatch(/"thought":"1".*"thought":"2"/s);
    expect(replay("openai-chat", body, delivery(false))).toBeUndefined();
  });

  test("usage that the provider streams unasked comes back on the finish chunk", () => {
    const rendered = replay(
      "openai-chat",
      stream(piece({ content: "a" }), { ...STOP, usage: { total_tokens: 3 } }),
      delivery(true),
    );
    expect(rendered.match(/.*"total_tokens":3.*/g)).toEqual([expect.stringContaining('"finish_reason":"stop"')]);
    expect(rendered).not.toContain("idem");
  });

  test.each([
    [
      "one choice of two unfinished",
      stream(piece({ content: "a" }), piece({ content: "x" }, { index: 1 }), STOP),
      "unfinished",
    ],
    ["a second finish reason", stream(piece({ content: "a" }, { finish_reason: "length" }), STOP), "unfinished"],
    [
      "arguments that break off",
      stream(piece({ tool_calls: [{ index: 0, function: { name: "f", arguments: '{"a' } }] }), STOP),
      "unfinished",
    ],
    ["words after the finish", stream(piece({ content: "a" }), STOP, piece({ content: "b" })), "unfinished"],
    [
      "a service's own event",
      `event: sources\ndata: {"a":1}\n\n${stream(piece({ content: "a" }), STOP)}`,
      "unreplayable",
    ],
    ["a damaged event", `data: {"cho\n\n${stream(piece({ content: "a" }), STOP)}`, "malformed"],
    [
      "thinking and no answer",
      stream(piece({ content: [{ type: "thinking", thinking: [{ type: "text", text: "a" }] }] }), STOP),
      "empty",
    ],
  ])("a reply with %s is not stored", (_name, body, fault) => {
    expect(read("openai-chat", body)).toBe(fault);
  });

  test("the id's offsets count bytes, and ignore text that looks like an id", () => {
    const text = `ñ😀 {"id":"c-${"0".repeat(29)}`;
    const { body, idOffsets, idLength } = FORMATS["openai-chat"].render(
      read("openai-chat", stream(piece({ content: text }), STOP)).reply,
      delivery(true),
    );
    for (const offset of idOffsets) body.fill("f", offset, offset + idLength);
    const chunks = [...body.toString().matchAll(/^data: (\{.*)$/gm)].map((match) => JSON.parse(match[1]));
    expect(new Set(chunks.map(({ id }) => id))).toEqual(new Set([`c-${"f".repeat(29)}`]));
    expect(chunks[1].choices[0].delta.content).toBe(text);
  });
});

describe("a service's own JSON", () => {
  const asking = (question) => delivery(false, [], { question });

  test("keeps its bytes, but gives each caller its own question where the reply repeats it", () => {
    const body = (query) =>
      `{ "query": ${query}, "id": 12345678901234567890, "answer": "Yes \\"{\\".", "sources": [{"title": "Is it?"}] }`;
    const { reply, text, isQuoted } = read("service", body('"Is it\\u003f"'), asking("Is it?"));
    expect([text, isQuoted]).toEqual(['Yes "{".', true]);
    expect(FORMATS.service.render(reply, asking('So, is "it"?')).body.toString()).toBe(body('"So, is \\"it\\"?"'));
  });

  test.each([
    ['{"answer":"Ye', "malformed"],
    ["data: {}\n\n", "malformed"],
    ['{"error":"no index"}', "upstream_error"],
    ['{"success":false,"answer":"a"}', "upstream_error"],
    ['{"code":500,"message":"timeout"}', "upstream_error"],
    ['{"output":{"question":"q","answer":""},"id":"a"}', "empty"],
    ['{"status":"queued","job":"a"}', "unfinished"],
    ['{"query":"q","result":"","sources":[]}', "empty"],
  ])("%s is not stored", (body, fault) => {
    expect(read("service", body, asking("q"))).toBe(fault);
  });
});

test("decompression stops at the cap, reads a stream that was left open, and takes only UTF-8", async () => {
  expect(await decodeBody(gzipSync(Buffer.alloc(1e7)), "gzip", 1000)).toEqual({ fault: "too_large" });
  expect(await decodeBody(gzipSync("data: [DONE]").subarray(0, -8), "gzip", 1000)).toEqual({ text: "data: [DONE]" });
  // A zstd frame with one block: "a", 200 times.
  const zstd = Buffer.from("28b52ffd20c843060061", "hex");
  expect([await decodeBody(zstd, "zstd", 200), await decodeBody(zstd, "zstd", 199)]).toEqual([
    { text: "a".repeat(200) },
    { fault: "too_large" },
  ]);
  expect(await decodeBody(Buffer.of(0xff), "", 1000)).toEqual({ fault: "malformed" });
  expect(await decodeBody(Buffer.from("{}"), "compress", 1000)).toEqual({ fault: "malformed" });
});
