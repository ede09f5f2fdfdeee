import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { buffer } from "node:stream/consumers";

// The one mock: an LLM provider that numbers its answers, so that a test can tell whose it got.

export const USAGE = {
  prompt_tokens: 7,
  completion_tokens: 5,
  total_tokens: 12,
  completion_tokens_details: { reasoning_tokens: 2 },
};
const TOP = { id: "chatcmpl-upstream", created: 1, model: "m" };

export function completionOf(content, { finish = "stop", message = {} } = {}) {
  return {
    ...TOP,
    object: "chat.completion",
    choices: [{ index: 0, message: { role: "assistant", content, refusal: null, ...message }, finish_reason: finish }],
    usage: USAGE,
  };
}

/** Each piece is text or a delta. */
export function eventsOf(pieces, { finish = "stop", usage = false, done = true, newline = "\n" } = {}) {
  const chunk = (delta, reason = null) => ({
    ...TOP,
    object: "chat.completion.chunk",
    choices: [{ index: 0, delta, finish_reason: reason }],
  });
  const chunks = [
    chunk({ role: "assistant" }),
    ...pieces.map((piece) => chunk(typeof piece === "string" ? { content: piece } : piece)),
    chunk({}, finish),
  ];
  if (usage) chunks.push({ ...chunk({}), choices: [], usage: USAGE });
  return [...chunks.map((each) => JSON.stringify(each)), ...(done ? ["[DONE]"] : [])].map(
    (data) => `data: ${data}${newline}${newline}`,
  );
}

export function sendJson(response, body, status = 200, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

export function startEvents(response, headers = {}) {
  return response.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-cache", ...headers });
}

/** Answers in the kind that `call` asked for. */
export function answer(response, call, text = call.answer, headers = {}) {
  if (!call.json?.stream) return sendJson(response, completionOf(text), 200, headers);
  startEvents(response, headers).end(
    eventsOf(text.split(/(?= )/), { usage: call.json.stream_options?.include_usage }).join(""),
  );
}

export async function startProvider({ tls = undefined, keepsCalls = true } = {}) {
  const provider = {
    /** Requests whose headers arrived, and those that arrived whole. */
    started: 0,
    count: 0,
    calls: [],
    /** Each of these answers one call, before `handler` does. */
    script: [],
    handler: answer,
    /** If set, answers at the headers. */
    early: undefined,
    url: "",
    close: () => server.close().closeAllConnections(),
  };
  async function serve(request, response) {
    provider.started++;
    if (provider.early) return provider.early(response);
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    const json = await new Response(body).json().catch(() => undefined);
    const call = {
      body,
      json,
      url: request.url,
      headers: request.headers,
      trailers: request.trailers,
      servername: request.socket.servername,
      answer: `Reply number ${++provider.count} is this.`,
    };
    if (keepsCalls) provider.calls.push(call);
    (provider.script.shift() ?? provider.handler)(response, call);
  }
  const server = tls ? createTlsServer(tls, serve) : createServer(serve);
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  provider.url = tls ? `https://localhost:${server.address().port}` : `http://127.0.0.1:${server.address().port}`;
  return provider;
}
