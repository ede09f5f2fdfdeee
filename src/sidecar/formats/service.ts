import { type Fields, hasWords, holdsError, isBlank, parseJson } from "./fields.ts";
import {
  type Delivery,
  type Fault,
  type Format,
  NO_TOKENS,
  type ReadReply,
  type Rendered,
  tokensFrom,
} from "./format.ts";
import { rendered } from "./framing.ts";

/** A string with the colon that makes it a key, or a bracket. */
const TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[[\]{}]/g;
/** Where services put their answer, or an object with it. */
const ANSWERS = ["answer", "data", "result", "output"];
const FAILED = /^(?:error|fail(?:ed|ure)?)$/i;
const UNFINISHED = /^(?:pending|queued|accepted|running|processing|in[_ -]?progress|partial|incomplete|timeout)$/i;

/**
 * A service's own JSON. It is stored as its text, so that no number is rounded, cut wherever a
 * field outside a list repeats the question: each caller gets its own wording there.
 */
export const service: Format = {
  read(body: string, { echoes }: Delivery): ReadReply {
    const json = parseJson(body);
    const fault = faultOf(json);
    if (fault) return { result: fault, tokens: NO_TOKENS };
    const between: string[] = [];
    const said: string[] = [];
    let [from, lists, isQuoted] = [0, 0, false];
    for (const { 0: token, 1: literal, 2: colon, index } of body.matchAll(TOKEN)) {
      if (literal === undefined) lists += token === "[" ? 1 : token === "]" ? -1 : 0;
      else if (colon !== undefined) continue;
      else if (JSON.parse(literal) !== echoes.question) said.push(JSON.parse(literal));
      // In a list it may be the caller's turn or a source's title, and only the first must change.
      else if (lists > 0) isQuoted = true;
      else {
        between.push(body.slice(from, index));
        from = index + literal.length;
      }
    }
    const usage = (json as Fields).usage as Fields | undefined;
    const tokens = tokensFrom(usage?.prompt_tokens ?? usage?.input_tokens, usage?.total_tokens);
    const isEmpty = !hasWords(said) && !/\d|true/.test(body.replace(TOKEN, ""));
    const reply = JSON.stringify({ between: [...between, body.slice(from)] });
    return { result: isEmpty ? "empty" : { reply, text: said.join("\n"), isQuoted }, tokens };
  },

  render(reply: string, { echoes }: Delivery): Rendered {
    const { between }: { between: string[] } = JSON.parse(reply);
    return rendered(between.join(JSON.stringify(echoes.question)), "application/json");
  },
};

/** Idem does not know this service's shape. Its proof is a whole JSON document that shows no usual sign of failure. */
function faultOf(json: unknown): Fault | undefined {
  if (json === undefined) return "malformed";
  if (json === null) return "empty";
  const { errors, status, code, statusCode, success, ok, finish_reason: reason, ...rest } = json as Fields;
  if (holdsError(json) || !isBlank(errors) || success === false || ok === false || FAILED.test(String(status)))
    return "upstream_error";
  if ([status, code, statusCode].some((each) => typeof each === "number" && (each >= 400 || each < 0)))
    return "upstream_error";
  if (UNFINISHED.test(String(status))) return "unfinished";
  if (reason === "length") return "cut_off";
  const answers = ANSWERS.filter((name) => name in rest).map((name) => rest[name]);
  return answers
    .map((answer) => (answer === "" ? "empty" : typeof answer === "object" ? faultOf(answer) : undefined))
    .find(Boolean);
}
