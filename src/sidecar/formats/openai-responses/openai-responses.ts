import { z } from "zod";
import { areWhole, Fields, hasWords, holdsError, textOf } from "../fields.ts";
import { type Delivery, type Fault, type Format, type Said, tokensFrom } from "../format.ts";
import { freshId, renderEvents, renderJson, type Stream } from "../framing.ts";
import { type Folded, formatOf } from "../generation.ts";
import { eventsOf } from "./events.ts";
import { Response } from "./shapes.ts";

const ENDINGS = ["response.completed", "response.incomplete", "response.failed"];
/** The items that ask the caller to act. Any other but a message or reasoning is a tool that the provider ran. */
const CALLS = ["function_call", "custom_tool_call"];
const Event = z.looseObject({ type: z.string(), response: Fields.optional() });

export const openAiResponses: Format = formatOf({
  Whole: Response,
  fold,
  judge,
  tokensOf: ({ usage }) => tokensFrom(usage?.input_tokens, usage?.total_tokens),
  unfold: eventsOf,
  renderPlain: (response, delivery) => renderJson(forCaller(response, delivery)),
  renderStream: (events, delivery) =>
    renderEvents(
      events.map((event) =>
        event.response ? { ...event, response: forCaller(event.response as Fields, delivery) } : event,
      ),
      { isNamed: true },
    ),
});

/** The last event repeats the whole response, so the others matter only if they are a service's own. */
function fold({ pieces }: Stream): Folded {
  const events = pieces.map((piece) => Event.parse(piece));
  const last = events.at(-1);
  return {
    whole: { status: "in_progress", output: [], ...last?.response },
    isComplete: ENDINGS.includes(last?.type ?? ""),
    isLossless: events.every(({ type }) => type.startsWith("response.") || type === "keepalive"),
  };
}

/** `completed` alone proves nothing: it also ends refusals and tool calls. */
function judge(response: Response): Said | Fault {
  const { status, output, incomplete_details: details } = response;
  if (status === "failed" || holdsError(response)) return "upstream_error";
  if (status === "incomplete") return details?.reason === "content_filter" ? "refused" : "cut_off";
  if (status !== "completed" || output.some((item) => item.status === "incomplete" || !areWhole(item.arguments)))
    return "unfinished";
  const parts = output.flatMap(({ type, content }) => (type === "message" && content) || []);
  if (parts.some(({ type }) => type === "refusal")) return "refused";
  const callsTools = output.some(({ type }) => CALLS.includes(type));
  if (!callsTools && !hasWords(parts.map(({ text }) => text))) return "empty";
  const said = output.map((item) => [
    [...(item.summary ?? []), ...(item.content ?? [])].map(({ text }) => text),
    item.arguments,
    item.input,
  ]);
  return {
    text: textOf(said),
    callsTools,
    usedTools: output.some(({ type }) => !["message", "reasoning", ...CALLS].includes(type)),
  };
}

/** Items keep their ids whatever the response does: encrypted reasoning is bound to them. */
function forCaller(response: Fields, { wants, echoes }: Delivery): Fields {
  const own = { ...response };
  for (const [name, value] of Object.entries(echoes)) {
    if (Object.hasOwn(own, name)) own[name] = value ?? (name === "metadata" ? {} : null);
  }
  if (!wants.includes("fresh_id")) return own;
  const now = Math.floor(Date.now() / 1000);
  return { ...own, id: freshId(own.id), created_at: now, ...(own.completed_at ? { completed_at: now } : {}) };
}
