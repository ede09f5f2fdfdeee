import { randomUUID } from "node:crypto";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import { ChatOpenAI } from "@langchain/openai";
import { generateText, jsonSchema, streamText } from "ai";
import { Ollama } from "ollama";
import OpenAI from "openai";
import { beforeAll, describe, expect, test } from "vitest";
import { run } from "../../dist/runtime/pip.js";
import { cacheFolder, fillOnce } from "../../dist/sidecar/folders.js";
import { answerAnyApi } from "../support/apis.ts";
import { useGateway } from "../support/client.ts";

const rig = useGateway({ allow: ["tool_calls"] });
beforeAll(() => {
  rig.provider.handler = (response, call) => answerAnyApi(response, { ...call, answer: "Paris, or «París» 😀." });
});

const QUESTION = "What is the capital of France?";
const messages = [{ role: "user", content: QUESTION }];
const parameters = { type: "object", properties: { city: { type: "string" } } };
const FUNCTION = { name: "weather", description: "Tells the weather.", parameters };
/** What is new in every real reply too. */
const FRESH = /^(?:created|created_at|responseId|sdkHttpResponse)$/;

async function collect(stream) {
  const items = [];
  for await (const item of await stream) items.push(item);
  return items;
}

const joined = (items, textOf) => items.map((item) => textOf(item) ?? "").join("");

async function vercel(model, streamed, tools) {
  const options = {
    model,
    prompt: QUESTION,
    maxOutputTokens: 99,
    tools: tools && { weather: { inputSchema: jsonSchema(parameters) } },
  };
  const result = streamed
    ? streamText({ ...options, onError: ({ error }) => expect.unreachable(String(error)) })
    : await generateText(options);
  const calls = (await result.toolCalls).map(({ toolName, input }) => ({ toolName, input }));
  return [
    await result.text,
    await result.reasoningText,
    await result.finishReason,
    (await result.usage).totalTokens,
    calls,
  ];
}

async function langchain(url, apiKey, streamed, tools, useResponsesApi) {
  const plain = new ChatOpenAI({ model: "m", apiKey, useResponsesApi, configuration: { baseURL: `${url}/v1` } });
  const model = tools ? plain.bindTools([{ type: "function", function: FUNCTION }]) : plain;
  const message = streamed
    ? (await collect(model.stream(QUESTION))).reduce((all, chunk) => all.concat(chunk))
    : await model.invoke(QUESTION);
  return [message.text, message.tool_calls, message.usage_metadata, message.additional_kwargs.reasoning];
}

/** Each gives what its SDK makes of one call, with only the base URL changed. */
const CLIENTS = {
  "openai, chat": (url, apiKey, streamed, tools) => {
    const { completions } = new OpenAI({ apiKey, baseURL: `${url}/v1` }).chat;
    const body = { model: "m", messages, tools: tools && [{ type: "function", function: FUNCTION }] };
    return streamed
      ? completions.stream({ ...body, stream_options: { include_usage: true } }).finalChatCompletion()
      : completions.create(body);
  },
  "openai, responses": async (url, apiKey, streamed, tools) => {
    const { responses } = new OpenAI({ apiKey, baseURL: `${url}/v1` });
    const body = { model: "m", input: QUESTION, tools: tools && [{ type: "function", ...FUNCTION }] };
    if (!streamed) return responses.create(body);
    const stream = responses.stream(body);
    return [joined(await collect(stream), ({ delta }) => delta), await stream.finalResponse()];
  },
  "@anthropic-ai/sdk": (url, apiKey, streamed, tools) => {
    const client = new Anthropic({ apiKey, baseURL: url });
    const body = {
      model: "m",
      max_tokens: 99,
      messages,
      tools: tools && [{ name: "weather", input_schema: parameters }],
    };
    return streamed ? client.messages.stream(body).finalMessage() : client.messages.create(body);
  },
  "@google/genai": async (url, apiKey, streamed, tools) => {
    const { models } = new GoogleGenAI({ apiKey, httpOptions: { baseUrl: url } });
    const body = {
      model: "m",
      contents: QUESTION,
      config: { tools: tools && [{ functionDeclarations: [{ name: "weather" }] }] },
    };
    if (!streamed) return models.generateContent(body);
    const chunks = await collect(models.generateContentStream(body));
    const parts = chunks.flatMap(({ candidates }) => candidates[0].content.parts);
    return [
      joined(parts, (part) => (part.thought ? "" : part.text)),
      joined(parts, (part) => (part.thought ? part.text : "")),
      chunks.at(-1),
    ];
  },
  "ollama, chat": async (host, key, stream, tools) => {
    const reply = new Ollama({ host, headers: { authorization: key } }).chat({
      model: "m",
      messages,
      stream,
      tools: tools && [{ type: "function", function: FUNCTION }],
    });
    if (!stream) return reply;
    const lines = await collect(reply);
    return [
      joined(lines, ({ message }) => message.content),
      joined(lines, ({ message }) => message.thinking),
      lines.flatMap(({ message }) => message.tool_calls ?? []),
      lines.at(-1),
    ];
  },
  "ollama, generate": async (host, key, stream) => {
    const reply = new Ollama({ host, headers: { authorization: key } }).generate({
      model: "m",
      prompt: QUESTION,
      stream,
    });
    if (!stream) return reply;
    const lines = await collect(reply);
    return [joined(lines, ({ response }) => response), joined(lines, ({ thinking }) => thinking), lines.at(-1)];
  },
  "ai, OpenAI chat": (url, apiKey, ...rest) =>
    vercel(createOpenAI({ apiKey, baseURL: `${url}/v1` }).chat("m"), ...rest),
  "ai, OpenAI responses": (url, apiKey, ...rest) =>
    vercel(createOpenAI({ apiKey, baseURL: `${url}/v1` })("m"), ...rest),
  "ai, Anthropic": (url, apiKey, ...rest) => vercel(createAnthropic({ apiKey, baseURL: `${url}/v1` })("m"), ...rest),
  "ai, Google": (url, apiKey, ...rest) =>
    vercel(createGoogleGenerativeAI({ apiKey, baseURL: `${url}/v1beta` })("m"), ...rest),
  "@langchain/openai, chat": (...all) => langchain(...all, false),
  "@langchain/openai, responses": (...all) => langchain(...all, true),
};

