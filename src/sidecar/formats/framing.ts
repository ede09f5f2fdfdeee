import { randomBytes } from "node:crypto";
import { createParser } from "eventsource-parser";
import { type Fields, holdsError, parseJson } from "./fields.ts";
import type { Fault, Rendered } from "./format.ts";

/** The objects of a streamed reply, in order. */
export interface Stream {
  readonly pieces: Fields[];
  /** It ended in `data: [DONE]`. */
  readonly isDone: boolean;
  readonly fault?: Fault;
}

const ID_LENGTH = 29;
/** Stands where the filter will write an id. No reply ever shows it, so no user's text can hold it. */
const ID_MARK = randomBytes(ID_LENGTH).toString("hex").slice(ID_LENGTH);

/** An id that the filter makes new for each hit, with the prefix of `original`. */
export function freshId(original: unknown): string {
  return (/^[a-z]{1,16}[-_](?=.)/.exec(String(original))?.[0] ?? "") + ID_MARK;
}

/** Server-sent events. One whose name is not its object's `type` is a service's own, and a replay would lose it. */
export function readEvents(body: string): Stream {
  const events: { event?: string; data: string }[] = [];
  // The blank line settles a last event that ends in a lone CR, or in nothing.
  createParser({ onEvent: (event) => event.data.trim() === "" || events.push(event) }).feed(`${body}\n\n`);
  const isDone = events.at(-1)?.data.trim() === "[DONE]";
  const sent = isDone ? events.slice(0, -1) : events;
  const { pieces, fault } = readPieces(
    sent.map(({ data }) => parseJson(data)),
    isDone,
  );
  if (sent.some(({ event }) => event === "error")) return { pieces, isDone, fault: "upstream_error" };
  const isForeign = sent.some(
    ({ event }, i) => event !== undefined && event !== "message" && event !== pieces[i]?.type,
  );
  return { pieces, isDone, fault: fault ?? (isForeign ? "unreplayable" : undefined) };
}

/** `values` are parsed JSON, or undefined where that failed. */
export function readPieces(values: unknown[], isDone = false): Stream {
  const pieces = values.filter(
    (value): value is Fields => typeof value === "object" && value !== null && !Array.isArray(value),
  );
  if (pieces.some(holdsError)) return { pieces, isDone, fault: "upstream_error" };
  if (pieces.length === values.length) return { pieces, isDone };
  const brokeOff = !isDone && pieces.length === values.length - 1 && values.at(-1) === undefined;
  return { pieces, isDone, fault: brokeOff ? "unfinished" : "malformed" };
}

export function renderJson(value: unknown): Rendered {
  return rendered(JSON.stringify(value), "application/json");
}

export interface EventStyle {
  /** Some clients dispatch on the `event:` line. */
  readonly isNamed?: boolean;
  readonly newline?: string;
  readonly endsInDone?: boolean;
}

export function renderEvents(pieces: readonly Fields[], { isNamed, newline = "\n", endsInDone }: EventStyle): Rendered {
  const events = pieces.map(
    (piece) =>
      `${isNamed ? `event: ${String(piece.type).replace(/[\r\n]/g, "")}${newline}` : ""}data: ${JSON.stringify(piece)}`,
  );
  if (endsInDone) events.push("data: [DONE]");
  return rendered(events.map((event) => event + newline + newline).join(""), "text/event-stream; charset=utf-8");
}

export function rendered(text: string, contentType: string): Rendered {
  const body = Buffer.from(text);
  const idOffsets: number[] = [];
  for (let at = body.indexOf(ID_MARK); at >= 0; at = body.indexOf(ID_MARK, at + ID_LENGTH)) {
    idOffsets.push(at);
    body.fill("0", at, at + ID_LENGTH);
  }
  return { body, contentType, idOffsets, idLength: ID_LENGTH };
}
