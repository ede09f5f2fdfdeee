import type { Language } from "../models/reading.ts";

/** A text that is compared by meaning. */
export interface Part {
  readonly text: string;
  readonly language: Language;
}

/** What is kept of a stored question, to judge later ones against. */
export interface Wording {
  readonly parts: readonly Part[];
  /** Names and identifiers of the question that its answer repeats. */
  readonly echoes: readonly string[];
}
