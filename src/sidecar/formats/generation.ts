import { ZodError, type ZodType } from "zod";
import { type Fields, holdsError, parseJson } from "./fields.ts";
import {
  type Delivery,
  type Fault,
  type Format,
  NO_TOKENS,
  type ReadReply,
  type Rendered,
  type Said,
  type Tokens,
} from "./format.ts";
import { readEvents, type Stream } from "./framing.ts";

/** A stream, gathered into the reply that a plain caller would have got. */
export interface Folded {
  readonly whole: Fields;
  /** Its end marker came, and nothing after it. */
  readonly isComplete: boolean;
  readonly isLossless: boolean;
}

/** What is particular to one API that generates. Its shapes are loose: what Idem does not know of is kept. */
export interface Generation<Whole> {
  readonly Whole: ZodType<Whole>;
  /** Undefined for a plain reply. By default, whatever is not a JSON object is read as events. */
  streamOf?(body: string): Stream | undefined;
  /** Throws a `ZodError` at a piece of another shape. */
  fold(stream: Stream, delivery: Delivery): Folded;
  judge(whole: Whole): Said | Fault;
  tokensOf(whole: Whole): Tokens;
  /** The pieces of a stream that says the same. */
  unfold(whole: Whole): Fields[];
  renderPlain(whole: Whole, delivery: Delivery): Rendered;
  renderStream(pieces: Fields[], delivery: Delivery): Rendered | undefined;
}

/** One form serves every caller. A stream that cannot be folded is kept as it came, for streaming callers alone. */
type Stored<Whole> = { whole: Whole } | { pieces: Fields[] };

/** The body tells whether it is a stream: errors to streaming requests are plain JSON, whatever their label. */
export function eventsUnlessObject(body: string): Stream | undefined {
  return /^\s*\{/.test(body) ? undefined : readEvents(body);
}

export function formatOf<Whole>(api: Generation<Whole>): Format {
  function readPlain(body: string): ReadReply {
    const json = parseJson(body);
    if (holdsError(json)) return { result: "upstream_error", tokens: NO_TOKENS };
    const whole = api.Whole.parse(json);
    return conclude(api.judge(whole), { whole }, api.tokensOf(whole));
  }

  function readStream(stream: Stream, delivery: Delivery): ReadReply {
    const folded = api.fold(stream, delivery);
    const whole = api.Whole.parse(folded.whole);
    const verdict = stream.fault ?? (folded.isComplete ? api.judge(whole) : "unfinished");
    return conclude(verdict, folded.isLossless ? { whole } : { pieces: stream.pieces }, api.tokensOf(whole));
  }

  return {
    read(body: string, delivery: Delivery): ReadReply {
      const stream = (api.streamOf ?? eventsUnlessObject)(body);
      try {
        return stream ? readStream(stream, delivery) : readPlain(body);
      } catch (error) {
        // The second is nesting that is too deep to walk.
        if (error instanceof ZodError || error instanceof RangeError)
          return { result: stream?.fault ?? "malformed", tokens: NO_TOKENS };
        throw error;
      }
    },

    render(reply: string, delivery: Delivery): Rendered | undefined {
      const stored: Stored<Whole> = JSON.parse(reply);
      if (delivery.streamed)
        return api.renderStream("whole" in stored ? api.unfold(stored.whole) : stored.pieces, delivery);
      return "whole" in stored ? api.renderPlain(stored.whole, delivery) : undefined;
    },
  };
}

function conclude<Whole>(verdict: Said | Fault, stored: Stored<Whole>, tokens: Tokens): ReadReply {
  if (typeof verdict === "string") return { result: verdict, tokens };
  let wasRounded = false;
  const reply = JSON.stringify(stored, (_name, value) => {
    // Parsing has changed such a number, and it may be an id in a tool's arguments.
    wasRounded ||= typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
    return value;
  });
  return { result: wasRounded ? "unreplayable" : { ...verdict, reply }, tokens };
}
