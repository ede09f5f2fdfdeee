import { describe, expect, test } from "vitest";
import { encodeFrame } from "../../src/sidecar/callouts/protocol.ts";
import { answered, chat, filter, hit, jsonOf, KEY, miss, open, send, take } from "../support/filter.ts";

const BODY = JSON.stringify(chat());

function missed(host, options = {}, head = {}) {
  const stream = send(host, chat(), options);
  take(host, "lookup").answer(200, miss(head));
  return stream;
}

describe("a hit", () => {
  test("is answered locally, with its headers, filter state and counters", () => {
    const host = filter();
    const stream = send(host);
    host.advance(3);
    take(host, "lookup").answer(200, hit({ match: "semantic", similarity: 0.87654, confidence: 0.99 }));
    expect(stream.close().headersSent).toBe(false);
    expect(stream.localReply.headers).toEqual({
      "content-type": "application/json",
      "x-cache-status": "Hit",
      "x-cache-match": "semantic",
      "x-cache-similarity": "0.8765",
      "x-cache-key": KEY,
      "x-cache-ttl": "60",
      age: "2",
    });
    expect(stream.filterState).toEqual({
      "idem.status": "Hit",
      "idem.match": "semantic",
      "idem.similarity": "0.8765",
      "idem.confidence": "0.99",
      "idem.key": KEY,
      "idem.fetch_latency": "3.0",
      "idem.tokens_saved": "42",
    });
    expect(host.counters).toEqual({ "idem.requests.hit.semantic": 1, "idem.tokens_saved": 42 });
  });

  test("has an id of its own, the same throughout", () => {
    const host = filter();
    const first = send(host);
    take(host, "lookup").answer(200, hit());
    const replies = [first, send(host), send(host)].map((stream) => JSON.parse(stream.localReply.body));
    expect(new Set(replies.map(({ id }) => id)).size).toBe(3);
    for (const { id, again } of replies) expect(id).toBe(`c-${again}`);
  });

  test.each([
    [{ threshold: 0.9 }, {}, { match: "semantic", similarity: 0.85 }, "no_match"],
    [{ min_confidence: 0.99 }, {}, { match: "semantic", confidence: 0.98 }, "no_match"],
    [{ mode: "exact" }, {}, { match: "semantic" }, "no_match"],
    [{}, { "x-cache-match": "Exact" }, { match: "semantic" }, "no_match"],
    [{ cache_ttl: 2 }, {}, { ageMs: 2000 }, "too_old"],
    [{}, {}, { ttlMs: 0 }, "too_old"],
    [{}, { "cache-control": "max-age=1" }, {}, "too_old"],
    [{}, { "cache-control": "max-age=soon" }, {}, "too_old"],
    [{}, { "cache-control": "No-Cache" }, {}, "no_cache"],
  ])("is dropped by the last check under %j and %j", (config, headers, found, reason) => {
    const host = filter(config);
    const stream = send(host, chat(), { headers });
    take(host, "lookup").answer(200, hit(found));
    expect(stream.forwarded.toString()).toBe(BODY);
    expect(answered(stream)["x-cache-reason"]).toBe(reason);
  });

  test("is asked for again if it took more than a second to come", () => {
    const host = filter({ timeout_ms: 3000 });
    const stream = send(host);
    host.advance(1000);
    take(host, "lookup").answer(200, hit());
    expect(stream.localReply).toBeUndefined();
    take(host, "lookup").answer(200, hit());
    expect(stream.localReply.status).toBe(200);
  });
});

describe("the filter's memory", () => {
  function remembering(config = {}, found = {}) {
    const host = filter(config);
    send(host);
    host.advance(300);
    take(host, "lookup").answer(200, hit(found));
    return host;
  }

  test("serves for one second from when the callout was sent", () => {
    const host = remembering();
    host.advance(699);
    expect(send(host).localReply.status).toBe(200);
    host.advance(1);
    expect(send(host).localReply).toBeUndefined();
  });

  test.each([
    [{ authorization: "Bearer two" }],
    [{ "cache-control": "no-cache" }],
    [{ "cache-control": "max-age=1" }],
    [{ "x-cache-match": "exact" }],
  ])("does not serve a caller with %j", (headers) => {
    expect(send(remembering({}, { match: "semantic" }), chat(), { headers }).localReply).toBeUndefined();
  });

  test("does not serve another body, nor past the TTL", () => {
    const host = remembering({}, { ttlMs: 500 });
    for (let at = 0; at < 24; at++)
      expect(
        send(host, chat(`${"How do I export a report?".slice(0, at)}#${"How do I export a report?".slice(at + 1)}`))
          .localReply,
      ).toBeUndefined();
    host.advance(200);
    expect(send(host).localReply).toBeUndefined();
  });
});

