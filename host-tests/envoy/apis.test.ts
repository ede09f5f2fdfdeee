import { randomUUID } from "node:crypto";
import { beforeAll, expect, test } from "vitest";
import { answerAnyApi } from "../support/apis.ts";
import { chunksOf, post, useGateway } from "../support/client.ts";
import { sendJson } from "../support/provider.ts";

const rig = useGateway({ question_fields: { "/ask": "/query" }, allow: ["tool_calls"] });
beforeAll(() => {
  rig.provider.handler = answerAnyApi;
});

const [ASKED, REWORDED] = ["How long does standard shipping take?", "What is the delivery time for standard shipping?"];
const GEMINI = "/v1beta/models/m";
const messages = (content) => ({ model: "m", messages: [{ role: "user", content }] });
const contents = (text) => ({ contents: [{ role: "user", parts: [{ text }] }] });
const answerIn = ({ text }) => /Reply number \d+/.exec(text)?.[0];

function client(authorization = randomUUID()) {
  return (path, body, via = rig.gateway) => post(via.url, body, { path, headers: { authorization } });
}

test("a rewording hits in each API's own shape, and the same text on another API misses", async () => {
  const send = client();
  const requests = [
    ["/v1/responses", (input) => ({ model: "m", input }), "output"],
    ["/v1/chat/completions", messages, "choices"],
    ["/v1/messages", messages, "stop_reason"],
    [`${GEMINI}:generateContent`, contents, "candidates"],
    ["/api/chat", (text) => ({ ...messages(text), stream: false }), "done_reason"],
    ["/api/generate", (prompt) => ({ model: "m", prompt, stream: false }), "response"],
  ];
  for (const [path, bodyOf, field] of requests) {
    const [miss, hit] = [await send(path, bodyOf(ASKED)), await send(path, bodyOf(REWORDED))];
    expect([miss.status, hit.status, hit.match, answerIn(hit)]).toEqual(["Miss", "Hit", "semantic", answerIn(miss)]);
    expect(JSON.parse(hit.text)).toHaveProperty(field);
  }
});

test("a Gemini stream hits with no [DONE], and each delivery gets its own framing within one second", async () => {
  const send = client();
  await send(`${GEMINI}:streamGenerateContent?alt=sse`, contents(ASKED));
  for (let round = 0; round < 3; round++) {
    const hits = [];
    for (const end of ["streamGenerateContent?alt=sse", "streamGenerateContent", "generateContent"])
      hits.push(await send(`${GEMINI}:${end}`, contents(ASKED)));
    expect(hits.map(({ status, text }) => [status, text[0]])).toEqual([
      ["Hit", "d"],
      ["Hit", "["],
      ["Hit", "{"],
    ]);
    expect(hits[0].text).toMatch(/\}\r\n\r\n$/);
    expect(
      new Set([...chunksOf(hits[0].text), ...JSON.parse(hits[1].text)].map(({ responseId }) => responseId)).size,
    ).toBe(2);
  }
});

test("a response keeps its id unless store is false, and repeats only this caller's settings", async () => {
  const send = client();
  const via = await rig.another({ ignore_fields: ["user", "metadata.trace"], ignore_system_prompts: true });
  const respond = async (fields, gateway) =>
    JSON.parse((await send("/v1/responses", { model: "m", input: ASKED, ...fields }, gateway)).text);
  await respond({ prompt_cache_key: "ana" });
  expect(await respond({})).toMatchObject({ id: "resp_upstream", prompt_cache_key: null });

  await respond({ store: false, user: "ana", metadata: { trace: "1" }, instructions: "Ana's prompt." }, via);
  const own = { user: "luis", metadata: { trace: "2" }, instructions: "Luis's prompt." };
  expect(await respond({ store: false, ...own }, via)).toMatchObject({
    id: expect.stringMatching(/^resp_[0-9a-f]{29}$/),
    ...own,
  });
});

test("a tool call is replayed for the very same request, and never for a rewording", async () => {
  const send = client();
  const statusOf = async (text) =>
    (await send("/v1/chat/completions", { ...messages(text), tools: [{ type: "function" }] })).status;
  expect([await statusOf(ASKED), await statusOf(ASKED), await statusOf(REWORDED)]).toEqual(["Miss", "Hit", "Miss"]);
});

test("a service's own endpoint hits without reaching it, and shows nobody else's question", async () => {
  const send = client();
  const replyTo = (query) => ({ query, answer: "Three days.", sources: [{ id: 7 }] });
  rig.provider.script.push((response, { json }) => sendJson(response, replyTo(json.query)));
  await send("/ask", { query: ASKED, top_k: 3 });
  const hit = await send("/ask", { query: REWORDED, top_k: 3 });
  expect([hit.match, JSON.parse(hit.text)]).toEqual(["semantic", replyTo(REWORDED)]);
  expect((await send("/ask", { query: ASKED, top_k: 4 })).status).toBe("Miss");
});
