import { z } from "zod";
import { explain, policyOf } from "../matching/explain.ts";
import { modelsIdentity } from "../models/catalog.ts";
import { exportVerdicts, type Marked, markById, markQuestions, type Ruling } from "../review/verdicts.ts";
import type { Sample, Verdict } from "../stores/review-store.ts";
import type { Store } from "../stores/store.ts";
import { bodyOf, error, parametersOf, type Reply, type Route } from "./http.ts";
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
      return settled(store, ruling, await markById(store, id, ruling));
    },
  ],
  [
    "POST",
    /^\/api\/verdicts$/,
    async ({ store, models, settings }, { request }) => {
      const { stored, asked, ...mark } = await bodyOf(request, Mark.extend({ stored: question, asked: question }));
      const explained = models && (await explain({ stored, asked, answer: "" }, settings.filter, models));
      return settled(store, rulingOf(mark), await markQuestions(store, { stored, asked }, explained, rulingOf(mark)));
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

/** A verdict of wrong is answered like a purge: once it would survive a failover, and no filter remembers the hit. */
async function settled(store: Store, { isRight }: Ruling, marked: Marked): Promise<Reply> {
  if (marked === "unknown") return error(404, "No sample has that id. It may have expired, or been purged.");
  if (marked === "outranked") return error(409, "A model's verdict cannot replace the one that this pair has.");
  if (!isRight) await Promise.all([store.confirmVerdicts(), outwaitFilters(performance.now())]);
  return { status: 200, body: { verdict: isRight ? "right" : "wrong" } };
}
