import type { Fields } from "../fields.ts";
import type { Item, Part, Response } from "./shapes.ts";

/** For each kind of call, the field that is streamed and the name of its events. */
const STREAMED_CALLS = new Map<string, readonly [string, string]>([
  ["function_call", ["arguments", "response.function_call_arguments"]],
  ["custom_tool_call", ["input", "response.custom_tool_call_input"]],
]);

/** The events in which the provider would have built `response`. */
export function eventsOf(response: Response): Fields[] {
  const begun: Fields = { ...response, status: "in_progress", output: [], usage: null };
  if (begun.completed_at) begun.completed_at = null;
  if (begun.output_text) begun.output_text = "";
  const events = [
    { type: "response.created", response: begun },
    { type: "response.in_progress", response: begun },
    ...response.output.flatMap((item, i) => eventsOfItem(item).map((event) => ({ ...event, output_index: i }))),
    { type: "response.completed", response },
  ];
  return events.map((event, i) => ({ ...event, sequence_number: i }));
}

function eventsOfItem(item: Item): Fields[] {
  const begun: Fields = {
    ...item,
    ...(item.status ? { status: "in_progress" } : {}),
    ...(item.content && { content: [] }),
    ...(item.summary && { summary: [] }),
  };
  const inner = [
    ...(item.summary ?? []).flatMap((part, i) =>
      eventsOfPart(part, "reasoning_summary_part", "reasoning_summary_text", { summary_index: i }),
    ),
    ...(item.content ?? []).flatMap((part, i) => eventsOfPart(part, "content_part", part.type, { content_index: i })),
  ];
  const [field, name] = STREAMED_CALLS.get(item.type) ?? [];
  if (field) {
    begun[field] = "";
    inner.push(
      { type: `${name}.delta`, delta: item[field] },
      { type: `${name}.done`, name: item.name, [field]: item[field] },
    );
  }
  return [
    { type: "response.output_item.added", item: begun },
    ...inner.map((event) => ({ ...event, item_id: item.id })),
    { type: "response.output_item.done", item },
  ];
}

function eventsOfPart(part: Part, partName: string, textName: string, place: Fields): Fields[] {
  const { text, annotations } = part;
  const hasText = typeof text === "string";
  const logprobs = part.type === "output_text" ? { logprobs: part.logprobs ?? [] } : {};
  const begun = hasText
    ? { ...part, text: "", ...(annotations && { annotations: [] }), ...(part.logprobs ? { logprobs: [] } : {}) }
    : part;
  const middle = [
    { type: `response.${textName}.delta`, delta: text, ...logprobs },
    ...(annotations ?? []).map((annotation, i) => ({
      type: "response.output_text.annotation.added",
      annotation,
      annotation_index: i,
    })),
    { type: `response.${textName}.done`, text, ...logprobs },
  ];
  return [
    { type: `response.${partName}.added`, part: begun },
    ...(hasText ? middle : []),
    { type: `response.${partName}.done`, part },
  ].map((event) => ({ ...event, ...place }));
}
