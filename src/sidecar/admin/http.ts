import { type IncomingMessage, STATUS_CODES } from "node:http";
import { text } from "node:stream/consumers";
import type { ZodType } from "zod";
import { parseJson } from "../formats/fields.ts";
import type { Models } from "../models/reading.ts";
import type { Settings } from "../settings.ts";
import type { EmbeddingStore } from "../stores/embedding-store.ts";
import type { Store } from "../stores/store.ts";
import { UserError } from "../user-error.ts";

/** What the admin routes work on. */
export interface Services {
  readonly store: Store;
  /** `store`, and that of the embeddings if it is another. */
  readonly purged: readonly Store[];
  readonly embeddings: EmbeddingStore;
  readonly settings: Settings;
  /** Undefined while they load, and with `mode: exact`. */
  models?: Models;
}

export interface Call {
  readonly request: IncomingMessage;
  /** With its question mark, or "". */
  readonly query: string;
  /** What the route's pattern captured. */
  readonly name: string;
}

export interface Reply {
  readonly status: number;
  /** Sent as JSON. */
  readonly body?: object;
  readonly content?: { readonly type: string; readonly chunks: Iterable<string | Buffer> | AsyncIterable<string> };
}

export type Route = readonly [method: string, path: RegExp, answer: (services: Services, call: Call) => Promise<Reply>];

const MOST_BODY_BYTES = 1 << 20;

export function error(status: number, message: string | undefined = STATUS_CODES[status]): Reply {
  return { status, body: { message } };
}

export async function bodyOf<T>(request: IncomingMessage, shape: ZodType<T>): Promise<T> {
  if (!(Number(request.headers["content-length"] ?? Number.NaN) <= MOST_BODY_BYTES))
    throw new UserError("Send a JSON body of at most 1 MiB, with a Content-Length.");
  return checked(parseJson(await text(request)), shape);
}

export function parametersOf<T>(query: string, shape: ZodType<T>): T {
  return checked(Object.fromEntries(new URLSearchParams(query)), shape);
}

function checked<T>(value: unknown, shape: ZodType<T>): T {
  const { data, error: fault } = shape.safeParse(value);
  if (fault)
    throw new UserError(
      fault.issues.map(({ path, message }) => `${path.join(".") || "The request"}: ${message}.`).join(" "),
    );
  return data;
}
