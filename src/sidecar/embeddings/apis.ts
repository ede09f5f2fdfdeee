import { z } from "zod";
import type { Fields } from "../formats/fields.ts";
import type { Vector } from "./vectors.ts";

/** A text, or its token ids. */
export type Input = string | number[];

/** Where one API keeps its inputs and vectors. */
export interface Api {
  /** The request's field that holds the inputs. */
  readonly field: string;
  /** Request fields that change no vector. */
  readonly deliveryFields: readonly string[];
  /** Undefined for a request that Idem does not understand. */
  read(body: Fields): { inputs: Input[]; encoding: Vector["encoding"] } | undefined;
  /** The value of `field` that asks for these inputs. */
  ask(inputs: Input[]): unknown;
  /** A reply's vectors in the order of the inputs, and the rest of it. */
  split(reply: unknown): { vectors: unknown[]; envelope: Fields } | undefined;
  /** The member of a reply that holds the vectors, each a JSON value. */
  spell(vectors: Buffer[]): (string | Buffer)[];
}

// Not a schema, which would describe each of a million items that it refuses.
const isListOf = (value: unknown, holds: (item: unknown) => boolean): boolean =>
  Array.isArray(value) && value.length > 0 && value.every(holds);
const isText = (value: unknown): boolean => typeof value === "string";
const isTokens = (value: unknown): boolean => isListOf(value, Number.isSafeInteger);

/** One input or a list of them, all of one of these kinds. */
function inputsOf(value: unknown, ...kinds: ((input: unknown) => boolean)[]): Input[] | undefined {
  if (kinds.some((is) => is(value))) return [value as Input];
  return kinds.some((is) => isListOf(value, is)) ? (value as Input[]) : undefined;
}

const OpenAiRequest = z.object({
  encoding_format: z.enum(["float", "base64"]).nullish(),
  // Some providers' base64 holds other types than float32 if these say so.
  output_dtype: z.literal("float").nullish(),
  embed_dtype: z.literal("float32").nullish(),
  endianness: z.enum(["native", "little"]).nullish(),
  // With this, a vector depends on the other inputs of its batch.
  late_chunking: z.literal(false).nullish(),
});
/** Strict, because another field of an item would be lost. */
const OpenAiItem = z.strictObject({
  object: z.literal("embedding").optional(),
  index: z.int().optional(),
  embedding: z.unknown(),
});
const OpenAiReply = z.looseObject({ data: z.array(OpenAiItem) });

const OPENAI: Api = {
  field: "input",
  deliveryFields: ["encoding_format"],
  read(body) {
    const request = OpenAiRequest.safeParse(body).data;
    const inputs = inputsOf(body.input, isText, isTokens);
    return request && inputs && { inputs, encoding: request.encoding_format ?? "float" };
  },
  ask: (inputs) => inputs,
  split(reply) {
    const { data, ...envelope } = OpenAiReply.safeParse(reply).data ?? {};
    // Google's compatible endpoint leaves out an index of 0.
    const items = data
      ?.map(({ index, embedding }, i) => ({ index: index ?? i, embedding }))
      .sort((a, b) => a.index - b.index);
    return items?.every(({ index }, i) => index === i)
      ? { vectors: items.map(({ embedding }) => embedding), envelope }
      : undefined;
  },
  spell: (vectors) => [
    '"data":[',
    ...vectors.flatMap((vector, i) => [`${i > 0 ? "}," : ""}{"object":"embedding","index":${i},"embedding":`, vector]),
    "}]",
  ],
};

const OLLAMA: Api = {
  field: "input",
  deliveryFields: ["keep_alive"],
  read(body) {
    const inputs = inputsOf(body.input, isText);
    // One empty text only loads the model.
    return inputs && body.input !== "" ? { inputs, encoding: "float" } : undefined;
  },
  ask: (inputs) => inputs,
  split(reply) {
    const { embeddings, ...envelope } = (reply ?? {}) as Fields;
    return Array.isArray(embeddings) ? { vectors: embeddings, envelope } : undefined;
  },
  spell: (vectors) => ['"embeddings":[', ...vectors.flatMap((vector, i) => (i > 0 ? [",", vector] : [vector])), "]"],
};

const OLLAMA_SINGLE: Api = {
  field: "prompt",
  deliveryFields: ["keep_alive"],
  read: ({ prompt }) =>
    typeof prompt === "string" && prompt !== "" ? { inputs: [prompt], encoding: "float" } : undefined,
  ask: ([input]) => input,
  split(reply) {
    const { embedding, ...envelope } = (reply ?? {}) as Fields;
    return { vectors: [embedding], envelope };
  },
  spell: (vectors) => ['"embedding":', ...vectors],
};

/** `path` is one that `isEmbeddingsPath` accepts. */
export function apiFor(path: string, body: Fields): Api {
  if (path.endsWith("/api/embed")) return OLLAMA;
  return path.endsWith("/api/embeddings") && "prompt" in body ? OLLAMA_SINGLE : OPENAI;
}

export function isEmbeddingsPath(path: string): boolean {
  return /^\/(?:.*\/)?(?:embeddings|api\/embed)$/.test(path);
}
