import { createHash } from "node:crypto";
import { sendJson } from "./provider.ts";

/** The mock provider's vector for an input: float32 values that depend on all of it. */
export function vectorOf(input, width = 8, model = "e") {
  const seed = createHash("sha256")
    .update(JSON.stringify([input, model]))
    .digest();
  return Array.from({ length: width }, (_, i) => Math.fround(seed.readInt16LE((i * 2) % 30) / 32768 / (i + 1)));
}

export function base64Of(vector) {
  return Buffer.from(Float32Array.from(vector).buffer).toString("base64");
}

export function inputsOf({ input, prompt }) {
  return prompt ? [prompt] : typeof input === "string" || typeof input[0] === "number" ? [input] : input;
}

/** OpenAI's reply, in reverse order as an index allows, or Ollama's. An input costs two tokens. */
export function embeddingsFor({ url, json }, model = json.model) {
  const vectors = inputsOf(json).map((input) => vectorOf(input, json.dimensions, model));
  const tokens = vectors.length * 2;
  if (url.endsWith("/api/embeddings")) return { embedding: vectors[0] };
  if (url.endsWith("/api/embed")) return { model, embeddings: vectors, total_duration: 900, prompt_eval_count: tokens };
  const data = vectors.map((vector, index) => ({
    object: "embedding",
    index,
    embedding: json.encoding_format === "base64" ? base64Of(vector) : vector,
  }));
  return { object: "list", data: data.reverse(), model, usage: { prompt_tokens: tokens, total_tokens: tokens } };
}

export function answerEmbeddings(response, call) {
  if (!call.json) return sendJson(response, { error: { message: "not JSON" } }, 400);
  sendJson(response, embeddingsFor(call), 200, { "x-request-id": "upstream" });
}
