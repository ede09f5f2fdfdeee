import { createHmac } from "node:crypto";
import OpenAI from "openai";
import { describe, expect, inject, test } from "vitest";
import { bodyOf, caller, post, useGateway } from "../support/client.ts";

const rig = useGateway();
const QUESTION = "How long does standard shipping take?";
const PARAPHRASE = "How long does standard delivery take?";
const user = (content) => ({ role: "user", content });

test.each([
  [QUESTION, "What is the delivery time for standard shipping?"],
  ["¿Cuánto cuesta el envío urgente?", "¿Qué precio tiene el envío urgente?"],
])("%s is answered again as %s, without the upstream", async (question, paraphrase) => {
  const ask = caller(rig.gateway);
  const first = await ask(question);
  const started = rig.provider.started;
  const second = await ask(paraphrase);
  expect([first.status, second.status, second.match, second.content]).toEqual([
    "Miss",
    "Hit",
    "semantic",
    first.content,
  ]);
  expect(second.key).toBe(first.key);
  expect(rig.provider.started).toBe(started);
});

test("a follow-up after another history misses", async () => {
  const ask = caller(rig.gateway);
  const about = (city) => [
    user(`Tell me about ${city}.`),
    { role: "assistant", content: "It is a capital." },
    user("How many people live there?"),
  ];
  await ask(about("Lisbon"));
  expect((await ask(about("Oslo"))).status).toBe("Miss");
  expect((await ask(about("Lisbon"))).status).toBe("Hit");
});

test.each([
  { model: "other" },
  { response_format: { type: "json_schema", json_schema: { name: "a", schema: { type: "object" } } } },
  { tools: [{ type: "function", function: { name: "f" } }] },
  { seed: 1 },
  { max_tokens: 5 },
  { reasoning_effort: "high" },
  { user: "luis" },
  { never_heard_of: 1 },
  { messages: [{ role: "system", content: "Be brief." }, user(PARAPHRASE)] },
])("the question and its paraphrase miss under %j", async (fields) => {
  const ask = caller(rig.gateway);
  await ask(QUESTION);
  for (const question of [QUESTION, PARAPHRASE])
    expect((await ask(question, { fields, headers: { "cache-control": "no-store" } })).status).toBe("Miss");
});

test.each([
  (data) => ({ type: "image_url", image_url: { url: `data:image/png;base64,${data}` } }),
  (data) => ({ type: "input_audio", input_audio: { data, format: "wav" } }),
  (data) => ({ type: "file", file: { file_data: `data:application/pdf;base64,${data}` } }),
])("the same text with another attachment misses (%#)", async (attachment) => {
  const ask = caller(rig.gateway);
  const status = async (data) => (await ask([user([{ type: "text", text: QUESTION }, attachment(data)])])).status;
  expect([await status("AAAA"), await status("BBBB"), await status("AAAA")]).toEqual(["Miss", "Miss", "Hit"]);
});

test.each([{ authorization: "Bearer another" }, { "x-cache-namespace": "another" }, { "x-forwarded-user": "luis" }])(
  "a caller with %j misses, and sees nothing of the first",
  async (headers) => {
    const ask = caller(rig.gateway);
    const first = await ask(QUESTION);
    const other = await ask(QUESTION, { headers });
    expect(other.content).not.toBe(first.content);
    expect(other.key).not.toBe(first.key);
    expect([other.status, other.reason, Object.keys(other.headers)]).toEqual([
      first.status,
      first.reason,
      Object.keys(first.headers),
    ]);
    expect((await ask(PARAPHRASE)).content).toBe(first.content);
  },
);

test("the openai client and curl share an entry, however the JSON is spelt and whichever worker answers", async () => {
  const apiKey = caller(rig.gateway).key;
  const first = await new OpenAI({ baseURL: `${rig.gateway.url}/v1`, apiKey }).chat.completions.create(
    bodyOf("¿Qué es un año bisiesto?", { temperature: 1 }),
  );
  const respelt =
    '{ "temperature" : 1.0,\n"messages":[{"content":"\\u00bfQu\\u00E9 es un a\\u00f1o bisiesto?","role":"user"}],"mod\\u0065l":"m"}';
  const headers = {
    authorization: `Bearer ${apiKey}`,
    "content-type": "application/x-www-form-urlencoded",
    "user-agent": "curl/8",
    accept: "*/*",
  };
  for (const reply of await Promise.all([1, 2, 3, 4].map(() => post(rig.gateway.url, respelt, { headers })))) {
    expect([reply.match, reply.content]).toEqual(["exact", first.choices[0].message.content]);
  }
});

