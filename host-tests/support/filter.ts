import { FilterHost } from "../../src/filter-host/filter-host.ts";
import { encodeFrame } from "../../src/sidecar/callouts/protocol.ts";

// Drives the compiled filter in the emulated host, with the test playing the sidecar.

export const KEY = "a".repeat(64);

export function filter(config = {}, environment = {}) {
  const host = new FilterHost(JSON.stringify(config), environment);
  if (host.configError) throw new Error(host.configError);
  return host;
}

export function chat(content = "How do I export a report?", fields = {}) {
  return { model: "m", messages: [{ role: "user", content }], ...fields };
}

export function open(host, { headers = {}, properties = {} } = {}) {
  const all = {
    ":method": "POST",
    ":path": "/v1/chat/completions",
    ":authority": "gateway",
    authorization: "Bearer one",
    ...headers,
  };
  const pairs = Object.entries(all).flatMap(([name, value]) => [value ?? []].flat().map((each) => [name, each]));
  return host.open(pairs, { "request/protocol": "HTTP/1.1", ...properties });
}

export function send(host, body = chat(), options = {}) {
  const bytes = typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body);
  return open(host, options).sendHeaders().sendBody(bytes);
}

export function take(host, path) {
  const at = host.callouts.findIndex((callout) => callout.path === `/v1/${path}`);
  return at < 0 ? undefined : host.callouts.splice(at, 1)[0];
}

export function jsonOf(callout) {
  return JSON.parse(callout.body.toString().split("\n")[0]);
}

/** What the filter asks the sidecar about a request, or `{ bypass }`. */
export function lookupOf(host, body = chat(), options = {}) {
  const stream = send(host, body, options);
  const callout = take(host, "lookup");
  callout?.answer(200, miss({}, ""));
  stream.close();
  return callout ? JSON.parse(callout.body.toString()) : { bypass: stream.filterState["idem.reason"] };
}

export function miss(head = {}, ticket = "TICKET") {
  return encodeFrame({ head: { key: KEY, reason: "no_match", ...head }, payload: Buffer.from(ticket) });
}

export function hit({ similarity = 1, confidence = 1, ...fields } = {}) {
  const body = '{"id":"c-00000000000000000000","again":"00000000000000000000"}';
  const found = {
    match: "exact",
    ageMs: 2000,
    ttlMs: 60_000,
    contentType: "application/json",
    idOffsets: [9, 40],
    idLength: 20,
    ...fields,
  };
  return encodeFrame({
    head: { key: KEY, similarity, confidence, worth: { tokens: 42, nanos: 7, upstreamMs: 900 }, hit: found },
    payload: Buffer.from(body),
  });
}

/** The reply's headers after the filter has seen them. */
export function answered(stream, headers = {}) {
  stream.receiveHeaders(Object.entries({ ":status": "200", ...headers }));
  return Object.fromEntries(stream.responseHeaders);
}
