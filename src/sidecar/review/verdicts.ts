import { stringify } from "csv-stringify/sync";
import type { Explanation } from "../matching/explain.ts";
import { splitMessage } from "../matching/split.ts";
import type { Origin, Questions, Sampled, Verdict } from "../stores/review-store.ts";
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

/** `outranked`: a model's verdict was refused, because another is there. */
export type Marked = "marked" | "outranked" | "unknown";

export async function markSample(store: Store, { sample, origin }: Sampled, ruling: Ruling): Promise<Marked> {
  const { stored, asked, answer: _answer, fresh: _fresh, isShadow: _isShadow, ...scored } = sample;
  return put(store, { ...scored, ...ruling }, { questions: { stored, asked }, origin });
}

/** Marks a sample, or changes a verdict. */
export async function markById(store: Store, id: string, ruling: Ruling): Promise<Marked> {
  const [sampled, [earlier]] = await Promise.all([store.reviews.findSample(id), store.reviews.findVerdicts([id])]);
  if (sampled) return markSample(store, sampled, ruling);
  return earlier ? put(store, { ...earlier, judge: undefined, ...ruling }) : "unknown";
}

/** Marks any two questions. `explained` tells which parts of them a lookup would compare. */
export async function markQuestions(
  store: Store,
  questions: Questions,
  explained: Explanation | undefined,
  ruling: Ruling,
): Promise<Marked> {
  const [a = "", b = ""] =
    explained?.compared ?? [questions.stored, questions.asked].map((text) => splitMessage(text).asking);
  const id = pairId([{ text: a }], [{ text: b }]);
  const marked = await markById(store, id, ruling);
  if (marked !== "unknown") return marked;
  const { position } = await store.readPurges();
  const origin = { labels: { model: "", namespaces: [], tags: [], vary: [] }, position, keys: [id] };
  return put(store, { id, vetoes: explained?.vetoes, ...ruling }, { questions, origin });
}

async function put(
  store: Store,
  verdict: Omit<Verdict, "at">,
  texts?: { questions: Questions; origin: Origin },
): Promise<Marked> {
  return (await store.reviews.putVerdict({ ...verdict, at: Date.now() }, texts)) ? "marked" : "outranked";
}

export async function* exportVerdicts(store: Store, format: "jsonl" | "csv"): AsyncGenerator<string> {
  // The mark makes a spreadsheet read the file as UTF-8.
  if (format === "csv") yield stringify([COLUMNS], { bom: true });
  for await (const {
    stored = "",
    asked = "",
    isRight,
    by,
    at,
    scope: _scope,
    vetoes: _vetoes,
    ...rest
  } of store.reviews.listVerdicts()) {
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