test.each([
  ["model", "org/m-1.5:q4", { fields: { model: "org/m-1.5:q4" } }],
  ["namespace", "a {b} 文書", { headers: { "x-cache-namespace": Buffer.from("a {b} 文書").toString("latin1") } }],
  ["tag", "{x} 文書 *", { headers: { "x-cache-tags": Buffer.from("one, {x} 文書 *").toString("latin1") } }],
])("with the %s %s, paraphrases hit and a purge finds them", async (name, value, { fields = {}, headers = {} }) => {
  const { key } = caller(rig.gateway);
  // With a body of bytes, Node sends each character of a header as one byte.
  const ask = (question) =>
    post(rig.gateway.url, Buffer.from(JSON.stringify(bodyOf(question, fields))), {
      headers: { authorization: key, ...headers },
    });
  await ask(QUESTION);
  expect((await ask(PARAPHRASE)).status).toBe("Hit");
  await fetch(`${inject("sidecar").admin}/ai-semantic-cache?${new URLSearchParams({ [name]: value })}`, {
    method: "DELETE",
  });
  expect((await ask(PARAPHRASE)).status).toBe("Miss");
});

describe("behind a JWT filter that removes the token", () => {
  const SECRET = Buffer.alloc(32, 7);
  const encode = (json) => Buffer.from(JSON.stringify(json)).toString("base64url");
  const bearer = (claims) => {
    const signed = `${encode({ alg: "HS256" })}.${encode({ exp: 4e9, roles: ["a", "b"], profile: { x: 1, y: 2, z: 3 }, ...claims })}`;
    return {
      headers: { authorization: `Bearer ${signed}.${createHmac("sha256", SECRET).update(signed).digest("base64url")}` },
    };
  };
  function edit({ manager }) {
    const provider = {
      local_jwks: {
        inline_string: JSON.stringify({ keys: [{ kty: "oct", alg: "HS256", k: SECRET.toString("base64url") }] }),
      },
      payload_in_metadata: "claims",
    };
    const rules = [{ match: { prefix: "/" }, requires: { provider_name: "p" } }];
    manager.http_filters.unshift({
      name: "jwt",
      typed_config: {
        "@type": "type.googleapis.com/envoy.extensions.filters.http.jwt_authn.v3.JwtAuthentication",
        providers: { p: provider },
        rules,
      },
    });
    manager.route_config.request_headers_to_add = [
      { header: { key: "x-tenant", value: "%DYNAMIC_METADATA(envoy.filters.http.jwt_authn:claims:tenant)%" } },
    ];
  }

  test("another tenant misses with no setting, and a rejected caller gets no cached body", async () => {
    const ask = caller(await rig.another({}, { edit }));
    const first = await ask(QUESTION, bearer({ tenant: "a" }));
    expect(rig.provider.calls.at(-1).headers).toMatchObject({ "x-tenant": "a" });
    expect(rig.provider.calls.at(-1).headers.authorization).toBeUndefined();
    expect((await ask(QUESTION, bearer({ tenant: "b" }))).status).toBe("Miss");
    for (let i = 0; i < 8; i++) expect((await ask(PARAPHRASE, bearer({ tenant: "a" }))).content).toBe(first.content);
    const rejected = await ask(QUESTION, bearer({ tenant: "a", exp: 1 }));
    expect([rejected.code, rejected.content, rejected.status]).toEqual([401, undefined, undefined]);
  });

  test("vary_by shares within a tenant, bypasses a caller without one, and purges by it", async () => {
    const ask = caller(
      await rig.another(
        { vary_by: { tenant: ["metadata", "filter_metadata", "envoy.filters.http.jwt_authn", "claims", "tenant"] } },
        { edit },
      ),
    );
    const statuses = async (...claims) =>
      (await Promise.all(claims.map((each) => ask(QUESTION, bearer(each))))).map(({ status }) => status);
    expect(await statuses({ tenant: "a", sub: "ana" }, { tenant: 42, sub: "eva" }, { sub: "nobody" })).toEqual([
      "Miss",
      "Miss",
      "Bypass",
    ]);
    expect(await statuses({ tenant: "a", sub: "luis" }, { tenant: 42, sub: "max" })).toEqual(["Hit", "Hit"]);
    await fetch(`${inject("sidecar").admin}/ai-semantic-cache?vary.tenant=42`, { method: "DELETE" });
    expect(await statuses({ tenant: "a", sub: "luis" }, { tenant: 42, sub: "max" })).toEqual(["Hit", "Miss"]);
  });
});