function comparable(result) {
  const steady = (name, value) =>
    FRESH.test(name)
      ? undefined
      : name === "id" && /^(?:chatcmpl-|msg_)(?:upstream|[0-9a-f]{29})$/.test(value)
        ? "fresh"
        : value;
  return JSON.parse(JSON.stringify(result, steady));
}

describe.each(Object.entries(CLIENTS))("%s", (_name, call) => {
  test.each([
    ["text", undefined],
    ["a tool call", true],
  ])(
    "gets from a hit what it gets from the provider, streamed or not, whichever was stored: %s",
    async (_kind, tools) => {
      const direct = async (streamed) => comparable(await call(rig.provider.url, "key", streamed, tools));
      const expected = [await direct(false), await direct(true)];
      expect(JSON.stringify(expected)).toMatch(/París|León/);
      for (const first of [false, true]) {
        const [key, calls] = [randomUUID(), rig.provider.count];
        for (const streamed of [first, false, true]) {
          expect(comparable(await call(rig.gateway.url, key, streamed, tools))).toEqual(expected[Number(streamed)]);
        }
        expect(rig.provider.count - calls).toBe(1);
      }
    },
  );
});

const hasPip = await run("python3", ["-m", "pip", "--version"]).then(Boolean, () => false);

test.skipIf(!hasPip)("Python's openai hits what Node's stored (skipped without pip)", async () => {
  const packages = await fillOnce(cacheFolder("python-openai"), async (folder) => {
    await run("python3", ["-m", "pip", "install", "--quiet", "--no-compile", "--target", folder, "openai"]);
  });
  const key = randomUUID();
  for (const name of ["openai, chat", "openai, responses"]) await CLIENTS[name](rig.gateway.url, key, false);
  const calls = rig.provider.count;
  const script = `
import sys
packages, url, key, question = sys.argv[1:]
sys.path.insert(0, packages)
sys.stdout.reconfigure(encoding="utf-8")
from openai import OpenAI
client = OpenAI(api_key=key, base_url=url + "/v1")
chat = dict(model="m", messages=[{"role": "user", "content": question}])
print(client.chat.completions.create(**chat).choices[0].message.content)
with client.chat.completions.stream(**chat) as stream:
    print(stream.get_final_completion().choices[0].message.content)
with client.responses.stream(model="m", input=question) as stream:
    print(stream.get_final_response().output_text)`;
  const { stdout } = await run("python3", ["-c", script, packages, rig.gateway.url, key, QUESTION]);
  expect(stdout).toBe("Paris, or «París» 😀.\n".repeat(3));
  expect(rig.provider.count).toBe(calls);
});
