import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { shipped } from "../folders.ts";

/** A published model. The adapter fits these exact weights, so each file is pinned by its SHA-256. */
export interface Base {
  readonly repo: string;
  readonly revision: string;
  readonly name: string;
  readonly architecture: "bert" | "deberta";
  readonly tensorPrefix: string;
  readonly files: Readonly<Record<"model.safetensors" | "tokenizer.json", string>>;
}

export const MINILM: Base = {
  repo: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
  revision: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
  name: "paraphrase-multilingual-MiniLM-L12-v2",
  architecture: "bert",
  tensorPrefix: "",
  files: {
    "model.safetensors": "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    "tokenizer.json": "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
  },
};

export const DEBERTA: Base = {
  repo: "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
  revision: "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
  name: "mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
  architecture: "deberta",
  tensorPrefix: "deberta.",
  files: {
    "model.safetensors": "7c8e29f1115986d032e92b0fbaa0bdef1062a46f658b08705f237c05014a8541",
    "tokenizer.json": "e23095eb61ba944c7be3a5d3e8ec19e37ce7ced0daa03550bde03e83c21b3f8a",
  },
};

export const BASES: readonly Base[] = [MINILM, DEBERTA];

export const MODELS = {
  /** One text in: its vector, and the kind of question that it is. */
  embedder: { base: MINILM, heads: ["kind"] },
  /** Two texts in: whether they have one answer. */
  verifier: { base: DEBERTA, heads: ["score"] },
} as const;

export type ModelName = keyof typeof MODELS;

export const ADAPTER: string = shipped("models/adapter.safetensors");

/** Raise it whenever the same adapter would be converted into other files. */
const CONVERSION = 1;

/** Names the converted models. Vectors and aliases of another identity are never used. */
export function modelsIdentity(): string {
  return createHash("sha256").update(readFileSync(ADAPTER)).update(String(CONVERSION)).digest("hex").slice(0, 16);
}
