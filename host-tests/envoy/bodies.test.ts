import { once } from "node:events";
import { Agent, request } from "node:http";
import { connect } from "node:http2";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, test } from "vitest";
import { bodyOf, caching, caller, post, useGateway } from "../support/client.ts";
import { answer, sendJson } from "../support/provider.ts";

const rig = useGateway();
const SETTINGS = { mode: "exact", max_request_bytes: 256 << 10, max_response_bytes: 256 << 10 };
const sized = (bytes) =>
  JSON.stringify(
    bodyOf([
      { role: "system", content: "ñ0123456789 ".repeat(bytes / 13) },
      { role: "user", content: "What is a leap year?" },
    ]),
  );
const chunked = (body) => ({ chunks: body.match(/.{1,9000}/gs) });

async function overHttp2(url, body, headers, withTrailers) {
  const session = connect(url);
  const stream = session.request(
    { ":method": "POST", ":path": "/v1/chat/completions", ...headers },
    { waitForTrailers: withTrailers },
  );
  stream.on("wantTrailers", () => stream.sendTrailers({ "x-sum": "1" })).end(body);
  const [response] = await once(stream, "response");
  await text(stream).finally(() => session.close());
  return response["x-cache-status"];
}

test("a slow first upload is not taken for a missing allow_on_headers_stop_iteration", async () => {
  const gateway = await rig.another(SETTINGS, { workers: 1 });
  const started = rig.provider.started;
  const slow = request(`${gateway.url}/v1/chat/completions`, { method: "POST" });
  slow.flushHeaders();
  await sleep(300);
  expect(rig.provider.started).toBe(started);
  const [response] = await once(slow.end(sized(300)), "response");
  expect([response.resume().statusCode, gateway.stderr]).toEqual([
    200,
    expect.not.stringContaining("allow_on_headers"),
  ]);
});

describe.each([true, false])("with 32 KiB buffers and allow_on_headers_stop_iteration: %s", (isAllowed) => {
  let gateway = {};
  const own = () => ({ authorization: caller(gateway).key });
  beforeAll(async () => {
    const edit = ({ listener, bootstrap, wasm }) => {
      for (const each of [listener, ...bootstrap.static_resources.clusters])
        each.per_connection_buffer_limit_bytes = 32 << 10;
      wasm.allow_on_headers_stop_iteration = isAllowed;
    };
    gateway = await rig.another(SETTINGS, { edit });
    await caching(gateway);
  });

  test.each([
    ["300 B", sized(300), "Hit"],
    ["31 KB", sized(31_000), "Hit"],
    ["200 KB", sized(200_000), "Hit"],
    ["3 MiB", sized(3 << 20), "Bypass"],
    ["malformed JSON", `${sized(100_000)}}`, "Bypass"],
  ])("a body of %s arrives intact, with and without a length", async (_name, body, repeated) => {
    for (const sent of [body, chunked(body)]) {
      const headers = own();
      expect((await post(gateway.url, sent, { headers })).code).toBe(200);
      expect(rig.provider.calls.at(-1).body.toString() === body).toBe(true);
      expect((await post(gateway.url, sent, { headers })).status).toBe(repeated);
    }
  });

  test.each([
    [300, false, false, "Hit"],
    [300, false, true, "Hit"],
    [200_000, true, false, "Hit"],
    [200_000, true, true, "Hit"],
    [200_000, false, true, "Bypass"],
  ])(
    "over HTTP/2, %i bytes arrive intact (length: %s, trailers: %s)",
    async (size, hasLength, hasTrailers, repeated) => {
      const body = sized(size);
      const headers = { ...own(), ...(hasLength && { "content-length": Buffer.byteLength(body) }) };
      await overHttp2(gateway.url, body, headers, hasTrailers);
      expect(rig.provider.calls.at(-1).body.toString() === body).toBe(true);
      expect(await overHttp2(gateway.url, body, headers, hasTrailers)).toBe(repeated);
    },
  );

  test.each([
    [200_000, "Hit"],
    [3 << 20, "Miss"],
  ])("a reply of %i bytes arrives whole, and its repeat is a %s", async (size, repeated) => {
    const ask = caller(gateway);
    const long = "x".repeat(size);
    const respond = (response, call) => answer(response, call, long);
    rig.provider.script.push(...(repeated === "Hit" ? [respond] : [respond, respond]));
    const replies = [await ask("What is a leap year?"), await ask("What is a leap year?")];
    expect(replies.map(({ status, content }) => [status, content === long])).toEqual([
      ["Miss", true],
      [repeated, true],
    ]);
  });

  test("other paths and empty bodies pass through", async () => {
    const binary = Buffer.from([0, 255, 254, 123]);
    expect(await post(gateway.url, binary, { path: "/v1/files" })).toMatchObject({
      code: 200,
      status: "Bypass",
      reason: "unsupported_path",
    });
    expect(rig.provider.calls.at(-1).body).toEqual(binary);
    expect(await post(gateway.url, "", { method: "GET" })).toMatchObject({ code: 200, reason: "unsupported_path" });
    expect(await post(gateway.url, "")).toMatchObject({ code: 200, reason: "malformed" });
    expect(await post(gateway.url, { chunks: [""] })).toMatchObject({ code: 200, reason: "malformed" });
  });

  test("hits keep the connection open", async () => {
    const ask = caller(gateway);
    const agent = new Agent({ keepAlive: true, maxSockets: 1 });
    const sockets = new Set();
    agent.on("free", (socket) => sockets.add(socket));
    for (let i = 0; i < 5; i++) await ask("What is a leap year?", { agent });
    expect(sockets.size).toBe(1);
    agent.destroy();
  });

  // With the headers held, the upstream cannot answer first.
  if (isAllowed) return;

  test("an upstream that answers at the headers wins, and the hit is dropped", async () => {
    const headers = own();
    await post(gateway.url, sized(300), { headers });
    rig.provider.early = (response) => sendJson(response, { error: "revoked" }, 401);
    const slow = request(`${gateway.url}/v1/chat/completions`, { method: "POST", headers }).on("error", () => {});
    slow.write(sized(300));
    const [response] = await once(slow, "response");
    rig.provider.early = undefined;
    slow.end();
    expect([response.statusCode, response.headers["x-cache-reason"], await text(response)]).toEqual([
      401,
      "upstream_first",
      '{"error":"revoked"}',
    ]);
    expect((await post(gateway.url, sized(300), { headers })).status).toBe("Hit");
  });
});
