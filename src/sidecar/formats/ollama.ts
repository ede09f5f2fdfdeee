import { z } from "zod";
import { Fields, hasWords, isBlank, parseJson, textOf } from "./fields.ts";
import { type Fault, type Format, type Said, tokensFrom } from "./format.ts";
import { readPieces, rendered, renderJson, type Stream } from "./framing.ts";
import { type Folded, formatOf } from "./generation.ts";
import { asLatest, asList, asText, Joiner } from "./joiner.ts";

const Reply = z.looseObject({
  done: z.boolean(),
  message: Fields.optional(),
  prompt_eval_count: z.number().optional(),
  eval_count: z.number().optional(),
});
type Reply = z.infer<typeof Reply>;

const JOINS = { thinking: asText, content: asText, response: asText, tool_calls: asList, logprobs: asList };

/** Its words are in `message`. */
export const ollamaChat: Format = ollama(
  "content",
  (reply) => reply.message ?? {},
  (words) => ({ message: { role: "assistant", ...words } }),
);

/** Its words are the reply's own fields. */
export const ollamaGenerate: Format = ollama(
  "response",
  ({ response, thinking, tool_calls }) => ({ response, thinking, tool_calls }),
  (words) => words,
);

function ollama(answer: string, wordsOf: (reply: Reply) => Fields, saying: (words: Fields) => Fields): Format {
  function judge(reply: Reply): Said | Fault {
    if (!reply.done || reply.done_reason !== "stop") return reply.done_reason === "length" ? "cut_off" : "unfinished";
    const words = wordsOf(reply);
    const callsTools = !isBlank(words.tool_calls);
    if (!callsTools && !hasWords(words[answer])) return "empty";
    return { text: textOf(words.thinking, words[answer], words.tool_calls), callsTools };
  }

  /** The thinking, the answer, then a line with no words and the figures. */
  function unfold(reply: Reply): Fields[] {
    const { thinking, ...words } = wordsOf(reply);
    const { thinking: _thinking, tool_calls: _calls, logprobs, ...ending } = reply;
    const line = (said: Fields): Fields => ({ model: reply.model, ...saying({ [answer]: "", ...said }), done: false });
    return [
      ...(isBlank(thinking) ? [] : [line({ thinking })]),
      { ...line(words), logprobs },
      { ...ending, ...saying({ [answer]: "" }) },
    ];
  }

  return formatOf({
    Whole: Reply,
    // A plain reply is one object, and may span lines.
    streamOf: (body) =>
      parseJson(body) === undefined
        ? readPieces(
            body
              .split("\n")
              .filter((line) => line.trim() !== "")
              .map(parseJson),
          )
        : undefined,
    fold,
    judge,
    tokensOf: ({ prompt_eval_count: input = 0, eval_count: output = 0 }) => tokensFrom(input, input + output),
    unfold,
    renderPlain: (reply) => renderJson(renewed(reply)),
    renderStream: (lines) =>
      rendered(lines.map((line) => `${JSON.stringify(renewed(line))}\n`).join(""), "application/x-ndjson"),
  });
}

function fold({ pieces }: Stream): Folded {
  const joiner = new Joiner();
  const joins = { ...JOINS, message: joiner.nested(JOINS), created_at: asLatest, done: asLatest };
  const whole: Fields = { done: false };
  for (const piece of pieces) joiner.append(whole, Reply.parse(piece), joins);
  return {
    whole,
    isComplete: pieces.findIndex(({ done }) => done) === pieces.length - 1,
    isLossless: joiner.isLossless,
  };
}

function renewed(reply: Fields): Fields {
  return { ...reply, created_at: new Date().toISOString() };
}
