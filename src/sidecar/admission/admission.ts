import type { Segment } from "../callouts/protocol.ts";
import type { Kinds } from "../models/reading.ts";
import { answerHoldsPii, questionHoldsPii } from "./pii.ts";

const RULES = ["actions", "personal", "timely"] as const;
export type Refusal = (typeof RULES)[number] | "pii";

/** Training shifts the classifiers so that its chosen cut lies here. */
const CUT = 0.5;
/** A bare go-ahead may confirm an action that only the assistant has put into words. */
const CONFIRMATION =
  /^\W{0,3}(?:yes|yeah|yep|ok|okay|sure|go ahead|do it|proceed|confirm\w{0,3}|s[ií]|vale|dale|claro|adelante|hazlo|de acuerdo)(?!\p{L}).{0,24}$/iu;

export function refusesPii(question: readonly Segment[], allow: readonly string[]): boolean {
  return (
    !allow.includes("pii") &&
    question.some(({ role, text }) => (role === "user" ? questionHoldsPii(text) : answerHoldsPii(text)))
  );
}

/** The rule that keeps a message out, unless `allow` lifts it. */
export function refusalOf(kinds: Kinds, allow: readonly string[]): Refusal | undefined {
  const rules = RULES.filter((rule) => !allow.includes(rule)).sort((a, b) => kinds[b] - kinds[a]);
  return rules.reduce((sum, rule) => sum + kinds[rule], 0) > CUT ? rules[0] : undefined;
}

export function confirmsAction(text: string, allow: readonly string[]): boolean {
  return !allow.includes("actions") && CONFIRMATION.test(text.trim());
}

/** Such a message is whatever the turns before it were. */
export function leansOnContext(kinds: Kinds): boolean {
  return kinds.dependent > 0.25;
}

/** The bar for `history: standalone`, where a mistake is a wrong answer. */
export function standsAlone(kinds: Kinds): boolean {
  return kinds.dependent < 0.00001;
}
