import { isDeepStrictEqual } from "node:util";
import { type Choice, type Chunk, type Completion, type Fields, isBlank, TEXT_FIELDS } from "./shapes.ts";

/** Random filler that hides the length of each chunk. */
const PADDING_FIELDS = ["obfuscation", "p"];
/** Lists that a stream sends an item at a time. */
const LIST_FIELDS = ["annotations", "reasoning_details", "tool_calls"];

/** Gathers a stream's chunks into the completion that a plain caller would have got. */
export class Fold {
  /** False once a field has come in pieces that Idem does not know how to join. */
  isLossless = true;
  private readonly top: Fields = {};
  private readonly choices = new Map<number, Choice>();

  get completion(): Completion {
    return {
      ...this.top,
      object: "chat.completion",
      choices: [...this.choices.values()].sort((a, b) => a.index - b.index),
    };
  }

  add({ choices, ...top }: Chunk): void {
    keepLatest(this.top, top);
    for (const { delta, logprobs, ...rest } of choices) {
      const choice = this.choices.get(rest.index) ?? {
        index: rest.index,
        message: { role: "assistant" },
        logprobs: null,
      };
      this.choices.set(rest.index, choice);
      // Words after the finish reason make that reason no proof.
      if (choice.finish_reason && !isBlank(delta?.content)) this.isLossless = false;
      keepLatest(choice, rest);
      this.append(choice.message, delta ?? {}, LIST_FIELDS);
      if (logprobs) {
        choice.logprobs ??= {};
        this.append(choice.logprobs, logprobs, ["content", "refusal"]);
      }
    }
  }

  private append(whole: Fields, pieces: Fields, lists: string[]): void {
    for (const [name, piece] of Object.entries(pieces)) {
      const sofar = whole[name];
      if (isBlank(piece)) whole[name] = sofar ?? piece;
      else if (isBlank(sofar)) whole[name] = piece;
      else if (TEXT_FIELDS.includes(name) && typeof sofar === "string" && typeof piece === "string")
        whole[name] = sofar + piece;
      else if (lists.includes(name) && Array.isArray(sofar) && Array.isArray(piece))
        for (const item of piece) sofar.push(item);
      else if (TEXT_FIELDS.includes(name) || !isDeepStrictEqual(sofar, piece)) this.isLossless = false;
    }
  }
}

/** Outside a delta, providers repeat a field or replace it. They never send it in pieces. */
function keepLatest(whole: Fields, update: Fields): void {
  for (const [name, value] of Object.entries(update)) {
    const isEmpty = isBlank(value) || isDeepStrictEqual(value, {});
    if (!PADDING_FIELDS.includes(name) && (!isEmpty || !(name in whole))) whole[name] = value;
  }
}
