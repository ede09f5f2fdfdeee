import { offline, sendQuestion } from "../../filter-host/chat-request.ts";
import { FilterHost } from "../../filter-host/filter-host.ts";
import { Lookup, type Policy } from "../callouts/protocol.ts";
import type { Models } from "../models/reading.ts";
import { pairId } from "../review/pair.ts";
import type { ReviewStore } from "../stores/review-store.ts";
import { UserError } from "../user-error.ts";
import { type Assessment, assess, LONGEST_READ } from "./assess.ts";
import { judge } from "./judge.ts";
import { echoesOf } from "./vetoes/echoes.ts";
import type { Veto } from "./vetoes/vetoes.ts";

export interface Explanation {
  readonly verdict: "hit" | "miss" | "bypass";
  readonly because: string;
  readonly similarity: number;
  readonly threshold: number;
  readonly vetoes: readonly Veto[];
  /** Absent if the verifier did not run. */
  readonly score?: number;
  readonly minConfidence: number;
  /** The parts of the two messages that were compared by meaning. */
  readonly compared?: readonly string[];
}

export interface Explained {
  readonly stored: string;
  readonly asked: string;
  /** The stored question's answer, for the veto on repeated names. */
  readonly answer: string;
}

const OBSTACLES = {
  wording_task: "is a task on its wording",
  unreadable: "is too long for the models, or is not in English or Spanish",
};

/** What a gateway with these settings would do with `asked` once `stored` is in its scope, and why. */
export async function explain(
  { stored, asked, answer }: Explained,
  filter: Readonly<Record<string, unknown>>,
  models: Models,
  reviews?: ReviewStore,
): Promise<Explanation> {
  const host = hostOf(filter);
  const [first, second] = [lookupOf(host, stored), lookupOf(host, asked)];
  const { threshold, minConfidence, allow, semantic } = second.policy;
  const [a, b] = [await assess(first, allow, models, Infinity), await assess(second, allow, models, Infinity)];
  const vectorOf = async ({ comparable }: Assessment, text: string): Promise<Float32Array> =>
    comparable?.vector ?? (await models.read(text.slice(0, LONGEST_READ), Infinity)).vector;
  const [x, y] = [await vectorOf(a, stored), await vectorOf(b, asked)];
  const similarity = Math.min(
    1,
    x.reduce((sum, value, i) => sum + value * (y[i] as number), 0),
  );
  const base = { similarity, threshold, vetoes: [], minConfidence };

  if (b.refusal)
    return { ...base, verdict: "bypass", because: `admission keeps the second question out (${b.refusal})` };
  if (a.refusal) return { ...base, verdict: "miss", because: `admission keeps the first question out (${a.refusal})` };
  if (stored === asked) return { ...base, verdict: "hit", because: "the questions are identical" };
  if (!semantic) return { ...base, verdict: "miss", because: 'with "mode": "exact", only identical questions match' };
  if (!a.comparable || !b.comparable) {
    return {
      ...base,
      verdict: "miss",
      because: `the ${a.obstacle ? "first" : "second"} question ${OBSTACLES[a.obstacle ?? b.obstacle ?? "unreadable"]}, so it only matches exactly`,
    };
  }
  const { parts } = a.comparable;
  const compared = [...parts, ...b.comparable.parts].map(({ text }) => text);
  if (a.comparable.shape !== b.comparable.shape)
    return {
      ...base,
      compared,
      verdict: "miss",
      because: "the text around the asking part differs, and it must be identical",
    };

  const [verdict] = (await reviews?.findVerdicts([pairId(parts, b.comparable.parts)])) ?? [];
  const {
    vetoes,
    confidence: score,
    isMatch,
  } = await judge(
    { parts, echoes: echoesOf(parts, answer) },
    b.comparable.parts,
    { similarity, minConfidence, verdict },
    models,
    Infinity,
  );
  const judged = { ...base, compared, vetoes, score };
  if (similarity < threshold) return { ...judged, verdict: "miss", because: "the similarity is under the threshold" };
  if (verdict && verdict.isRight === isMatch) {
    const because = `${verdict.by === "model" ? "the judge" : "a reviewer"} has marked this pair ${isMatch ? "right" : "wrong"}`;
    return { ...judged, verdict: isMatch ? "hit" : "miss", because };
  }
  if (vetoes.length > 0) return { ...judged, verdict: "miss", because: "a veto rules it out" };
  return isMatch
    ? { ...judged, verdict: "hit", because: "the verifier finds that both have one answer" }
    : { ...judged, verdict: "miss", because: "the score is under min_confidence" };
}

/** What these settings come to, defaults included. */
export function policyOf(filter: Readonly<Record<string, unknown>>): Policy {
  return lookupOf(hostOf({ ...filter, max_request_bytes: null }), "?").policy;
}

const hosts = new WeakMap<object, FilterHost>();

function hostOf(filter: Readonly<Record<string, unknown>>): FilterHost {
  const host = hosts.get(filter) ?? new FilterHost(offline(filter));
  hosts.set(filter, host);
  return host;
}

function lookupOf(host: FilterHost, question: string): Lookup {
  const stream = sendQuestion(host, question);
  const callout = host.callouts.pop();
  callout?.answer();
  stream.close();
  if (!callout) throw new UserError("A question is larger than max_request_bytes, so it would pass uncached.");
  return Lookup.parse(JSON.parse(callout.body.toString()));
}
