import type { Amounts } from "../figures/amounts.ts";
import type { Labels, Position } from "./purges.ts";

/** What the matcher made of a pair. */
export interface Scored {
  /** It was served, or would have been in shadow mode; or it was the nearest candidate of a miss. */
  readonly kind: "hit" | "refusal";
  readonly similarity: number;
  /** Absent after a veto. */
  readonly confidence?: number;
  readonly vetoes: readonly string[];
  readonly scope: string;
  /** The identity of the models that gave the scores. */
  readonly models: string;
}

export interface Questions {
  readonly stored: string;
  readonly asked: string;
}

export interface Sample extends Scored, Questions {
  /** Names the two wordings, in either order. */
  readonly id: string;
  readonly isShadow: boolean;
  /** The stored question's answer, and the one that the upstream gave to the asked question. */
  readonly answer: string;
  readonly fresh?: string;
  readonly at: number;
}

export interface Verdict extends Partial<Scored> {
  readonly id: string;
  readonly isRight: boolean;
  /** A person's verdict replaces any other. A model's replaces only a model's `right`. */
  readonly by: "person" | "model";
  readonly judge?: string;
  readonly at: number;
}

/** What a purge selects a sample, or a verdict's questions, by. */
export interface Origin {
  readonly labels: Labels;
  readonly position: Position;
  /** Those of the two questions' entries. */
  readonly keys: readonly string[];
}

export interface Sampled {
  readonly sample: Sample;
  readonly origin: Origin;
}

/** What the judge has used today, and what it may. */
export interface Spending {
  readonly tokens: number;
  readonly nanos: number;
}

/** The review sample and the verdicts. Nothing purged is ever returned. */
export interface ReviewStore {
  /** Unless the pair has a sample or a verdict, or the sample is full of recent ones. */
  addSample(sampled: Sampled, most: number, ttlMs: number): Promise<void>;
  findSample(id: string): Promise<Sampled | undefined>;
  /** Newest first, and how many there are in all. */
  listSamples(count: number): Promise<{ samples: Sample[]; total: number }>;
  /** False if a verdict that outranks it is there. A person's takes the sample out of the queue. */
  putVerdict(verdict: Verdict, texts?: { questions: Questions; origin: Origin }): Promise<boolean>;
  findVerdicts(ids: readonly string[]): Promise<(Verdict | undefined)[]>;
  /** Each with its questions, unless a purge has taken those. */
  listVerdicts(): AsyncIterable<Verdict & Partial<Questions>>;
  /** By `KIND.BY.right` and `KIND.BY.wrong`. */
  countVerdicts(): Promise<Amounts>;
  /** The next sample for the judge, if no sidecar has taken one within `everyMs`. */
  takeUnjudged(everyMs: number): Promise<string | undefined>;
  returnUnjudged(id: string): Promise<void>;
  /** Adds to today's spending, unless that would pass `cap`. */
  spend(amount: Spending, cap?: Spending): Promise<boolean>;
}
