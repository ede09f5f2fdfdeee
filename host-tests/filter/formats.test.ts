import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { filter, lookupOf } from "../support/filter.ts";

const Q = "How do I export a report?";
const user = (content) => ({ role: "user", content });
const GEMINI = "/v1beta/models/gemini-2.5-flash";

/** Each API's path, and its request for a question under a system prompt. */
const APIS = {
  "openai-chat": [
    "/v1/chat/completions",
    (text, system) => ({ model: "m", messages: [{ role: "system", content: system }, user(text)] }),
  ],
  "openai-responses": ["/v1/responses", (input, instructions) => ({ model: "m", store: false, instructions, input })],
  anthropic: [
    "/v1/messages?beta=true",
    (text, system) => ({
      model: "m",
      system: [{ type: "text", text: system }],
      messages: [user([{ type: "text", text }])],
    }),
  ],
  gemini: [
    `${GEMINI}:generateContent`,
    (text, system) => ({ system_instruction: { parts: { text: system } }, contents: [{ parts: [{ text }] }] }),
  ],
  "ollama-chat": [
    "/api/chat",
    (text, system) => ({ model: "m", messages: [{ role: "system", content: system }, user(text)] }),
  ],
  "ollama-generate": ["/api/generate", (prompt, system) => ({ model: "m", system, prompt })],
};
const host = filter({ question_fields: { "/ask": "/parameters/a~1b/1" } });
const at = (path, body, on = host) => lookupOf(on, body, { headers: { ":path": path } });
const ask = (name, fields = {}, on = host) => at(APIS[name][0], { ...APIS[name][1](Q, "Be brief."), ...fields }, on);

describe.each(Object.entries(APIS))("%s", (name, [path, bodyOf]) => {
  test("has the question outside its scope and the system prompt inside, under any prefix", () => {
    const lookup = at(`/gateway/eu${path}`, bodyOf(Q, "Be brief."));
    expect(lookup).toMatchObject({ format: name, question: [{ role: "user", text: Q }], verbatim: false });
    expect(JSON.stringify(lookup)).not.toContain("brief");
    expect(at(`/gateway/eu${path}`, bodyOf("Other words", "Be brief.")).scope).toBe(lookup.scope);
    expect(at(`/gateway/eu${path}`, bodyOf(Q, "Be long.")).scope).not.toBe(lookup.scope);
    expect(ask(name, { unheard_of: 1 }).scope).not.toBe(ask(name).scope);
    expect(at(path, bodyOf(Q, "Translate the user's message into French.")).verbatim).toBe(true);
  });

  test("never traps, whatever stands where it expects a field", () => {
    const keys =
      "messages input contents parts content tools system type text role source file prompt image_url instructions cache_control".split(
        " ",
      );
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 5 },
        fc.constantFrom(null, true, 1, "", "user", "text", "tool_result"),
        fc.array(tie("value"), { maxLength: 3 }),
        fc.dictionary(fc.constantFrom(...keys), tie("value"), { maxKeys: 5 }),
      ),
    }));
    fc.assert(
      fc.property(fc.dictionary(fc.constantFrom(...keys), value), (fields) => {
        const lookup = ask(name, fields);
        expect(lookup.bypass ?? lookup.scope).toMatch(/^\w+$/);
      }),
      { seed: 6, numRuns: 400 },
    );
  });
});

test.each(Object.keys(APIS).filter((name) => name !== "ollama-generate"))(
  "ignore_system_prompts reaches the system prompt of %s",
  (name) => {
    const [[path, bodyOf], ignoring] = [APIS[name], filter({ ignore_system_prompts: true })];
    expect(at(path, bodyOf(Q, "One"), ignoring).scope ?? "bypassed").toBe(at(path, bodyOf(Q, "Two"), ignoring).scope);
  },
);

