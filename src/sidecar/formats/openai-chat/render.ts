import { type Fields, isBlank } from "../fields.ts";
import type { Delivery, Rendered } from "../format.ts";
import { freshId, renderEvents, renderJson } from "../framing.ts";
import { type Choice, type Completion, TEXT_FIELDS, VOLUNTEERS_USAGE } from "./shapes.ts";

/** A stream recorded without usage has none to give, and plain callers read the field unchecked. */
const NOTHING_SPENT = { prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 };

export function renderPlain({ [VOLUNTEERS_USAGE]: _mark, ...completion }: Completion): Rendered {
  return renderJson(renewed({ ...completion, usage: completion.usage ?? NOTHING_SPENT }, completion.id));
}

export function unfold({
  id,
  created,
  model,
  system_fingerprint,
  service_tier,
  choices,
  usage,
  [VOLUNTEERS_USAGE]: volunteers,
  ...rest
}: Completion): Fields[] {
  const shared = { id, created, model, system_fingerprint, service_tier, object: "chat.completion.chunk" };
  const chunks: Fields[] = choices.flatMap(piecesOf).map((choice) => ({ ...shared, choices: [choice] }));
  // Once, because some clients add up what they find on each chunk.
  Object.assign(chunks.at(-1) ?? {}, rest, { object: shared.object }, volunteers ? { usage } : {});
  return usage && !volunteers ? [...chunks, { ...shared, choices: [], usage }] : chunks;
}

export function renderStream(chunks: Fields[], { wants }: Delivery): Rendered | undefined {
  const wantsUsage = wants.includes("usage");
  if (wantsUsage && !chunks.some(({ usage }) => usage)) return undefined;
  const id = chunks.find((chunk) => chunk.id)?.id;
  // Unasked, a chunk without choices breaks clients that read the first one.
  const sent = chunks.filter(({ choices, usage }) => wantsUsage || !usage || !isBlank(choices));
  return renderEvents(
    sent.map((chunk) => ("choices" in chunk ? renewed(wantsUsage ? { usage: null, ...chunk } : chunk, id) : chunk)),
    { endsInDone: true },
  );
}

function renewed(object: Fields, id: unknown): Fields {
  const groq = object.x_groq as Fields | undefined;
  return {
    ...object,
    id: freshId(id),
    created: Math.floor(Date.now() / 1000),
    ...(groq?.id ? { x_groq: { ...groq, id: freshId(groq.id) } } : {}),
  };
}

/** The role, each text in the order that it was written, the tool calls, then the finish reason. */
function piecesOf({ index, message: { tool_calls: calls, ...message }, logprobs, ...ending }: Choice): Fields[] {
  const texts = TEXT_FIELDS.filter((field) => !isBlank(message[field]));
  const opening = Object.fromEntries(Object.entries(message).filter(([field]) => !texts.includes(field)));
  const deltas: Fields[] = [
    { ...opening, content: isBlank(message.content) ? null : "" },
    ...texts.flatMap((field) => [message[field]].flat().map((part) => ({ [field]: streamed(part) }))),
    ...(Array.isArray(calls) ? calls.map((call, i) => ({ tool_calls: [{ ...call, index: i }] })) : []),
  ];
  const pieces: Fields[] = deltas.map((delta) => ({ index, delta, logprobs: null, finish_reason: null }));
  Object.assign(pieces.at(-1) ?? {}, { logprobs: logprobs ?? null });
  return [...pieces, { index, delta: {}, logprobs: null, finish_reason: null, ...ending }];
}

/** Of a list of parts, a stream sends plain text as text and the others as lists. */
function streamed(part: unknown): unknown {
  if (typeof part === "string") return part;
  const { type, text, ...rest } = (part ?? {}) as Fields;
  return type === "text" && Object.keys(rest).length === 0 ? text : [part];
}