describe("a miss", () => {
  test("streams past, and is handed over at its end with its ticket", () => {
    const host = filter({ cache_ttl: 100 });
    const stream = missed(host, { headers: { "x-cache-ttl": "50" } });
    expect(
      answered(stream, {
        "x-cache-tags": "doc 1, 文書",
        "content-encoding": "gzip",
        "cache-control": "no-cache, max-age=20",
        "x-cache-match": "exact",
      }),
    ).toEqual({
      ":status": "200",
      "content-encoding": "gzip",
      "cache-control": "no-cache, max-age=20",
      "x-cache-status": "Miss",
      "x-cache-reason": "no_match",
      "x-cache-key": KEY,
    });
    stream.receiveBody("one ", false).receiveBody("two", false);
    expect(host.callouts).toEqual([]);
    stream.receiveTrailers().close();
    const store = take(host, "store");
    expect(jsonOf(store)).toMatchObject({
      ticketBytes: 6,
      ttlMs: 20_000,
      tags: ["doc 1", "文書"],
      contentEncoding: "gzip",
    });
    expect(store.body.toString().split("\n")[1]).toBe("TICKETone two");
    store.answer(200, encodeFrame({ head: { outcome: "stored", tokens: 9 } }));
    expect(host.counters).toEqual({
      "idem.requests.miss.no_match": 1,
      "idem.replies.stored": 1,
      "idem.tokens_spent": 9,
    });
  });

  test.each([
    [{}, { ":status": "429" }, "upstream_error"],
    [{ cache_control: false }, { "cache-control": "no-store" }, "no_store"],
    [{}, { "cache-control": "max-age=0" }, "no_store"],
    [{ ignore_headers: ["authorization"] }, { "cache-control": "private" }, "private"],
    [{ max_response_bytes: 4 }, {}, "too_large"],
  ])("under %j with %j is released as %s", (config, headers, reason) => {
    const host = filter(config);
    const stream = missed(host, {}, { lease: "L" });
    answered(stream, headers);
    stream.receiveBody("hello").close();
    expect(host.callouts.map((callout) => [callout.path, jsonOf(callout)])).toEqual([
      ["/v1/release", { lease: "L", reason }],
    ]);
    expect(host.counters[`idem.replies.${reason}`]).toBe(1);
  });

  test.each([[{ "cache-control": "no-store" }], [{ "x-cache-ttl": "0" }], [{ "x-cache-ttl": "-5" }]])(
    "writes nothing for a caller with %j",
    (headers) => {
      const host = filter({ cache_control: false });
      send(host, chat(), { headers });
      expect(jsonOf(take(host, "lookup")).policy.writes).toBe(false);
    },
  );
});

