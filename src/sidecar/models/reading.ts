// The order of the classifiers' outputs. training/data.py has the same lists.
export const KINDS = ["ordinary", "actions", "personal", "timely", "wording", "dependent"] as const;
export const LANGUAGES = ["en", "es", "other"] as const;

export type Kind = (typeof KINDS)[number];
export type Language = (typeof LANGUAGES)[number];
/** The probability of each kind of question. */
export type Kinds = Readonly<Record<Kind, number>>;

/** What the embedder and the lexical classifiers tell of a text. */
export interface Reading {
  /** Of length 1. */
  readonly vector: Float32Array;
  readonly kinds: Kinds;
  readonly language: Language;
  /** False if the text is past the models' window, or has characters that they have no token for. */
  readonly isWhole: boolean;
}

/** `deadline` is on the clock of `performance.now()`. A call that cannot meet it throws `Shed`. */
export interface Models {
  readonly identity: string;
  read(text: string, deadline: number): Promise<Reading>;
  /** From 0 to 1: how sure the verifier is that both questions have one answer. */
  verify(stored: string, asked: string, deadline: number): Promise<number>;
}

/** Questions are arriving faster than the models can judge them. */
export class Shed extends Error {}

export function kindsOf(logits: Float32Array): Kinds {
  const top = Math.max(...logits);
  const odds = logits.map((logit) => Math.exp(logit - top));
  const total = odds.reduce((sum, value) => sum + value);
  return Object.fromEntries(KINDS.map((kind, i) => [kind, (odds[i] as number) / total])) as Kinds;
}

export function normalised(vector: Float32Array): Float32Array {
  const length = Math.hypot(...vector);
  return vector.map((value) => value / length);
}
