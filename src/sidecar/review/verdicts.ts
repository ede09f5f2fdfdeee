import { stringify } from "csv-stringify/sync";
import { splitMessage } from "../matching/split.ts";
import type { Questions, Sampled, Verdict } from "../stores/review-store.ts";
import type { Store } from "../stores/store.ts";
import { pairId } from "./pair.ts";

export type Ruling = Pick<Verdict, "isRight" | "by" | "judge">;

/** A row of an export. `a`, `b` and `same` make it a labelled file for `idem eval` and `idem calibrate`. */
export interface VerdictRow extends Pick<Verdict, "id" | "kind" | "similarity" | "confidence" | "models" | "judge"> {
  readonly a: string;
  readonly b: string;
  readonly same: boolean;
  readonly labelled_by: Verdict["by"];
  readonly at: string;
}

const COLUMNS = ["a", "b", "same", "kind", "similarity", "confidence", "labelled_by", "judge", "at", "models", "id"];

export function markSample(store: Store, { sample, origin }: Sampled, ruling: Ruling): Promise<boolean> {
  const { id, kind, similarity, confidence, models, stored, asked } = sample;
  return store.reviews.putVerdict(
    { id, kind, similarity, confidence, models, ...ruling, at: Date.now() },
    { questions: { stored, asked }, origin },
  );
}

/** Marks a sample, or changes a verdict. False if there is neither. */
export async function markById(store: Store, id: string, ruling: Ruling): Promise<boolean> {
  const [sampled, [earlier]] = await Promise.all([store.reviews.findSample(id), store.reviews.findVerdicts([id])]);
  if (sampled) await markSample(store, sampled, ruling);
  else if (earlier) await store.reviews.putVerdict({ ...earlier, judge: undefined, ...ruling, at: Date.now() });
  return Boolean(sampled ?? earlier);
}

/** Marks any two questions. Returns the pair's id. */
export async function markQuestions(store: Store, questions: Questions, ruling: Ruling): Promise<string> {
  const id = idOfQuestions(questions);
  if (await markById(store, id, ruling)) return id;
  const { position } = await store.readPurges();
  const origin = { labels: { model: "", namespaces: [], tags: [], vary: [] }, position, keys: [id] };
  await store.reviews.putVerdict({ id, ...ruling, at: Date.now() }, { questions, origin });
  return id;
}

function idOfQuestions({ stored, asked }: Questions): string {
  return pairId([{ text: splitMessage(stored).asking }], [{ text: splitMessage(asked).asking }]);
}

export async function* exportVerdicts(store: Store, format: "jsonl" | "csv"): AsyncGenerator<string> {
  // The mark makes a spreadsheet read the file as UTF-8.
  if (format === "csv") yield stringify([COLUMNS], { bom: true });
  for await (const { stored = "", asked = "", isRight, by, at, ...rest } of store.reviews.listVerdicts()) {
    const row: VerdictRow = {
      a: stored,
      b: asked,
      same: isRight,
      labelled_by: by,
      at: new Date(at).toISOString(),
      ...rest,
    };
    yield format === "csv"
      ? stringify([row], { columns: COLUMNS, escape_formulas: true, quoted_string: true, cast: { boolean: String } })
      : `${JSON.stringify(row)}\n`;
  }
}
