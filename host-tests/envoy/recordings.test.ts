import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as turn } from "node:timers/promises";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { beforeAll, describe, expect, inject, test } from "vitest";
import { PATIENT, post } from "../support/client.ts";
import { startProvider } from "../support/provider.ts";
import { ready, startEnvoy, startSidecar, stopAll, until } from "../support/servers.ts";

// Real providers' exchanges, which are not part of this repository. Each is a JSON file with
// `path`, `request`, `status`, `content_type` and `response`, in a folder for its API.

const FOLDER = process.env.IDEM_RECORDINGS ?? join(import.meta.dirname, "../../../shared/data/wire");
const FILES = existsSync(FOLDER)
  ? readdirSync(FOLDER, { recursive: true }).filter((name) => name.endsWith(".json"))
  : [];

/** By part of a file's name: why the request is bypassed, or else why its reply is not stored. */
const BYPASSES = {
  background: "stateful",
  conversation: "stateful",
  "previous-response": "stateful",
  "cached-content": "remote_input",
};
const FAULTS = {
  error: "upstream_error",
  length: "cut_off",
  "content-filter": "refused",
  refusal: "refused",
  safety: "refused",
  blocked: "refused",
};
const reasonIn = (reasons, file) => Object.entries(reasons).find(([part]) => file.includes(part))?.[1];

let state = 1;
function randomBelow(limit) {
  state = (state * 48271) % 2147483647;
  return state % limit;
}

function shredded(text) {
  const [bytes, chunks] = [Buffer.from(text), []];
  for (let at = 0; at < bytes.length; at += chunks.at(-1).length)
    chunks.push(bytes.subarray(at, at + 1 + randomBelow(randomBelow(2) ? 9 : 900)));
  return chunks;
}

