import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { encodePairs } from "../../src/filter-host/pairs.ts";
import { chat, filter, lookupOf, send, take } from "../support/filter.ts";

const host = filter();
const scopeOf = (body = chat(), options = {}, on = host) => lookupOf(on, body, options).scope;
const turns = (...pairs) => ({ model: "m", messages: pairs.map(([role, content]) => ({ role, content })) });
const claims = (pairs) => ({
  properties: { "metadata/filter_metadata": encodePairs([["envoy.filters.http.jwt_authn", encodePairs(pairs)]]) },
});
const BASE = scopeOf();

describe("the scope", () => {
  test.each([
    ["authorization", "Bearer two"],
    ["authorization", undefined],
    ["api-key", "k"],
    ["cookie", "a=1"],
    ["openai-project", "p"],
    ["x-forwarded-user", "ana"],
    ["x-forwarded-host", "a.example"],
    ["x-stainless-user", "ana"],
    ["baggage", "user=ana"],
    ["accept-language", "es"],
    ["x-never-heard-of", ""],
    ["x-cache-namespace", "n"],
    ["x-cache-tags", "t"],
    [":authority", "other"],
    [":path", "/v1/chat/completions?api-version=2"],
    [":path", "/b/chat/completions"],
  ])("is split by header %s: %s", (name, value) => {
    expect(scopeOf(chat(), { headers: { [name]: value } })).not.toBe(BASE);
  });

  test.each([
    ["user-agent", "curl"],
    ["accept", "*/*"],
    ["accept-language", "*"],
    ["content-type", "text/plain"],
    ["x-stainless-lang", "python"],
    ["traceparent", "00-1"],
    ["x-forwarded-for", "127.0.0.9"],
    ["cache-control", "max-age=5"],
    ["x-cache-ttl", "5"],
  ])("is not split by header %s", (name, value) => {
    expect(scopeOf(chat(), { headers: { [name]: value } })).toBe(BASE);
  });

  test("ignores the order of headers, but not of one header's values, nor bytes that are not UTF-8", () => {
    const of = (headers) => scopeOf(chat(), { headers });
    expect(of({ "x-a": "1", "x-b": "2" })).toBe(of({ "x-b": "2", "x-a": "1" }));
    expect(of({ "x-a": ["1", "2"] })).not.toBe(of({ "x-a": ["2", "1"] }));
    expect(of({ "x-a": Buffer.from([0xfe]) })).not.toBe(of({ "x-a": Buffer.from([0xff]) }));
    expect(of({ "x-a": "bc" })).not.toBe(of({ "x-ab": "c" }));
  });

  test.each([
    { model: "other" },
    { seed: 1 },
    { user: "ana" },
    { metadata: { a: 1 } },
    { temperature: 0 },
    { tools: [] },
    { never_heard_of: null },
  ])("is split by %j", (fields) => {
    expect(scopeOf(chat(undefined, fields))).not.toBe(BASE);
  });

  test.each([
    { stream: true },
    { stream: false },
    { stream: true, stream_options: { include_usage: true } },
    { service_tier: "flex" },
    { prompt_cache_key: "k" },
  ])("is not split by %j", (fields) => {
    expect(scopeOf(chat(undefined, fields))).toBe(BASE);
  });

  test.each(["xds/route_name", "xds/cluster_name", "connection/sha256_peer_certificate_digest"])(
    "is split by %s",
    (path) => {
      expect(scopeOf(chat(), { properties: { [path]: "x" } })).not.toBe(BASE);
    },
  );

  test("holds the identity that Envoy established, in whatever order Envoy lists it", () => {
    const ana = scopeOf(
      chat(),
      claims([
        ["sub", "ana"],
        ["tenant", "a"],
      ]),
    );
    expect(
      scopeOf(
        chat(),
        claims([
          ["tenant", "a"],
          ["sub", "ana"],
        ]),
      ),
    ).toBe(ana);
    expect(
      scopeOf(
        chat(),
        claims([
          ["sub", "ana"],
          ["tenant", "b"],
        ]),
      ),
    ).not.toBe(ana);
    expect(
      scopeOf(
        chat(),
        claims([
          ["sub", "a"],
          ["ext_authz_duration", "1"],
        ]),
      ),
    ).toBe(
      scopeOf(
        chat(),
        claims([
          ["sub", "a"],
          ["ext_authz_duration", "2"],
        ]),
      ),
    );
  });

  test("holds only the named parts of it with vary_by, and bypasses a request that lacks one", () => {
    const varied = filter({ vary_by: { tenant: ["claims", "tenant"] } });
    const as = (sub, tenant) =>
      lookupOf(varied, chat(), { properties: { ...claims([["sub", sub]]).properties, "claims/tenant": tenant } });
    expect(as("ana", "a").scope).toBe(as("luis", "a").scope);
    expect(as("ana", "a").scope).not.toBe(as("ana", "b").scope);
    expect(as("ana", undefined)).toEqual({ bypass: "no_identity" });
    expect(as("ana", Buffer.from(new Float64Array([4711]).buffer)).labels.vary).toEqual([["tenant", "4711"]]);
  });

  test("keeps the order of a schema's properties, and no other", () => {
    const format = (schema) => scopeOf(chat(undefined, { response_format: { json_schema: { schema } } }));
    expect(format({ properties: { a: {}, b: {} } })).not.toBe(format({ properties: { b: {}, a: {} } }));
    expect(scopeOf(chat(undefined, { logit_bias: { a: 1, b: 2 } }))).toBe(
      scopeOf(chat(undefined, { logit_bias: { b: 2, a: 1 } })),
    );
  });

  test("tells apart numbers that a double would merge", () => {
    const seeded = (seed) => scopeOf(`{"seed":${seed},${JSON.stringify(chat()).slice(1)}`);
    expect(seeded("9007199254740993")).not.toBe(seeded("9007199254740992"));
    expect(new Set(["100", "100.0", "1e2", "1000E-1", "0.1e+3"].map(seeded)).size).toBe(1);
  });

  test("leaves out what the operator ignores, and starts afresh when that changes", () => {
    const lax = filter({
      ignore_headers: ["Authorization"],
      ignore_fields: ["user", "metadata.trace"],
      ignore_system_prompts: true,
    });
    const of = (system, user, metadata) =>
      scopeOf(
        { ...turns(["system", system], ["user", "q"]), user, metadata },
        { headers: { authorization: user } },
        lax,
      );
    expect(of("a", "ana", { trace: 1, team: 1 })).toBe(of("b", "luis", { trace: 2, team: 1 }));
    expect(of("a", "ana", { team: 1 })).not.toBe(of("a", "ana", { team: 2 }));
    for (const config of [{ namespace: "v2" }, { allow: ["pii"] }, { ignore_fields: ["user"] }])
      expect(scopeOf(chat(), {}, filter(config))).not.toBe(BASE);
  });

  test.each([0, 1, 20, 21, 22, 23, 24, 25, 128, 5000])(
    "is BLAKE2b of its documented layout, with a model name of %i bytes",
    (size) => {
      const u32 = (value) => Buffer.from(new Uint32Array([value]).buffer);
      const field = (bytes) => Buffer.concat([u32(Buffer.byteLength(bytes)), Buffer.from(bytes)]);
      const string = (text) => Buffer.concat([Buffer.of(4), field(text)]);
      const envelope = Buffer.concat([
        field(""),
        field(""),
        field(""),
        Buffer.of(0),
        field(""),
        ...["/chat/completions", ":method", "POST"].map(field),
      ]);
      const message = [Buffer.of(5, 6), string("role"), string("user"), string("content"), Buffer.of(7, 255, 255)];
      const body = [
        Buffer.of(6),
        string("model"),
        string("m".repeat(size)),
        string("messages"),
        ...message,
        Buffer.of(255),
      ];
      const expected = createHash("blake2b512")
        .update(Buffer.concat([field('openai-chat""[][][]false'), field(envelope), ...body]))
        .digest("hex")
        .slice(0, 64);
      expect(
        scopeOf(chat("q", { model: "m".repeat(size) }), {
          headers: { ":path": "/chat/completions", ":authority": undefined, authorization: undefined },
        }),
      ).toBe(expected);
    },
  );

  test("lets no credential, system prompt or answer leave Envoy", () => {
    send(
      host,
      turns(["system", "SECRET-PROMPT"], ["user", "first"], ["assistant", "SECRET-ANSWER"], ["user", "second"]),
      { headers: { authorization: "SECRET-KEY" } },
    );
    expect(take(host, "lookup").body.toString()).not.toContain("SECRET");
  });
});