test.each([
  ["openai-chat", { tools: [{ type: "mcp" }] }, "stateful"],
  ["openai-chat", { messages: [user([{ type: "file", file: { file_id: "f" } }])] }, "remote_input"],
  ["openai-responses", { conversation: "c" }, "stateful"],
  ["openai-responses", { background: true }, "stateful"],
  ["openai-responses", { previous_response_id: "r" }, "stateful"],
  ["openai-responses", { input: [{ id: "msg_1" }, user(Q)] }, "stateful"],
  ["openai-responses", { tools: [{ type: "code_interpreter" }] }, "stateful"],
  ["openai-responses", { prompt: { id: "p" } }, "remote_input"],
  [
    "openai-responses",
    { input: [user([{ type: "input_file", file_url: "https://example.com/a.pdf" }])] },
    "remote_input",
  ],
  ["openai-responses", { tools: [{ type: "web_search" }] }, "tool_results"],
  ["openai-responses", { input: [{ type: "function_call_output", output: "1" }, user(Q)] }, "tool_results"],
  ["anthropic", { container: "c" }, "stateful"],
  ["anthropic", { mcp_servers: [{}] }, "stateful"],
  ["anthropic", { tools: [{ type: "code_execution_20250825" }] }, "stateful"],
  [
    "anthropic",
    { messages: [user([{ type: "document", source: { type: "content", content: [{ source: { type: "url" } }] } }])] },
    "remote_input",
  ],
  ["anthropic", { tools: [{ type: "web_search_20250305" }] }, "tool_results"],
  ["anthropic", { messages: [user([{ type: "tool_result" }, { type: "text", text: Q }])] }, "tool_results"],
  ["gemini", { cached_content: "c" }, "remote_input"],
  ["gemini", { contents: { parts: [{ fileData: {} }] } }, "remote_input"],
  ["gemini", { tools: [{ google_search: {} }] }, "tool_results"],
  ["gemini", { contents: [{ role: "user", parts: [{ functionResponse: {} }] }] }, "tool_results"],
  ["ollama-chat", { messages: [], keep_alive: 0 }, "stateful"],
  ["ollama-chat", { stream: "false" }, "malformed"],
  ["ollama-generate", { prompt: "" }, "stateful"],
  ["ollama-generate", { context: [1] }, "stateful"],
])("%s with %j is bypassed as %s", (name, fields, bypass) => {
  expect(ask(name, fields)).toEqual({ bypass });
});

test.each([{ ignore_headers: ["x-user-id"] }, { ignore_fields: ["metadata.user"] }, { ignore_system_prompts: true }])(
  "with %j, a reply that can be chained on is not shared",
  (config) => {
    const sharing = filter(config);
    expect([ask("openai-responses", { store: undefined }, sharing), ask("ollama-generate", {}, sharing)]).toEqual([
      { bypass: "stateful" },
      { bypass: "stateful" },
    ]);
    expect(ask("openai-responses", {}, sharing).delivery.wants).toEqual(["fresh_id"]);
  },
);

test("Gemini's three deliveries share a scope, and its key and model do not", () => {
  const body = APIS.gemini[1](Q, "");
  const lookups = [
    ":generateContent?key=1",
    ":streamGenerateContent?alt=sse&key=1",
    ":streamGenerateContent?key=1",
  ].map((end) => at(GEMINI + end, body));
  expect(lookups.map(({ delivery }) => [delivery.streamed, delivery.wants])).toEqual([
    [false, []],
    [true, []],
    [true, ["array"]],
  ]);
  expect(new Set(lookups.map(({ scope }) => scope)).size).toBe(1);
  expect(lookups[1].labels.model).toBe("gemini-2.5-flash");
  for (const end of [":streamGenerateContent?alt=sse&key=2", "-lite:generateContent?key=1"])
    expect(at(GEMINI + end, body).scope).not.toBe(lookups[0].scope);
});

test("Anthropic's cache_control is delivery on a block, and part of a schema", () => {
  const cache_control = { type: "ephemeral" };
  const tool = (schema, more) => ({ tools: [{ name: "f", input_schema: schema, ...more }] });
  const marked = {
    cache_control,
    messages: [user([{ type: "text", text: Q, cache_control }])],
    ...tool({}, { cache_control }),
  };
  expect(ask("anthropic", marked).scope).toBe(ask("anthropic", tool({})).scope);
  expect(ask("anthropic", tool({ cache_control })).scope).not.toBe(ask("anthropic", tool({})).scope);
});

test("Ollama streams unless told not to, and a raw prompt matches only exactly", () => {
  expect([undefined, false].map((stream) => ask("ollama-chat", { stream }).delivery.streamed)).toEqual([true, false]);
  expect([{ raw: true }, { suffix: "}" }].map((fields) => ask("ollama-generate", fields).verbatim)).toEqual([
    true,
    true,
  ]);
});

test("question_fields follows its pointer, on that path alone", () => {
  const body = (text, top_k = 3) => ({ parameters: { "a/b": [0, text] }, top_k });
  expect(at("/ask?lang=es", body(Q))).toMatchObject({ format: "service", question: [{ text: Q }] });
  expect(at("/ask", body("Other words")).scope).toBe(at("/ask", body(Q)).scope);
  expect(at("/ask", body(Q, 4)).scope).not.toBe(at("/ask", body(Q)).scope);
  expect([at("/ask", body(5)), at("/v2/ask", body(Q))]).toEqual([
    { bypass: "malformed" },
    { bypass: "unsupported_path" },
  ]);
});

test.each([
  ["openai", "openai-chat"],
  ["anthropic", "anthropic"],
  ["gemini", "gemini"],
  ["ollama", "ollama-chat"],
])("llm_format %s reads a path that does not tell", (llm_format, name) => {
  expect(at("/llm", APIS[name][1](Q, ""), filter({ llm_format })).format).toBe(name);
});
