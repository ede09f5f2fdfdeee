import { ADAPTER } from "../models/catalog.ts";
import { KINDS, type Kinds, kindsOf } from "../models/reading.ts";
import { Safetensors } from "../models/safetensors.ts";
import { wordsOf } from "../models/tokens.ts";

// Admission where no models are loaded: a linear classifier over hashed words, word pairs and
// word beginnings and endings. training/lexical.py computes the same features.

let weights: Float32Array | undefined;

export function lexicalKinds(text: string): Kinds {
  weights ??= loadWeights();
  const rows = weights.length / KINDS.length;
  const features = featuresOf(text);
  const logits = new Float32Array(KINDS.length);
  for (const feature of features) {
    const row = (fnv1a(feature) % rows) * KINDS.length;
    for (let i = 0; i < logits.length; i++) logits[i] = (logits[i] as number) + (weights[row + i] as number) / Math.sqrt(features.size);
  }
  return kindsOf(logits);
}

function loadWeights(): Float32Array {
  const adapter = new Safetensors(ADAPTER);
  const { data } = adapter.read("lexical.weight");
  adapter.close();
  return data;
}

function featuresOf(text: string): Set<string> {
  const plain = wordsOf(text).join(" ").normalize("NFD").replace(/[^ -~]/g, "");
  const words = ["^", ...(plain.match(/[a-z]+|\d+|[?:"]/g) ?? []), "$"];
  return new Set(words.flatMap((word, i) => [word, `${word} ${words[i + 1] ?? ""}`, `${word.slice(0, 4)}-`, `-${word.slice(-3)}`]));
}

function fnv1a(ascii: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < ascii.length; i++) hash = Math.imul(hash ^ ascii.charCodeAt(i), 0x01000193);
  return hash >>> 0;
}
