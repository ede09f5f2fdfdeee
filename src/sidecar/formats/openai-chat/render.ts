import type { Delivery, Rendered } from "../format.ts";
import { type Choice, type Completion, type Fields, isBlank, TEXT_FIELDS } from "./shapes.ts";

const ID_LENGTH = 29;
/** A stream recorded without usage has none to give, and plain callers read the field unchecked. */
const NOTHING_SPENT = { prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 };

export function renderChat(reply: string, delivery: Delivery): Rendered | undefined {
  const { id, choices, usage, ...rest }: Completion = JSON.parse(reply);
  const top = { ...rest, created: Math.floor(Date.now() / 1000) };
  const idPrefix = /^[a-z]{1,16}[-_](?=.)/.exec(String(id))?.[0] ?? "";
  if (!delivery.streamed) return join([{ ...top, choices, usage: usage ?? NOTHING_SPENT }], idPrefix, false);
  if (delivery.usage && !usage) return undefined;
  const shared = { ...top, object: "chat.completion.chunk", ...(delivery.usage && { usage: null }) };
  const chunks: Fields[] = choices.flatMap(piecesOf).map((choice) => ({ ...shared, choices: [choice] }));
  // Unasked, a chunk without choices breaks clients that read the first one.
  if (delivery.usage) chunks.push({ ...shared, choices: [], usage });
  return join(chunks, idPrefix, true);
}

/** The role, each text in the order that it was written, then the finish reason. */
function piecesOf({ index, message, logprobs, ...ending }: Choice): Fields[] {
  const piece = (delta: Fields): Fields => ({ index, delta, logprobs: null, finish_reason: null });
  const texts = TEXT_FIELDS.filter((field) => !isBlank(message[field]));
  const opening = Object.fromEntries(Object.entries(message).filter(([field]) => !texts.includes(field)));
  return [
    piece({ ...opening, content: "" }),
    ...texts.map((field) => ({
      ...piece({ [field]: message[field] }),
      ...(field === "content" && logprobs && { logprobs }),
    })),
    { ...piece({}), ...ending },
  ];
}

/** Each object starts with its id, so the offsets need no search through text that a user wrote. */
function join(objects: Fields[], idPrefix: string, streamed: boolean): Rendered {
  const beforeId = `${streamed ? "data: " : ""}{"id":"${idPrefix}`;
  const idOffsets: number[] = [];
  let size = 0;
  const texts = objects.map((object) => {
    const text = `${beforeId}${"0".repeat(ID_LENGTH)}",${JSON.stringify(object).slice(1)}${streamed ? "\n\n" : ""}`;
    idOffsets.push(size + beforeId.length);
    size += Buffer.byteLength(text);
    return text;
  });
  if (streamed) texts.push("data: [DONE]\n\n");
  return {
    body: Buffer.from(texts.join("")),
    contentType: streamed ? "text/event-stream; charset=utf-8" : "application/json",
    idOffsets,
    idLength: ID_LENGTH,
  };
}