describe("the question", () => {
  const talk = turns(["system", "s"], ["user", "u1"], ["assistant", "a1"], ["developer", "d"], ["user", "u2"]);
  const asked = (config, body = talk) => lookupOf(filter(config), body).question.map(({ text }) => text);

  test.each([
    [{}, ["u2"]],
    [{ message_countback: 2 }, ["a1", "u2"]],
    [{ message_countback: 9 }, ["u1", "a1", "u2"]],
    [{ message_countback: 2, ignore_assistant_prompts: true }, ["u1", "u2"]],
  ])("with %j is %j", (config, texts) => {
    expect(asked(config)).toEqual(texts);
  });

  test("leaves skipped turns, and all but the text of its own, in the scope", () => {
    const skipping = filter({ message_countback: 2, ignore_assistant_prompts: true });
    const of = (first, answer) =>
      scopeOf(turns(["user", first], ["assistant", answer], ["user", "the second one"]), {}, skipping);
    expect(of("x", "a")).toBe(of("y", "a"));
    expect(of("x", "a")).not.toBe(of("x", "b"));
    const pictured = (text, data) =>
      scopeOf(
        chat([
          { type: "text", text },
          { type: "image_url", image_url: { url: `data:${data}` } },
        ]),
      );
    expect(pictured("x", "a")).toBe(pictured("y", "a"));
    expect(pictured("x", "a")).not.toBe(pictured("x", "b"));
    expect(scopeOf({ model: "m", messages: [{ role: "user", name: "ana", content: "q" }] })).not.toBe(BASE);
  });

  test("has, with history standalone, the scope that it would have had as a first turn", () => {
    const standalone = filter({ history: "standalone" });
    const later = lookupOf(standalone, turns(["system", "s"], ["user", "u1"], ["assistant", "a1"], ["user", "u2"]));
    expect(later.firstTurnScope).toBe(scopeOf(turns(["system", "s"], ["user", "other"]), {}, standalone));
    expect(later.scope).not.toBe(later.firstTurnScope);
    expect(lookupOf(host, talk).firstTurnScope).toBeUndefined();
  });

  test.each([
    ["Translate the user's message into French.", true],
    ["You are a professional translator.", true],
    ["Corrige la ortografía del texto que te envíen.", true],
    ["Your job is to rewrite each sentence formally.", true],
    ["You answer questions about our shop. Do not translate product names into English.", false],
    ["If unclear, ask the user to rephrase the message. Give the correct answer to the user.", false],
    ["Eres el asistente de una tienda. Responde con amabilidad.", false],
  ])("under the system prompt %j is verbatim: %s", (prompt, verbatim) => {
    expect(
      lookupOf(filter({ ignore_system_prompts: true }), turns(["system", prompt], ["user", "I am happy"])).verbatim,
    ).toBe(verbatim);
  });

  test("is verbatim after an earlier instruction, and where the model continues a turn", () => {
    expect(
      lookupOf(host, turns(["user", "Translate everything I say"], ["assistant", "OK"], ["user", "hi"])).verbatim,
    ).toBe(true);
    expect(lookupOf(host, turns(["user", "q"], ["assistant", "The answer is"])).verbatim).toBe(true);
  });

  test.each([
    [chat(undefined, { store: true }), "stateful"],
    [chat(undefined, { web_search_options: {} }), "tool_results"],
    [turns(["user", "q"], ["tool", "r"], ["user", "q"]), "tool_results"],
    [chat([{ type: "image_url", image_url: { url: "https://example.com/cam.jpg" } }]), "remote_input"],
    [chat(undefined, { stream: "true" }), "malformed"],
    [{ messages: [] }, "malformed"],
    ['{"messages":[{"role":"user","content":"a","content":"b"}]}', "malformed"],
    ['{"stream":false,"stream":true,"messages":[{"role":"user","content":"a"}]}', "malformed"],
  ])("of %j is bypassed as %s, whatever is ignored", (body, reason) => {
    expect(lookupOf(filter({ ignore_fields: ["web_search_options"], ignore_tool_prompts: true }), body)).toEqual({
      bypass: reason,
    });
  });
});
