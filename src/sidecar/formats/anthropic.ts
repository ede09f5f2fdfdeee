import { z } from "zod";
import { Fields, hasWords, isBlank, parseJson, textOf } from "./fields.ts";
import { type Fault, type Format, type Said, tokensFrom } from "./format.ts";
import { freshId, renderEvents, renderJson, type Stream } from "./framing.ts";
import { type Folded, formatOf } from "./generation.ts";
import { asLatest, asList, asText, Joiner } from "./joiner.ts";

const Block = z.looseObject({ type: z.string(), citations: z.array(z.unknown()).nullish() });
const Message = z.looseObject({
  content: z.array(Block),
  stop_reason: z.string().nullish(),
  usage: Fields.default({}),
});
const Event = z.looseObject({
  type: z.string(),
  index: z.int().default(0),
  message: Message.optional(),
  content_block: Block.optional(),
  delta: Fields.default({}),
  usage: Fields.nullish(),
});
type Block = z.infer<typeof Block>;
type Message = z.infer<typeof Message>;

const FAULTS = new Map<unknown, Fault>([
  ["max_tokens", "cut_off"],
  ["model_context_window_exceeded", "cut_off"],
  ["refusal", "refused"],
]);
const INPUT_COUNTS = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
const DELTAS = ["text_delta", "thinking_delta", "signature_delta", "citations_delta", "input_json_delta"];
const JOINS = { text: asText, thinking: asText, signature: asLatest, citations: asList, partial_json: asText };

export const anthropic: Format = formatOf({
  Whole: Message,
  fold,
  judge,
  tokensOf: ({ usage }) => {
    const input = INPUT_COUNTS.reduce((sum, name) => sum + (Number(usage[name]) || 0), 0);
    return tokensFrom(input, input + Number(usage.output_tokens));
  },
  unfold,
  renderPlain: (message) => renderJson(renewed(message)),
  renderStream: (events) =>
    renderEvents(
      events.map((event) => (event.message ? { ...event, message: renewed(event.message as Fields) } : event)),
      { isNamed: true },
    ),
});

function fold({ pieces }: Stream): Folded {
  const joiner = new Joiner();
  const events = pieces.map((piece) => Event.parse(piece)).filter(({ type }) => type !== "ping");
  const message: Message = events[0]?.message ?? { content: [], usage: {} };
  const blocks = new Map<number, Block>();
  let isSound = events[0]?.type === "message_start";
  for (const { type, index, content_block: begun, delta, usage, ...rest } of events.slice(1)) {
    const block = blocks.get(index);
    if (type === "content_block_start" && begun && !block) blocks.set(index, begun);
    else if (type === "content_block_delta" && block) {
      const { type: kind, citation, ...added } = delta;
      joiner.append(block, citation ? { citations: [citation] } : added, JOINS);
      joiner.isLossless &&= DELTAS.includes(String(kind));
    } else if (type === "message_delta") {
      Object.assign(message, rest, delta);
      joiner.append(message.usage, usage ?? {}, {}, asLatest);
    } else if (type !== "content_block_stop" && type !== "message_stop") joiner.isLossless = false;
  }
  for (const { partial_json: json, ...block } of blocks.values()) {
    if (!isBlank(json)) block.input = parseJson(String(json));
    // A tool's input that breaks off is no JSON, and only its stop reason says why.
    isSound &&= isBlank(json) || block.input !== undefined || FAULTS.has(message.stop_reason);
    message.content.push(block as Block);
  }
  return {
    whole: message,
    isComplete: isSound && events.at(-1)?.type === "message_stop",
    isLossless: joiner.isLossless,
  };
}

function judge({ content, stop_reason: reason }: Message): Said | Fault {
  if (!["end_turn", "stop_sequence", "tool_use"].includes(reason ?? "")) return FAULTS.get(reason) ?? "unfinished";
  const callsTools = content.some(({ type }) => type === "tool_use");
  if (!callsTools && (reason === "tool_use" || !hasWords(content.map(({ text }) => text)))) return "empty";
  return {
    // Citations split one sentence over several blocks.
    text: textOf(
      content.map(({ thinking, input }) => [thinking, input]),
      content.map(({ text }) => text ?? "").join(""),
    ),
    callsTools,
    usedTools: content.some(({ type }) => type.endsWith("_tool_use") || type.endsWith("_tool_result")),
  };
}

function unfold({ content, stop_reason, stop_sequence, stop_details, usage, ...rest }: Message): Fields[] {
  const begun = { ...rest, content: [], stop_reason: null, stop_sequence: null, usage: { ...usage, output_tokens: 0 } };
  return [
    { type: "message_start", message: begun },
    ...content.flatMap((block, index) => {
      const [empty, deltas] = piecesOf(block);
      return [
        { type: "content_block_start", index, content_block: { ...block, ...empty } },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ];
    }),
    {
      type: "message_delta",
      delta: { stop_reason, stop_sequence, stop_details },
      usage,
      context_management: rest.context_management,
    },
    { type: "message_stop" },
  ];
}

/** What a block lacks when it starts, and the deltas that fill it in. */
function piecesOf({ type, text, citations, thinking, signature, input }: Block): [Fields, Fields[]] {
  if (type === "text") {
    const cited = (citations ?? []).map((citation) => ({ type: "citations_delta", citation }));
    return [{ text: "", ...(citations && { citations: [] }) }, [...cited, { type: "text_delta", text }]];
  }
  if (type === "thinking") {
    const signed = signature === undefined ? [] : [{ type: "signature_delta", signature }];
    return [
      { thinking: "", ...(signed.length > 0 && { signature: "" }) },
      [{ type: "thinking_delta", thinking }, ...signed],
    ];
  }
  return type.endsWith("tool_use")
    ? [{ input: {} }, [{ type: "input_json_delta", partial_json: JSON.stringify(input) }]]
    : [{}, []];
}

function renewed(message: Fields): Fields {
  return { ...message, id: freshId(message.id) };
}