describe("a body", () => {
  const big = JSON.stringify(chat("x".repeat(200_000)));

  function upload(host, body, { endsInTrailers = false, ...options } = {}) {
    const stream = open(host, options).sendHeaders();
    for (let at = 0; at < body.length; at += 16_000)
      stream.sendBody(body.slice(at, at + 16_000), !endsInTrailers && at + 16_000 >= body.length);
    if (endsInTrailers) stream.sendTrailers();
    const callout = take(host, "lookup");
    callout?.answer(200, miss());
    return { stream, wasLookedUp: callout !== undefined };
  }

  const http2 = { properties: { "request/protocol": "HTTP/2" } };
  test.each([
    ["in chunks", {}, big, {}, true],
    ["above the cap, in chunks", { max_request_bytes: 100_000 }, big, {}, false],
    [
      "above the cap by its length",
      { max_request_bytes: 100_000 },
      big,
      { headers: { "content-length": String(big.length) } },
      false,
    ],
    ["that is not JSON", {}, `${big}x`, {}, false],
    ["on another path", {}, big, { headers: { ":path": "/v1/files" } }, false],
    ["on a path that llm_format names", { llm_format: "openai" }, BODY, { headers: { ":path": "/chat" } }, true],
    ["that is small and ends in trailers", {}, BODY, { ...http2, endsInTrailers: true }, true],
    [
      "that is large, has a length and ends in trailers",
      {},
      big,
      { ...http2, endsInTrailers: true, headers: { "content-length": String(big.length) } },
      true,
    ],
    ["that is large, has no length and ends in trailers", {}, big, { ...http2, endsInTrailers: true }, false],
    ["that is large and announces trailers", {}, big, { endsInTrailers: true, headers: { trailer: "x-sum" } }, false],
  ])("%s reaches the upstream intact", (_name, config, body, options, isLookedUp) => {
    const { stream, wasLookedUp } = upload(filter(config), body, options);
    expect(stream.forwarded.toString() === body).toBe(true);
    expect(wasLookedUp).toBe(isLookedUp);
  });

  test("never reaches the upstream with a hole", () => {
    const { stream } = upload(filter(), big, { endsInTrailers: true });
    expect([stream.localReply.status, stream.headersSent]).toEqual([411, false]);
  });

  test("passes uncached once the worker holds 64 MiB, until that is given back", () => {
    const host = filter({ max_request_bytes: 16 << 20 });
    const holders = [1, 2, 3, 4].map(() =>
      open(host)
        .sendHeaders()
        .sendBody(Buffer.alloc(16 << 20), false),
    );
    const refused = send(host).close();
    expect([refused.forwarded.toString(), refused.filterState["idem.reason"]]).toEqual([BODY, "overloaded"]);
    holders[0].close();
    send(host);
    expect(take(host, "lookup")).toBeDefined();
  });
});

describe("without allow_on_headers_stop_iteration", () => {
  function detected() {
    const host = filter();
    const stream = open(host, {
      properties: { "request/total_size": Buffer.from(new BigInt64Array([9999n]).buffer) },
    }).sendHeaders();
    expect(stream.headersSent).toBe(false);
    host.tick();
    expect(stream.headersSent).toBe(true);
    return host;
  }

  test("the filter finds out on a tick, then lets headers go and never waits for others", () => {
    const host = detected();
    const stream = send(host);
    expect([stream.headersSent, stream.forwarded.length]).toEqual([true, 0]);
    expect(jsonOf(take(host, "lookup")).policy.mayWait).toBe(false);
  });

  test("a hit is dropped if the upstream has answered", () => {
    const host = detected();
    const stream = send(host);
    expect(answered(stream, { ":status": "401" })).toMatchObject({
      "x-cache-status": "Bypass",
      "x-cache-reason": "upstream_first",
    });
    take(host, "lookup").answer(200, hit());
    expect([stream.localReply, stream.forwarded.toString()]).toEqual([undefined, BODY]);
  });
});

describe("a failing sidecar", () => {
  test.each([
    ["a 503", 503, undefined],
    ["a reset", undefined, undefined],
    ["garbage", 200, Buffer.from("<html>\n")],
    ["a cut-off hit", 200, hit().subarray(0, -3)],
    ["an id outside the body", 200, hit({ idOffsets: [1000] })],
    ["a line break in a header", 200, hit({ contentType: "a\r\nb: c" })],
    ["an unknown reason", 200, miss({ reason: "other" })],
  ])("that answers %s lets the request through", (_name, status, body) => {
    const host = filter();
    const stream = send(host);
    take(host, "lookup").answer(status, body);
    expect(stream.forwarded.toString()).toBe(BODY);
    expect(answered(stream)).toMatchObject({ "x-cache-status": "Bypass", "x-cache-reason": "unavailable" });
  });

  test("that Envoy cannot call lets the request through, or with stop_on_failure stops it", () => {
    const [open, closed] = [filter(), filter({ stop_on_failure: true })].map((host) =>
      send(Object.assign(host, { refusesCallouts: true })),
    );
    expect(open.forwarded.toString()).toBe(BODY);
    expect([closed.localReply.status, JSON.parse(closed.localReply.body).error.code, closed.headersSent]).toEqual([
      503,
      "cache_unavailable",
      false,
    ]);
  });

  test("gets only heartbeats until one succeeds, and is logged once each way", () => {
    const host = filter();
    const beat = (status) => {
      host.advance(500);
      host.tick();
      take(host, "heartbeat").answer(status, encodeFrame({ head: {} }));
    };
    beat(503);
    beat(504);
    expect(send(host).forwarded.toString()).toBe(BODY);
    expect(host.callouts).toEqual([]);
    beat(200);
    send(host);
    expect(take(host, "lookup")).toBeDefined();
    expect(host.logs).toHaveLength(2);
  });

  test("that answers after the client has left is told to release the lease", () => {
    const host = filter();
    send(host).close();
    take(host, "lookup").answer(200, miss({ lease: "L" }));
    expect(jsonOf(take(host, "release")).lease).toBe("L");
  });
});

