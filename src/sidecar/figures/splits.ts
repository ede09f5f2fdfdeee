import type { Lookup } from "../callouts/protocol.ts";
import { digest } from "../keys.ts";
import type { FigureStore } from "../stores/figure-store.ts";
import { type Amounts, under } from "./amounts.ts";

/** What kept equal questions apart, and how often. */
export interface Split {
  readonly causes: readonly string[];
  readonly misses: number;
  /** The lines of configuration that would join them, if any would. */
  readonly config?: string;
  readonly caution?: string;
}

const REMEMBERED_MS = 3_600_000;
const MOST_CAUSES = 6;
/** Callers choose these names, and they end up in figures and in a line of YAML. */
const PLAIN_NAME = /^[\w-]+$/;
const CREDENTIAL = /authorization|key|token|cookie/;
const SHAPES_ANSWER = /^(?:model|tools?|tool_choice|response_format|text|format|generationConfig|seed|n|stop|max_\w+)$/;

const NAMES: Readonly<Record<string, string>> = {
  route: "the route",
  path: "the path or query",
  identity: "the caller's identity",
  vary: "vary_by",
  system: "the system prompt",
  history: "earlier turns",
  other: "an attachment or another part",
};

/** The name under which to count how this miss differs from the last request with its question, if it does. */
export async function splitOf(
  store: FigureStore,
  { format, question, scope, parts, policy }: Lookup,
): Promise<string | undefined> {
  const own: Record<string, number> = {};
  for (const [kind, name, value] of parts) {
    const part =
      name === "" ? kind : name === ":authority" ? "header:host" : PLAIN_NAME.test(name) ? `${kind}:${name}` : "other";
    own[part] = (own[part] ?? 0) + value;
  }
  const seen = JSON.stringify([scope, own]);
  const last = await store.swapLastSeen(digest(format, question), seen, Math.min(policy.lifeMs, REMEMBERED_MS));
  const [lastScope, theirs]: [string, Record<string, number>] = JSON.parse(last ?? seen);
  if (lastScope === scope) return undefined;
  const causes = Object.keys({ ...own, ...theirs }).filter((part) => own[part] !== theirs[part]);
  return `splits.${causes.length > 0 && causes.length <= MOST_CAUSES ? causes.sort().join("+") : "other"}`;
}

/** `filter` is the configuration in use: a line that is offered keeps what it ignores already. */
export function splitsIn(amounts: Amounts, filter: Readonly<Record<string, unknown>>): Split[] {
  return under(amounts, "splits").map(([name, misses]) => {
    const parts = name.split("+");
    const named = (kind: string): string[] =>
      parts.filter((part) => part.startsWith(`${kind}:`)).map((part) => part.slice(kind.length + 1));
    const [headers, fields] = [named("header"), named("field")];
    const line = (key: string, names: string[]): string[] =>
      names.length === 0
        ? []
        : [`${key}: ${JSON.stringify([...new Set([...((filter[key] as string[] | null) ?? []), ...names])])}`];
    const isMeant = (part: string): boolean =>
      (part !== "system" && !part.includes(":")) || /^header:x-cache-|^field:(?:model|store)$/.test(part);
    const lines = [
      ...line("ignore_headers", headers),
      ...line("ignore_fields", fields),
      ...(parts.includes("system") ? ["ignore_system_prompts: true"] : []),
    ];
    return {
      causes: parts.map((part) => NAMES[part] ?? part.replace(":", " ")),
      misses,
      ...(parts.some(isMeant)
        ? { caution: cautionAgainstJoining(parts) }
        : { config: lines.join("\n"), caution: cautionOf(parts, headers, fields) }),
    };
  });
}

function cautionAgainstJoining(parts: string[]): string {
  if (parts.includes("identity")) return "Name the part of the identity that counts in vary_by.";
  return parts.includes("history")
    ? '"history: standalone" gives first-turn answers to later questions that need no context.'
    : "These requests are meant to stay apart.";
}

function cautionOf(parts: string[], headers: string[], fields: string[]): string {
  if (headers.some((name) => CREDENTIAL.test(name)))
    return "Only behind an auth filter: a hit never reaches the provider's own check.";
  const shapesAnswer = parts.includes("system") || fields.some((name) => SHAPES_ANSWER.test(name));
  return shapesAnswer
    ? "This shapes the answer, so callers would get one that was written for another value."
    : "Only if it never changes the answer, nor who may see it.";
}
