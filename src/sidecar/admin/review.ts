import { z } from "zod";
import { explain, policyOf } from "../matching/explain.ts";
import { modelsIdentity } from "../models/catalog.ts";
import { exportVerdicts, markById, markQuestions, type Ruling } from "../review/verdicts.ts";
import type { Sample, Verdict } from "../stores/review-store.ts";
import { bodyOf, error, parametersOf, type Route } from "./http.ts";
import { outwaitFilters } from "./purge.ts";

export interface Queue {
  /** Each with the judge's verdict, if it has given one. */
  readonly samples: (Sample & { readonly verdict?: Verdict })[];
  readonly total: number;
}

const question = z.string().trim().min(1);
/** `judge` names the model, if the label is a model's. */
const Mark = z.strictObject({ verdict: z.enum(["right", "wrong"]), judge: z.string().min(1).optional() });
const Listing = z.strictObject({ limit: z.coerce.number().int().min(1).max(1000).default(100) });
const Export = z.strictObject({ format: z.enum(["jsonl", "csv"]).default("jsonl") });
const Trial = z.strictObject({ stored: question, asked: question, answer: z.string().default("") });

export const REVIEW_ROUTES: Route[] = [
  [
    "GET",
    /^\/api\/review$/,
    async ({ store: { reviews } }, { query }) => {
      const { samples, total } = await reviews.listSamples(parametersOf(query, Listing).limit);
      const verdicts = await reviews.findVerdicts(samples.map(({ id }) => id));
      return {
        status: 200,
        body: { samples: samples.map((sample, i) => ({ ...sample, verdict: verdicts[i] })), total } satisfies Queue,
      };
    },
  ],
  [
    "PUT",
    /^\/api\/verdicts\/([^/]+)$/,
    async ({ store }, { request, name: id }) => {
      const ruling = rulingOf(await bodyOf(request, Mark));
      if (!(await markById(store, id, ruling)))
        return error(404, "No sample has that id. It may have expired, or been purged.");
      if (!ruling.isRight) await outwaitFilters(performance.now());
      return { status: 200, body: { id } };
    },
  ],
  [
    "POST",
    /^\/api\/verdicts$/,
    async ({ store }, { request }) => {
      const { stored, asked, ...mark } = await bodyOf(request, Mark.extend({ stored: question, asked: question }));
      const id = await markQuestions(store, { stored, asked }, rulingOf(mark));
      if (mark.verdict === "wrong") await outwaitFilters(performance.now());
      return { status: 200, body: { id } };
    },
  ],
  [
    "GET",
    /^\/api\/verdicts$/,
    async ({ store }, { query }) => {
      const { format } = parametersOf(query, Export);
      await store.ping();
      return {
        status: 200,
        content: {
          type: format === "csv" ? "text/csv" : "application/x-ndjson",
          chunks: exportVerdicts(store, format),
        },
      };
    },
  ],
  [
    "GET",
    /^\/api\/matching$/,
    async ({ settings }) => {
      const { threshold, minConfidence } = policyOf(settings.filter);
      return { status: 200, body: { threshold, minConfidence, models: modelsIdentity() } };
    },
  ],
  [
    "POST",
    /^\/api\/explain$/,
    async ({ store, models, settings }, { request }) => {
      const trial = await bodyOf(request, Trial);
      if (!models)
        return error(409, 'The models are not loaded. With "mode": "exact", only identical questions match.');
      return { status: 200, body: await explain(trial, settings.filter, models, store.reviews) };
    },
  ],
];

function rulingOf({ verdict, judge }: z.infer<typeof Mark>): Ruling {
  return { isRight: verdict === "right", by: judge ? "model" : "person", judge };
}
