import { randomUUID } from "node:crypto";
import { Agent } from "node:http";
import { afterAll, expect, inject, test } from "vitest";
import { answerAnyApi } from "../host-tests/support/apis.ts";
import { PATIENT, post } from "../host-tests/support/client.ts";
import { answerEmbeddings } from "../host-tests/support/embedder.ts";
import { startProvider } from "../host-tests/support/provider.ts";
import { configFile, finished, idem, ready, startEnvoy, startSidecar, stopAll } from "../host-tests/support/servers.ts";

// The median time of each API's exact hit from Redis, of cached embeddings, and of the admin pages and commands.

afterAll(stopAll);

async function median(runs, work) {
  const times = [];
  for (let i = 0; i < runs; i++) {
    const started = performance.now();
    await work(i);
    times.push(performance.now() - started);
  }
  return Number(times.sort((a, b) => a - b)[runs >> 1].toFixed(2));
}

const messages = [{ role: "user", content: "What is a leap year?" }];
const APIS = {
  chat: (stream) => ["/v1/chat/completions", { messages, stream }],
  responses: (stream) => ["/v1/responses", { input: messages, stream }],
  anthropic: (stream) => ["/v1/messages", { messages, stream }],
  gemini: (stream) => [
    `/m:${stream ? "streamGenerateContent?alt=sse" : "generateContent"}`,
    { contents: [{ parts: [{ text: "What is a leap year?" }] }] },
  ],
  ollama: (stream) => ["/api/chat", { messages, stream }],
};

test("times of each interface", async () => {
  const provider = await startProvider({ keepsCalls: false });
  const sidecar = await startSidecar(inject("redis"), { args: ["--upstream", provider.url] });
  await ready(sidecar);
  const gateway = await startEnvoy(sidecar, provider, { ...PATIENT, mode: "exact" }, { workers: 1 });
  const agent = new Agent({ keepAlive: true });
  const times = {};
  /** Spaces after the body keep each request out of the filter's memory. */
  async function timeHit(runs, path, fields, headers) {
    const body = JSON.stringify({ model: "m", ...fields });
    const send = (padding) => post(gateway.url, body + " ".repeat(padding), { path, headers, agent, isRead: false });
    await send(0);
    return median(runs, async (i) => expect(await send(i + 1)).toMatchObject({ status: "Hit", reason: undefined }));
  }

  for (const kilobytes of [1, 100]) {
    provider.handler = (response, call) => answerAnyApi(response, { ...call, answer: "word ".repeat(kilobytes * 200) });
    for (const [name, requestOf] of Object.entries(APIS)) {
      const headers = { authorization: randomUUID() };
      times[`${name}, ${kilobytes} KB`] = {
        plain: await timeHit(200, ...requestOf(false), headers),
        streamed: await timeHit(200, ...requestOf(true), headers),
      };
    }
  }
  provider.handler = answerEmbeddings;
  for (const count of [1, 2048]) {
    const input = Array.from({ length: count }, (_, i) => `${i} ${"word ".repeat(200)}`);
    for (const [stored, asked] of [
      ["base64", "base64"],
      ["float", "float"],
      ["base64", "float"],
    ]) {
      const [headers, fields] = [{ authorization: randomUUID() }, { input, dimensions: 1536 }];
      await timeHit(1, "/v1/embeddings", { ...fields, encoding_format: stored }, headers);
      times[`${count} × 1,536 embeddings, ${stored} as ${asked}`] = {
        plain: await timeHit(count > 1 ? 7 : 200, "/v1/embeddings", { ...fields, encoding_format: asked }, headers),
      };
    }
  }
  for (const page of ["/api/overview?range=1h", "/api/review", "/api/entries", "/metrics"]) {
    times[page] = {
      plain: await median(21, async () =>
        expect((await (await fetch(sidecar.admin + page)).text()).length).toBeGreaterThan(0),
      ),
    };
  }
  const log = Array.from({ length: 20_000 }, (_, i) =>
    JSON.stringify({ time: i * 10, question: `What is the tallest tower in district ${(i * i) % 997}?` }),
  );
  const commands = {
    "idem savings": ["savings", "--admin-port", sidecar.adminPort],
    "idem profile, 20,000 requests of 499 questions": [
      "profile",
      configFile(log.join("\n"), "log.jsonl"),
      "--ttl",
      "1h,1d",
    ],
  };
  for (const [name, args] of Object.entries(commands))
    times[name] = { plain: await median(1, async () => expect((await finished(idem(args))).code).toBe(0)) };
  console.table(times);
  agent.destroy();
  provider.close();
});
