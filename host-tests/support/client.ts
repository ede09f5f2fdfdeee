import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { buffer } from "node:stream/consumers";
import { finished } from "node:stream/promises";
import { afterAll, beforeAll, inject } from "vitest";
import { startProvider } from "./provider.ts";
import { startEnvoy, stopAll, until } from "./servers.ts";

/** No test is about how fast a busy machine runs the models. */
export const PATIENT = { timeout_ms: 10_000 };

export function bodyOf(question, fields = {}) {
  return {
    model: "m",
    messages: typeof question === "string" ? [{ role: "user", content: question }] : question,
    ...fields,
  };
}

/** Each request has a connection of its own unless it brings an agent. `chunks` are sent without a length. */
export async function post(
  url,
  body,
  {
    headers = {},
    path = "/v1/chat/completions",
    method = "POST",
    agent = false,
    signal = undefined,
    isRead = true,
  } = {},
) {
  const outgoing = request(url + path, { method, headers, agent, signal });
  for (const chunk of body.chunks ?? []) outgoing.write(chunk);
  outgoing.end(
    body.chunks ? undefined : typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body),
  );
  const [response] = await once(outgoing, "response");
  // A benchmark does not time the gathering of a large body.
  const bytes = isRead ? await buffer(response) : await finished(response.resume()).then(() => Buffer.alloc(0));
  const text = bytes.toString();
  const of = (name) => response.headers[`x-cache-${name}`];
  return {
    code: response.statusCode,
    headers: response.headers,
    bytes,
    text,
    status: of("status"),
    reason: of("reason"),
    match: of("match"),
    key: of("key"),
    content: contentOf(text),
  };
}

export function chunksOf(text) {
  return [...text.matchAll(/^data: (\{.*\})\r?$/gm)].map((match) => JSON.parse(match[1]));
}

function contentOf(text) {
  try {
    return text.startsWith("data:")
      ? chunksOf(text)
          .map((chunk) => chunk.choices[0]?.delta.content ?? "")
          .join("")
      : JSON.parse(text).choices[0].message.content;
  } catch {
    return undefined;
  }
}

/** A caller with an API key of its own, and so a scope of its own. */
export function caller(gateway, key = randomUUID()) {
  const ask = (question, { headers = {}, fields = {}, via = gateway, ...options } = {}) =>
    post(via.url, bodyOf(question, fields), { ...options, headers: { authorization: `Bearer ${key}`, ...headers } });
  return Object.assign(ask, { key });
}

/** Waits until every worker's heartbeats succeed. */
export async function caching(gateway, timeoutMs = undefined) {
  const ask = caller(gateway);
  await until(
    async () =>
      (await Promise.all([1, 2, 3, 4].map(() => ask("What is a prime number?")))).every(
        ({ status }) => status === "Hit",
      ),
    "caching",
    timeoutMs,
  );
}

/** A provider for the file's tests, and Envoy in front of it on the shared sidecar. */
export function useGateway(filter = {}, options = {}) {
  const rig = {
    another: (config, more) => startEnvoy(inject("sidecar"), rig.provider, { ...PATIENT, ...config }, more),
  };
  beforeAll(async () => {
    rig.provider = await startProvider();
    rig.gateway = await rig.another(filter, options);
  });
  afterAll(async () => {
    await stopAll();
    rig.provider.close();
  });
  return rig;
}
