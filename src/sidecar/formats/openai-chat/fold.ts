import { isDeepStrictEqual } from "node:util";
import { type Fields, isBlank } from "../fields.ts";
import type { Delivery } from "../format.ts";
import type { Stream } from "../framing.ts";
import type { Folded } from "../generation.ts";
import { asLatest, asList, asText, type Join, Joiner } from "../joiner.ts";
import { type Choice, Chunk, VOLUNTEERS_USAGE } from "./shapes.ts";

/** Outside a delta, providers repeat a field or replace it. A list that does not grow from the last one came in pieces. */
const asReplaced: Join = (sofar, piece) =>
  !Array.isArray(sofar) || (Array.isArray(piece) && isDeepStrictEqual(piece.slice(0, sofar.length), sofar))
    ? piece
    : undefined;
/** Even two equal lists of token ids are two pieces. */
const LATEST = [{ token_ids: asList }, asReplaced] as const;

export function fold({ pieces, isDone }: Stream, delivery: Delivery): Folded {
  const joiner = new Joiner();
  const joins = joinsOfDelta(joiner);
  const top: Fields = {};
  const choices = new Map<number, Choice>();
  let wentOn = false;
  for (const piece of pieces) {
    // The last two are random filler that hides the length of each chunk.
    const { choices: updates, obfuscation: _filler, p: _mistralFiller, ...shared } = Chunk.parse(piece);
    // Neither choices nor usage: a service's own object, which only a stream has a place for.
    if (!("choices" in piece || shared.usage)) joiner.isLossless = false;
    joiner.append(top, shared, ...LATEST);
    if (shared.usage && updates.length > 0 && !delivery.wants.includes("usage")) top[VOLUNTEERS_USAGE] = true;
    // Perplexity repeats the message so far beside each delta.
    for (const { delta, logprobs, message: _sofar, ...rest } of updates) {
      const choice = choices.get(rest.index) ?? { index: rest.index, message: { role: "assistant" }, logprobs: null };
      choices.set(rest.index, choice);
      // Words after the finish reason, or another reason, make it no proof.
      const isQuiet = isBlank(delta?.content) && isBlank(delta?.tool_calls);
      wentOn ||=
        Boolean(choice.finish_reason) &&
        !(isQuiet && choice.finish_reason === (rest.finish_reason || choice.finish_reason));
      joiner.append(choice, rest, ...LATEST);
      joiner.append(choice.message, delta ?? {}, joins);
      if (logprobs)
        choice.logprobs = joiner.append(choice.logprobs ?? {}, logprobs, { content: asList, refusal: asList });
    }
  }
  for (const { message } of choices.values()) {
    if (!Array.isArray(message.tool_calls)) continue;
    for (const call of message.tool_calls as (Fields | null)[]) delete call?.index;
    message.content ||= null;
  }
  const usage = top.usage ?? (top.x_groq as Fields | undefined)?.usage;
  return {
    whole: {
      ...top,
      object: "chat.completion",
      choices: [...choices.values()].sort((a, b) => a.index - b.index),
      usage,
    },
    // Perplexity names its last chunk so, and sends no other marker.
    isComplete: !wentOn && (isDone || top.object === "chat.completion.done"),
    isLossless: joiner.isLossless,
  };
}

function joinsOfDelta(joiner: Joiner): Record<string, Join> {
  const call = joiner.nested({ arguments: asText, input: asText });
  const parts: Join = (sofar, piece) =>
    asText(sofar, piece) ??
    gather(joiner, { text: asText, thinking: parts, closed: asLatest }, continuesPart)(asParts(sofar), asParts(piece));
  return {
    reasoning_content: asText,
    reasoning: asText,
    refusal: asText,
    content: parts,
    annotations: asList,
    function_call: call,
    tool_calls: gather(joiner, { function: call, custom: call }, (calls, piece) =>
      calls.findLast(({ index, id }) => index === piece.index && (isBlank(piece.id) || id === piece.id)),
    ),
    reasoning_details: gather(joiner, { text: asText, summary: asText }, (details, piece) => {
      const last = details.at(-1);
      return last?.type === piece.type && last?.index === piece.index && isBlank(last?.data) && isBlank(last?.signature)
        ? last
        : undefined;
    }),
  };
}

/** Joins a list whose items come in pieces too. `itemOf` finds the item that a piece continues. */
function gather(
  joiner: Joiner,
  joins: Record<string, Join>,
  itemOf: (items: Fields[], piece: Fields) => Fields | undefined,
): Join {
  return (items, pieces) => {
    if (!Array.isArray(items) || !Array.isArray(pieces)) return undefined;
    for (const piece of pieces) {
      if (typeof piece !== "object" || piece === null) return undefined;
      const item = itemOf(items, piece);
      if (item) joiner.append(item, piece, joins);
      else items.push(structuredClone(piece));
    }
    return items;
  };
}

/** Mistral sends thinking as a list of parts, and the answer as text. */
function asParts(content: unknown): unknown {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

function continuesPart(parts: Fields[], { type }: Fields): Fields | undefined {
  return (type === "text" || type === "thinking") && parts.at(-1)?.type === type ? parts.at(-1) : undefined;
}
