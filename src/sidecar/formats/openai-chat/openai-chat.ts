import { areWhole, type Fields, hasWords, holdsError, isBlank, textOf } from "../fields.ts";
import { type Fault, type Format, type Said, tokensFrom } from "../format.ts";
import { formatOf } from "../generation.ts";
import { fold } from "./fold.ts";
import { renderPlain, renderStream, unfold } from "./render.ts";
import { type Choice, Completion, TEXT_FIELDS } from "./shapes.ts";

export const openAiChat: Format = formatOf({
  Whole: Completion,
  fold,
  judge,
  tokensOf: ({ usage }) => tokensFrom(usage?.prompt_tokens, usage?.total_tokens),
  unfold,
  renderPlain,
  renderStream,
});

function judge({ choices, citations, search_results }: Completion): Said | Fault {
  const fault = choices.length === 0 ? "empty" : choices.map(faultOf).find(Boolean);
  if (fault) return fault;
  const messages = choices.map(({ message }) => message);
  const sources = [
    citations,
    search_results,
    ...messages.flatMap((message) => [message.annotations, message.executed_tools]),
  ];
  return {
    text: textOf(messages.map((message) => [TEXT_FIELDS.map((field) => message[field]), callsOf(message)])),
    callsTools: messages.some((message) => callsOf(message).length > 0),
    usedTools: !sources.every(isBlank),
  };
}

/** `stop` alone proves nothing: it also ends refusals and forced tool calls. */
function faultOf(choice: Choice): Fault | undefined {
  const { message, finish_reason: reason } = choice;
  if (holdsError(choice)) return "upstream_error";
  if (!isBlank(message.refusal) || reason === "content_filter") return "refused";
  if (!["stop", "tool_calls", "function_call"].includes(reason ?? ""))
    return reason === "length" ? "cut_off" : "unfinished";
  const answer = [message.content]
    .flat()
    .map((part) => (typeof part === "string" ? part : (part as Fields | null)?.text));
  if (callsOf(message).length === 0 && (reason !== "stop" || !hasWords(answer))) return "empty";
  if (!callsOf(message).every((call) => areWhole((call as Fields).arguments))) return "unfinished";
  // Audio has an id and an expiry of its own upstream.
  return isBlank(message.audio) ? undefined : "unreplayable";
}

function callsOf({ tool_calls: calls, function_call: call }: Fields): unknown[] {
  return [...[calls ?? []].flat().map((each) => (each as Fields | null)?.function ?? each), call].filter(Boolean);
}
