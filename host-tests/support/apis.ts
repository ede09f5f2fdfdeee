import { sendJson, startEvents } from "./provider.ts";

// The mock provider's other APIs. Each stream is written out here, not derived from the plain reply,
// so that a test of one against the other proves something.

export const ARGUMENTS = '{"city":"León"}';
const halves = (text) => [text.slice(0, 5), text.slice(5)];
const named = (events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
const unnamed = (events, newline = "\n") =>
  events.map((event) => `data: ${JSON.stringify(event)}${newline}${newline}`).join("");

function chat(response, { json, answer }) {
  const top = { id: "chatcmpl-upstream", created: 1, model: "m", system_fingerprint: "fp" };
  const usage = { prompt_tokens: 7, completion_tokens: 5, total_tokens: 12 };
  const call = { id: "call_1", type: "function", function: { name: "weather", arguments: ARGUMENTS } };
  const finish_reason = json.tools ? "tool_calls" : "stop";
  const message = {
    role: "assistant",
    refusal: null,
    ...(json.tools ? { content: null, tool_calls: [call] } : { content: answer }),
  };
  if (!json.stream)
    return sendJson(response, {
      ...top,
      object: "chat.completion",
      choices: [{ index: 0, message, logprobs: null, finish_reason }],
      usage,
    });
  const deltas = json.tools
    ? [
        { tool_calls: [{ index: 0, ...call, function: { name: "weather", arguments: "" } }] },
        ...halves(ARGUMENTS).map((part) => ({ tool_calls: [{ index: 0, function: { arguments: part } }] })),
      ]
    : halves(answer).map((content) => ({ content }));
  const chunk = (delta, reason = null) => ({
    ...top,
    object: "chat.completion.chunk",
    choices: [{ index: 0, delta, logprobs: null, finish_reason: reason }],
  });
  const chunks = [
    chunk({ role: "assistant", content: json.tools ? null : "", refusal: null }),
    ...deltas.map((delta) => chunk(delta)),
    chunk({}, finish_reason),
  ];
  if (json.stream_options?.include_usage) chunks.push({ ...chunk({}), choices: [], usage });
  startEvents(response).end(`${unnamed(chunks)}data: [DONE]\n\n`);
}

function responses(response, { json, answer }) {
  const summary = { type: "summary_text", text: "Let me think." };
  const reasoning = { id: "rs_1", type: "reasoning", summary: [summary], encrypted_content: "c2VjcmV0" };
  const annotation = { type: "file_citation", file_id: "file-1", filename: "faq.md", index: 3 };
  const part = { type: "output_text", annotations: [annotation], logprobs: [], text: answer };
  const item = json.tools
    ? {
        id: "fc_1",
        type: "function_call",
        status: "completed",
        arguments: ARGUMENTS,
        call_id: "call_1",
        name: "weather",
      }
    : { id: "msg_1", type: "message", status: "completed", role: "assistant", content: [part] };
  const usage = {
    input_tokens: 7,
    input_tokens_details: { cached_tokens: 0 },
    output_tokens: 5,
    output_tokens_details: { reasoning_tokens: 2 },
    total_tokens: 12,
  };
  const { instructions = null, user = null, metadata = {}, prompt_cache_key = null, store = true } = json;
  const whole = {
    id: "resp_upstream",
    object: "response",
    created_at: 1,
    status: "completed",
    error: null,
    incomplete_details: null,
    model: "m",
    instructions,
    user,
    metadata,
    prompt_cache_key,
    store,
    output: [reasoning, item],
    usage,
  };
  if (!json.stream) return sendJson(response, whole);
  const ofSummary = { item_id: "rs_1", output_index: 0, summary_index: 0 };
  const ofItem = { item_id: item.id, output_index: 1 };
  const ofPart = { ...ofItem, content_index: 0 };
  const inner = json.tools
    ? [
        ...halves(ARGUMENTS).map((delta) => ["function_call_arguments.delta", { ...ofItem, delta }]),
        ["function_call_arguments.done", { ...ofItem, arguments: ARGUMENTS }],
      ]
    : [
        ["content_part.added", { ...ofPart, part: { ...part, text: "", annotations: [] } }],
        ...halves(answer).map((delta) => ["output_text.delta", { ...ofPart, delta, logprobs: [] }]),
        ["output_text.annotation.added", { ...ofPart, annotation, annotation_index: 0 }],
        ["output_text.done", { ...ofPart, text: answer, logprobs: [] }],
        ["content_part.done", { ...ofPart, part }],
      ];
  const events = [
    ["created", { response: { ...whole, status: "in_progress", output: [], usage: null } }],
    ["output_item.added", { output_index: 0, item: { ...reasoning, summary: [] } }],
    ["reasoning_summary_part.added", { ...ofSummary, part: { ...summary, text: "" } }],
    ...halves(summary.text).map((delta) => ["reasoning_summary_text.delta", { ...ofSummary, delta }]),
    ["reasoning_summary_text.done", { ...ofSummary, text: summary.text }],
    ["reasoning_summary_part.done", { ...ofSummary, part: summary }],
    ["output_item.done", { output_index: 0, item: reasoning }],
    [
      "output_item.added",
      {
        output_index: 1,
        item: { ...item, status: "in_progress", ...(json.tools ? { arguments: "" } : { content: [] }) },
      },
    ],
    ...inner,
    ["output_item.done", { output_index: 1, item }],
    ["completed", { response: whole }],
  ];
  startEvents(response).end(
    named(events.map(([type, rest], i) => ({ type: `response.${type}`, ...rest, sequence_number: i }))),
  );
}

function anthropic(response, { json, answer }) {
  const citation = {
    type: "char_location",
    cited_text: "So it is.",
    document_index: 0,
    document_title: "faq",
    start_char_index: 0,
    end_char_index: 9,
  };
  const redacted = { type: "redacted_thinking", data: "b3BhcXVl" };
  const last = json.tools
    ? { type: "tool_use", id: "toolu_1", name: "weather", input: JSON.parse(ARGUMENTS) }
    : { type: "text", text: answer, citations: [citation] };
  const ending = { stop_reason: json.tools ? "tool_use" : "end_turn", stop_sequence: null };
  const top = { id: "msg_upstream", type: "message", role: "assistant", model: "m" };
  const content = [{ type: "thinking", thinking: "Let me think.", signature: "c2lnbmVk" }, redacted, last];
  if (!json.stream)
    return sendJson(response, { ...top, content, ...ending, usage: { input_tokens: 7, output_tokens: 5 } });
  const block = (index, content_block, deltas) => [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
  const events = [
    {
      type: "message_start",
      message: {
        ...top,
        content: [],
        stop_reason: null,
        stop_sequence: null,
        usage: { input_tokens: 7, output_tokens: 1 },
      },
    },
    { type: "ping" },
    ...block(0, { type: "thinking", thinking: "", signature: "" }, [
      ...halves("Let me think.").map((thinking) => ({ type: "thinking_delta", thinking })),
      { type: "signature_delta", signature: "c2lnbmVk" },
    ]),
    ...block(1, redacted, []),
    ...(json.tools
      ? block(
          2,
          { ...last, input: {} },
          halves(ARGUMENTS).map((partial_json) => ({ type: "input_json_delta", partial_json })),
        )
      : block(2, { type: "text", text: "", citations: [] }, [
          { type: "citations_delta", citation },
          ...halves(answer).map((text) => ({ type: "text_delta", text })),
        ])),
    { type: "message_delta", delta: ending, usage: { output_tokens: 5 } },
    { type: "message_stop" },
  ];
  startEvents(response).end(named(events));
}

function gemini(response, { json, answer, url }) {
  const signed = json.tools
    ? { functionCall: { name: "weather", args: JSON.parse(ARGUMENTS) }, thoughtSignature: "c2lnbmVk" }
    : { text: "", thoughtSignature: "c2lnbmVk" };
  const reply = (parts, isLast) => ({
    candidates: [{ content: { parts, role: "model" }, index: 0, ...(isLast && { finishReason: "STOP" }) }],
    usageMetadata: isLast
      ? { promptTokenCount: 7, candidatesTokenCount: 5, totalTokenCount: 12 }
      : { promptTokenCount: 7, totalTokenCount: 7 },
    modelVersion: "m",
    responseId: "upstream",
  });
  const said = (split) => [
    ...split("Let me think.").map((text) => ({ text, thought: true })),
    ...(json.tools ? [] : split(answer).map((text) => ({ text }))),
  ];
  if (!url.includes(":stream")) return sendJson(response, reply([...said((text) => [text]), signed], true));
  const replies = [...said(halves).map((part) => reply([part])), reply([signed], true)];
  return url.includes("alt=sse") ? startEvents(response).end(unnamed(replies, "\r\n")) : sendJson(response, replies);
}

function ollama(response, { json, answer, url }) {
  const isChat = url.endsWith("/chat");
  const line = ({ text = "", ...rest }) => ({
    model: "m",
    created_at: "2025-01-01T00:00:00Z",
    ...(isChat ? { message: { role: "assistant", content: text, ...rest } } : { response: text, ...rest }),
    done: false,
  });
  const ending = {
    done: true,
    done_reason: "stop",
    total_duration: 900,
    prompt_eval_count: 7,
    eval_count: 5,
    ...(!isChat && { context: [1, 2, 3] }),
  };
  const calls = { tool_calls: [{ function: { name: "weather", arguments: JSON.parse(ARGUMENTS) } }] };
  if (json.stream === false)
    return sendJson(response, {
      ...line({ thinking: "Let me think.", ...(json.tools ? calls : { text: answer }) }),
      ...ending,
    });
  const lines = [
    ...halves("Let me think.").map((thinking) => line({ thinking })),
    ...(json.tools ? [line(calls)] : halves(answer).map((text) => line({ text }))),
    { ...line({}), ...ending },
  ];
  response
    .writeHead(200, { "content-type": "application/x-ndjson" })
    .end(lines.map((each) => `${JSON.stringify(each)}\n`).join(""));
}

/** Answers by path, with a tool call if the request offers tools. */
export function answerAnyApi(response, call) {
  const { url } = call;
  if (url.includes("/responses")) return responses(response, call);
  if (url.includes("/v1/messages")) return anthropic(response, call);
  if (url.includes("enerateContent")) return gemini(response, call);
  return /\/api\/(?:chat|generate)$/.test(url) ? ollama(response, call) : chat(response, call);
}
