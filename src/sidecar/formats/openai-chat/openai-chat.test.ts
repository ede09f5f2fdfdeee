import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { decodeBody } from "../encoding.ts";
import { readChat } from "./read.ts";
import { renderChat } from "./render.ts";

const stream = (...chunks) =>
  [...chunks.map((chunk) => JSON.stringify(chunk)), "[DONE]"].map((data) => `data: ${data}\n\n`).join("");
const piece = (delta, more = {}) => ({ id: "c-1", choices: [{ index: 0, delta, ...more }] });
const STOP = piece({}, { finish_reason: "stop" });

/** What the official client makes of a body. */
async function throughSdk(body, streamed) {
  const fetch = async () =>
    new Response(body, { headers: { "content-type": streamed ? "text/event-stream" : "application/json" } });
  const { completions } = new OpenAI({ apiKey: "none", fetch }).chat;
  const { choices } = await (streamed
    ? completions.stream({ messages: [] }).finalChatCompletion()
    : completions.create({ messages: [] }));
  return choices.map(({ message, finish_reason, logprobs }) => [message.content, finish_reason, logprobs?.content]);
}

test("interleaved choices, logprobs and unknown fields survive both deliveries", async () => {
  const token = (text) => ({ logprobs: { content: [{ token: text, logprob: -1 }] } });
  const body = stream(
    piece({ role: "assistant" }),
    { ...piece({ content: "a" }, token("a")), vendor: 1 },
    piece({ role: "assistant", content: "x" }, { index: 1 }),
    piece({ content: "b" }, token("b")),
    STOP,
    piece({}, { index: 1, finish_reason: "stop" }),
  );
  for (const streamed of [true, false]) {
    const rendered = renderChat(readChat(body).result.reply, { streamed, usage: false }).body.toString();
    expect(await throughSdk(rendered, streamed)).toEqual(await throughSdk(body, true));
    expect(rendered).toContain('"vendor":1');
  }
});

test.each([
  [
    "one choice of two unfinished",
    stream(piece({ content: "a" }), piece({ content: "x" }, { index: 1 }), STOP),
    "unfinished",
  ],
  [
    "an unknown field sent in pieces",
    stream(piece({ content: "a", thought: "1" }), piece({ thought: "2" }), STOP),
    "unreplayable",
  ],
  ["words after the finish", stream(piece({ content: "a" }), STOP, piece({ content: "b" })), "unreplayable"],
  [
    "a service's own event",
    `event: sources\ndata: {"a":1}\n\n${stream(piece({ content: "a" }), STOP)}`,
    "unreplayable",
  ],
  ["a damaged event", `data: {"cho\n\n${stream(piece({ content: "a" }), STOP)}`, "malformed"],
  ["another API's shape", '{"content":[{"type":"text","text":"a"}]}', "malformed"],
])("a reply with %s is not stored", (_name, body, fault) => {
  expect(readChat(body).result).toBe(fault);
});

test("the id's offsets count bytes, and ignore text that looks like an id", () => {
  const { body, idOffsets, idLength } = renderChat(
    readChat(stream(piece({ content: 'ñ😀 {"id":"c-0000' }), STOP)).result.reply,
    { streamed: true, usage: false },
  );
  for (const offset of idOffsets) body.fill("f", offset, offset + idLength);
  const chunks = [...body.toString().matchAll(/^data: (\{.*)$/gm)].map((match) => JSON.parse(match[1]));
  expect(new Set(chunks.map(({ id }) => id))).toEqual(new Set([`c-${"f".repeat(29)}`]));
  expect(chunks[1].choices[0].delta.content).toBe('ñ😀 {"id":"c-0000');
});

test("decompression stops at the cap, and what is not UTF-8 is no text", async () => {
  expect(await decodeBody(gzipSync(Buffer.alloc(1e7)), "gzip", 1000)).toEqual({ fault: "too_large" });
  expect(await decodeBody(Buffer.of(0xff), "", 1000)).toEqual({ fault: "malformed" });
  expect(await decodeBody(Buffer.from("{}"), "zstd", 1000)).toEqual({ fault: "malformed" });
});

const RECORDED = join(import.meta.dirname, "../../../../../shared/data/wire/openai-chat");

describe.skipIf(!existsSync(RECORDED))("recorded exchanges (skipped without ../shared)", () => {
  const FAULTS = {
    error: "upstream_error",
    length: "cut_off",
    "content-filter": "refused",
    refusal: "refused",
    "tool-calls": "tool_calls",
    "forced-tool": "tool_calls",
    perplexity: "unfinished",
    "mistral-thinking": "unreplayable",
  };

  test.each(existsSync(RECORDED) ? readdirSync(RECORDED) : [])("%s", async (file) => {
    const { request, response } = JSON.parse(readFileSync(join(RECORDED, file), "utf8"));
    const { result } = readChat(response);
    const fault = Object.entries(FAULTS).find(([name]) => file.includes(name))?.[1];
    if (fault) return expect(result).toBe(fault);
    for (const streamed of [true, false]) {
      expect(await throughSdk(renderChat(result.reply, { streamed, usage: false }).body, streamed)).toEqual(
        await throughSdk(response, request.stream),
      );
    }
  });
});
