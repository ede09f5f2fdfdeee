import { ADAPTER } from "./catalog.ts";
import { LANGUAGES, type Language } from "./reading.ts";
import { Safetensors } from "./safetensors.ts";
import { wordsOf } from "./tokens.ts";

// Linear classifiers over hashed words, word pairs and pieces of words. They ship in the adapter and
// need no download. training/lexical.py computes the same features.

export interface Lexical {
  /** Logits, in the order of `KINDS`. */
  readonly kinds: Float32Array;
  readonly language: Language;
}

interface Head {
  readonly weights: Float32Array;
  readonly bias: Float32Array;
}

/** A few keywords look foreign in any language, so they need clearer evidence of being so. */
const FEW_WORDS = 3;
const DOUBT = 1.5;

let heads: { kind: Head; language: Head } | undefined;

export function readLexically(text: string): Lexical {
  heads ??= load();
  const hashes = [...featuresOf(text)].map(fnv1a);
  const doubt = wordsOf(text).length <= FEW_WORDS ? DOUBT : 0;
  const languages = logitsOf(heads.language, hashes).map((logit, i) =>
    LANGUAGES[i] === "other" ? logit - doubt : logit,
  );
  return {
    kinds: logitsOf(heads.kind, hashes),
    language: LANGUAGES[languages.indexOf(Math.max(...languages))] ?? "other",
  };
}

function logitsOf({ weights, bias }: Head, hashes: number[]): Float32Array {
  const rows = weights.length / bias.length;
  return bias.map(
    (offset, i) =>
      offset +
      hashes.reduce((sum, hash) => sum + (weights[(hash % rows) * bias.length + i] as number), 0) /
        Math.sqrt(hashes.length),
  );
}

function load(): NonNullable<typeof heads> {
  const adapter = new Safetensors(ADAPTER);
  const head = (name: string): Head => ({
    weights: adapter.read(`lexical.${name}.weight`).data,
    bias: adapter.read(`lexical.${name}.bias`).data,
  });
  const loaded = { kind: head("kind"), language: head("language") };
  adapter.close();
  return loaded;
}

function featuresOf(text: string): Set<string> {
  const plain = wordsOf(text)
    .join(" ")
    .normalize("NFD")
    .replace(/[^ -~]/g, "");
  const words = ["^", ...(plain.match(/[a-z]+|\d+|[?:"]/g) ?? []), "$"];
  const piecesOf = (word: string): string[] =>
    Array.from({ length: word.length - 1 }, (_, at) => `~${`<${word}>`.slice(at, at + 4)}`);
  return new Set(
    words.flatMap((word, i) => [
      word,
      `${word} ${words[i + 1] ?? ""}`,
      `${word.slice(0, 4)}-`,
      `-${word.slice(-3)}`,
      ...piecesOf(word),
    ]),
  );
}

function fnv1a(ascii: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < ascii.length; i++) hash = Math.imul(hash ^ ascii.charCodeAt(i), 0x01000193);
  return hash >>> 0;
}