describe("a request behind an identical one", () => {
  function poll(host, frame) {
    host.advance(200);
    host.tick();
    const callout = take(host, "lookup");
    callout?.answer(200, frame);
    return callout && jsonOf(callout);
  }

  test("asks again on a tick until there is a hit", () => {
    const host = filter();
    const stream = missed(host, {}, { behind: "T" });
    expect(poll(host, miss({ behind: "T" }, "")).behind).toBe("T");
    poll(host, hit());
    expect([stream.localReply.status, stream.headersSent]).toEqual([200, false]);
  });

  test("goes upstream with its first ticket when the leader is gone", () => {
    const host = filter();
    const stream = missed(host, {}, { behind: "T" });
    poll(host, miss({}, ""));
    answered(stream);
    stream.receiveBody("x");
    expect(take(host, "store").body.toString()).toContain("TICKET");
  });

  test.each([
    [false, 1000],
    [true, 600],
  ])("with stream: %s stops waiting at its bound", (streamed, waitedMs) => {
    const host = filter({ coalesce_ms: 1000, stop_on_failure: true });
    const stream = send(host, chat(undefined, { stream: streamed }));
    take(host, "lookup").answer(200, miss({ behind: "T" }));
    let waited = 0;
    for (; !stream.headersSent && waited < 5000; waited += 200) poll(host, miss({ behind: "T" }, ""));
    expect(waited).toBe(waitedMs);
  });

  test("is kept waiting by its leader's heartbeats", () => {
    const host = filter();
    missed(host, {}, { lease: "L" });
    host.tick();
    expect(jsonOf(take(host, "heartbeat")).leases).toEqual(["L"]);
  });
});

describe("shadow mode", () => {
  test("holds nothing back, and hands the reply over whichever ends first", () => {
    for (const isLookupFirst of [true, false]) {
      const host = filter({ mode: "shadow", stop_on_failure: true });
      const stream = open(host).sendHeaders();
      expect(stream.headersSent).toBe(true);
      const body = JSON.stringify(chat());
      expect(stream.sendBody(body.slice(0, 9), false).forwarded).toHaveLength(9);
      expect(stream.sendBody(body.slice(9)).forwarded.toString()).toBe(body);
      const lookup = take(host, "lookup");
      if (isLookupFirst) lookup.answer(200, miss());
      expect(answered(stream)).toMatchObject({ "x-cache-status": "Bypass", "x-cache-reason": "shadow" });
      stream.receiveBody("REPLY").close();
      if (!isLookupFirst) lookup.answer(200, miss());
      expect(take(host, "store").body.toString()).toMatch(/\nTICKETREPLY$/);
      expect([host.callouts, host.counters["idem.shadow.no_match"]]).toEqual([[], 1]);
    }
  });

  test("serves nothing, even if the sidecar sends a hit", () => {
    const host = filter({ mode: "shadow" });
    const stream = send(host);
    take(host, "lookup").answer(200, hit());
    expect(stream.localReply).toBeUndefined();
  });
});

test("heartbeats carry the counts, hits from memory too, and send again what was not taken", () => {
  const host = filter();
  const first = send(host);
  take(host, "lookup").answer(200, hit());
  for (const stream of [first, send(host)]) stream.close();
  const tallies = [503, 200, 200].map((status) => {
    host.advance(400);
    host.tick();
    const heartbeat = take(host, "heartbeat");
    heartbeat.answer(status, encodeFrame({ head: {} }));
    return jsonOf(heartbeat).tally;
  });
  const counts = expect.objectContaining({
    "requests.hit.exact": 2,
    "saved.tokens.exact": 84,
    "saved.nanos.exact": 14,
  });
  expect(tallies).toEqual([counts, counts, {}]);
});
