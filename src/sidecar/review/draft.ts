import type { Lookup } from "../callouts/protocol.ts";
import type { Judged } from "../matching/search.ts";
import { isRespelling } from "../matching/spelling.ts";
import type { Part } from "../matching/wording.ts";
import type { Position } from "../stores/purges.ts";
import type { Draft } from "./sampler.ts";

/** A refusal is worth a look if either score is this high. */
const NEAR_CONFIDENCE = 0.001;
const NEAR_SIMILARITY = 0.75;
/** These vetoes guess, and a loose rewording trips them. The others are sure. */
const FALLIBLE_VETOES: readonly string[] = ["unit", "name", "identifier"];

export interface Seen {
  readonly lookup: Lookup;
  readonly key: string;
  readonly parts: readonly Part[];
  readonly position: Position;
  readonly models: string;
}

/** The pair of this search that a reviewer should see, if any: its match, or else its closest refusal. */
export function draftOf(judged: readonly Judged[], { lookup, key, parts, position, models }: Seen): Draft | undefined {
  const chosen =
    judged.find(({ isMatch }) => isMatch) ??
    judged.filter(isNear).sort((a, b) => (b.confidence ?? 0) - (a.confidence ?? 0))[0];
  if (!chosen || chosen.hasVerdict || !lookup.policy.writes || lookup.policy.refresh) return undefined;
  const { pair: id, candidate, wording, confidence, vetoes, isMatch } = chosen;
  const [stored = "", asked = ""] = [wording.parts, parts].map((each) => each.map(({ text }) => text).join("\n"));
  // A change of case is no judgement, and would flatter the audit.
  if (isRespelling(stored, asked)) return undefined;
  return {
    sample: {
      id,
      kind: isMatch ? "hit" : "refusal",
      isShadow: lookup.policy.shadow,
      stored,
      asked,
      similarity: candidate.similarity,
      confidence,
      vetoes,
      scope: lookup.scope,
      models,
    },
    origin: { labels: lookup.labels, position, keys: [candidate.key, key] },
  };
}

function isNear({ candidate, confidence = 0, vetoes, hasVerdict }: Judged): boolean {
  return (
    !hasVerdict &&
    vetoes.every((veto) => FALLIBLE_VETOES.includes(veto)) &&
    (confidence >= NEAR_CONFIDENCE || candidate.similarity >= NEAR_SIMILARITY)
  );
}