const serving = (body, streamed) => ({
  apiKey: "none",
  fetch: async () =>
    new Response(body, { headers: { "content-type": streamed ? "text/event-stream" : "application/json" } }),
});
const objectsOf = (body) =>
  /^\s*[[{]/.test(body)
    ? [JSON.parse(body)].flat()
    : [...body.matchAll(/^data: (\{.*)$/gm)].map((match) => JSON.parse(match[1]));
const wordsIn = (content) =>
  Array.isArray(content) ? content.map((part) => part.text ?? wordsIn(part.thinking)).join("") : (content ?? "");

/** What a body says, by each API's own SDK where that gathers a stream. */
const CONTENT = {
  async "openai-chat"(body, streamed) {
    const { completions } = new OpenAI(serving(body, streamed)).chat;
    const { choices } = await (streamed
      ? completions.stream({ messages: [] }).finalChatCompletion()
      : completions.create({ messages: [] }));
    // The SDK does not gather reasoning, nor content that comes as a list.
    const said = (index, field) =>
      objectsOf(body)
        .flatMap((object) => object.choices.filter((choice) => choice.index === index))
        .map((choice) => wordsIn((choice.delta ?? choice.message)[field]))
        .join("");
    return choices.map(({ index, message, finish_reason }) => [
      ["content", "reasoning", "reasoning_content"].map((field) => said(index, field)),
      message.tool_calls?.map(({ id, function: { name, arguments: given } }) => [id, name, given]),
      finish_reason,
    ]);
  },
  async "openai-responses"(body, streamed) {
    if (streamed) await new OpenAI(serving(body, true)).responses.stream({}).done();
    const { output, usage } = streamed ? objectsOf(body).at(-1).response : JSON.parse(body);
    return [output, usage];
  },
  async "anthropic-messages"(body, streamed) {
    const { messages } = new Anthropic(serving(body, streamed));
    const request = { max_tokens: 1, messages: [] };
    const { content, stop_reason, stop_sequence, usage } = await (streamed
      ? messages.stream(request).finalMessage()
      : messages.create(request));
    return JSON.parse(JSON.stringify([content, stop_reason, stop_sequence, usage]));
  },
  gemini(body) {
    const replies = objectsOf(body);
    const parts = replies.flatMap(({ candidates }) => candidates[0].content.parts);
    const text = (isThought) => wordsIn(parts.filter((part) => "text" in part && Boolean(part.thought) === isThought));
    const { candidates, usageMetadata } = replies.at(-1);
    return [
      text(true),
      text(false),
      parts.flatMap((part) => part.functionCall ?? []),
      parts.flatMap((part) => part.thoughtSignature ?? []),
      candidates[0].finishReason,
      usageMetadata,
    ];
  },
  "openai-embeddings": (body) => JSON.parse(body).data.map(({ index, embedding }) => [index, embedding]),
};

/** The same request in the other delivery. */
function otherDelivery(path, { stream, stream_options: _options, ...request }) {
  if (!path.includes("enerateContent")) return [path, { ...request, stream: !stream }];
  return [
    path.includes(":stream")
      ? path.replace(/:stream.*/, ":generateContent")
      : path.replace(/:generate.*/, ":streamGenerateContent?alt=sse"),
    request,
  ];
}

describe.skipIf(FILES.length === 0)("recorded exchanges (skipped without IDEM_RECORDINGS)", () => {
  const rig = {};
  beforeAll(async () => {
    rig.provider = await startProvider();
    const sidecar = await startSidecar(inject("redis"), { args: ["--upstream", rig.provider.url] });
    await ready(sidecar);
    const allow = ["tool_calls", "tool_results", "actions", "personal", "timely", "pii"];
    rig.gateway = await startEnvoy(sidecar, rig.provider, { ...PATIENT, mode: "exact", allow });
    return () => stopAll().then(rig.provider.close);
  });

  test.each(FILES)("%s", async (file) => {
    const {
      path,
      request,
      status,
      content_type: type,
      response,
    } = JSON.parse(readFileSync(join(FOLDER, file), "utf8"));
    const api = file.split("/")[0];
    rig.provider.handler = async (reply) => {
      reply.writeHead(status, {
        "content-type": type,
        "set-cookie": "a=1",
        "x-request-id": "upstream",
        "x-ratelimit-remaining": "9",
      });
      for (const chunk of shredded(response)) await turn(reply.write(chunk));
      reply.end();
    };
    const headers = { authorization: randomUUID() };
    const send = (target, body) =>
      post(rig.gateway.url, { chunks: shredded(JSON.stringify(body)) }, { path: target, headers });
    const before = await rig.gateway.stats();
    const first = await send(path, request);
    expect(first.code).toBe(status);
    if (api !== "openai-embeddings" || status !== 200) expect(first.text).toBe(response);

    const bypass =
      reasonIn(BYPASSES, file) ??
      (/"(?:url|image_url)":"http/.test(JSON.stringify(request)) ? "remote_input" : undefined);
    const fault = reasonIn(FAULTS, file);
    if (bypass) return expect([first.status, first.reason]).toEqual(["Bypass", bypass]);
    if (fault) {
      const counter = `replies.${fault}`;
      if (api !== "openai-embeddings")
        await until(async () => (await rig.gateway.stats())[counter] > (before[counter] ?? 0), counter, 5000);
      return expect((await send(path, request)).status).not.toBe("Hit");
    }
    const streamed = file.endsWith("-stream.json");
    const expected = await CONTENT[api](response, streamed);
    const deliveries = [
      [path, request, streamed],
      ...(api === "openai-embeddings" ? [] : [[...otherDelivery(path, request), !streamed]]),
    ];
    for (const [target, body, isStreamed] of deliveries) {
      const hit = await send(target, body);
      expect([hit.status, hit.reason]).toEqual(["Hit", undefined]);
      expect(await CONTENT[api](hit.text, isStreamed)).toEqual(expected);
      expect(Object.keys(hit.headers).join()).not.toMatch(/cookie|request-id|ratelimit/);
    }
  });
});
