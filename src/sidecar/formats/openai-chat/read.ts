import { createParser, type EventSourceMessage } from "eventsource-parser";
import type { Fault, ReadReply } from "../format.ts";
import { Fold } from "./fold.ts";
import { type Choice, Chunk, Completion, isBlank, TEXT_FIELDS } from "./shapes.ts";

/** The body tells whether it is a stream: errors to streaming requests are plain JSON, whatever their label. */
export function readChat(body: string): ReadReply {
  return /^\s*\{/.test(body) ? readPlain(body) : readStream(body);
}

function readPlain(body: string): ReadReply {
  const json = parse(body);
  const completion = Completion.safeParse(json).data;
  return completion ? judge(completion) : { result: holdsError(json) ? "upstream_error" : "malformed", tokens: 0 };
}

function readStream(body: string): ReadReply {
  const events: EventSourceMessage[] = [];
  // The blank line settles a last event that ends in a lone CR, or in nothing.
  createParser({ onEvent: (event) => events.push(event) }).feed(`${body}\n\n`);
  const fold = new Fold();
  let fault: Fault | undefined;
  let isDone = false;
  for (const { event, data } of events) {
    if (data.trim() === "") continue;
    if (data.trim() === "[DONE]") {
      isDone = true;
      continue;
    }
    const json = parse(data);
    const chunk = Chunk.safeParse(json).data;
    if (event === "error" || holdsError(json)) fault = "upstream_error";
    else if (!chunk) fault ??= isDone || events.at(-1)?.data !== data ? "malformed" : "unfinished";
    // A service's own events, such as its sources, would be lost in a replay.
    else if (isDone || (event !== undefined && event !== "message") || !("choices" in (json as object) || chunk.usage))
      fault ??= "unreplayable";
    else fold.add(chunk);
  }
  const { result, tokens } = judge(fold.completion);
  if (!isDone) fault ??= "unfinished";
  if (!fold.isLossless && typeof result !== "string") fault ??= "unreplayable";
  return { result: fault ?? result, tokens };
}

function judge(completion: Completion): ReadReply {
  const tokens = completion.usage?.total_tokens ?? 0;
  const { choices } = completion;
  const fault = holdsError(completion)
    ? "upstream_error"
    : choices.length === 0
      ? "empty"
      : choices.map(faultOf).find(Boolean);
  if (fault) return { result: fault, tokens };
  const said = choices.flatMap(({ message }) => TEXT_FIELDS.map((field) => message[field] ?? ""));
  const text = said.map((part) => (typeof part === "string" ? part : JSON.stringify(part))).join("\n");
  const sources = [
    completion.citations,
    completion.search_results,
    ...choices.flatMap(({ message }) => [message.annotations, message.executed_tools]),
  ];
  return { result: { reply: JSON.stringify(completion), text, usedTools: !sources.every(isBlank) }, tokens };
}

/** `stop` alone proves nothing: it also ends refusals and forced tool calls. */
function faultOf(choice: Choice): Fault | undefined {
  const { message, finish_reason: reason } = choice;
  if (holdsError(choice)) return "upstream_error";
  if (!isBlank(message.tool_calls) || !isBlank(message.function_call) || reason === "tool_calls") return "tool_calls";
  if (!isBlank(message.refusal) || reason === "content_filter") return "refused";
  if (reason !== "stop") return reason === "length" ? "cut_off" : "unfinished";
  const content = typeof message.content === "string" ? message.content.trim() : message.content;
  if (isBlank(content)) return "empty";
  // Audio has an id and an expiry of its own upstream.
  return isBlank(message.audio) ? undefined : "unreplayable";
}

function holdsError(json: unknown): boolean {
  return !isBlank((json as { error?: unknown } | undefined)?.error);
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
