import { z } from "zod";
import { Fields, hasWords, parseJson, textOf } from "./fields.ts";
import { type Fault, type Format, type Said, tokensFrom } from "./format.ts";
import { freshId, readPieces, renderEvents, renderJson, type Stream } from "./framing.ts";
import { eventsUnlessObject, type Folded, formatOf } from "./generation.ts";
import { asLatest, asList, Joiner } from "./joiner.ts";

const Candidate = z.looseObject({
  index: z.number().optional(),
  content: z.looseObject({ parts: z.array(Fields).default([]) }).default({ parts: [] }),
  finishReason: z.string().nullish(),
});
const Reply = z.looseObject({
  candidates: z.array(Candidate).default([]),
  promptFeedback: Fields.nullish(),
  usageMetadata: z.looseObject({ totalTokenCount: z.number().nullish() }).nullish(),
});
type Candidate = z.infer<typeof Candidate>;
type Reply = z.infer<typeof Reply>;

const FILTERED = /SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII|ARMOR/;

export const gemini: Format = formatOf({
  Whole: Reply,
  // Without `alt=sse`, a stream is one JSON array.
  streamOf: (body) =>
    /^\s*\[/.test(body)
      ? readPieces((parseJson(body) as unknown[] | undefined) ?? [undefined])
      : eventsUnlessObject(body),
  fold,
  judge,
  tokensOf: ({ usageMetadata }) => tokensFrom(usageMetadata?.promptTokenCount, usageMetadata?.totalTokenCount),
  unfold,
  renderPlain: (reply) => renderJson(renewed(reply)),
  renderStream: (replies, { wants }) =>
    wants.includes("array")
      ? renderJson(replies.map(renewed))
      : renderEvents(replies.map(renewed), { newline: "\r\n" }),
});

/** There is no end marker: the proof is a finish reason on every candidate, with nothing said after it. */
function fold({ pieces }: Stream): Folded {
  const joiner = new Joiner();
  const joins = {
    safetyRatings: asLatest,
    avgLogprobs: asLatest,
    finishReason: asLatest,
    citationMetadata: joiner.nested({ citations: asList, citationSources: asList }),
    logprobsResult: joiner.nested({ topCandidates: asList, chosenCandidates: asList }),
  };
  const top: Fields = {};
  const candidates = new Map<number, Candidate>();
  let wentOn = false;
  for (const piece of pieces) {
    const { candidates: updates, ...shared } = Reply.parse(piece);
    joiner.append(top, shared, {}, asLatest);
    for (const {
      content: { parts, ...content },
      ...rest
    } of updates) {
      const candidate = candidates.get(rest.index ?? 0) ?? { content: { parts: [] } };
      candidates.set(rest.index ?? 0, candidate);
      wentOn ||=
        Boolean(candidate.finishReason) &&
        (rest.finishReason ? rest.finishReason !== candidate.finishReason : parts.some(({ text }) => text !== ""));
      joiner.append(candidate, rest, joins);
      joiner.append(candidate.content, content, {});
      for (const part of parts) addPart(candidate.content.parts, part);
    }
  }
  const inOrder = [...candidates].sort(([a], [b]) => a - b).map(([, candidate]) => candidate);
  return {
    whole: { candidates: inOrder, ...top },
    isComplete: !wentOn && pieces.length > 0,
    isLossless: joiner.isLossless,
  };
}

/** A signature belongs to its own part, so only bare text is merged. */
function addPart(parts: Fields[], part: Fields): void {
  const isBare = ({ text, thought: _thought, ...rest }: Fields): boolean =>
    typeof text === "string" && Object.keys(rest).length === 0;
  const last = parts.at(-1);
  if (last && isBare(last) && isBare(part) && last.thought === part.thought) last.text = `${last.text}${part.text}`;
  else if (!isBare(part) || part.text !== "") parts.push({ ...part });
}

/** `STOP` alone proves nothing: it also ends tool calls. */
function judge({ candidates, promptFeedback }: Reply): Said | Fault {
  if (promptFeedback?.blockReason) return "refused";
  const fault = candidates.length === 0 ? "empty" : candidates.map(faultOf).find(Boolean);
  if (fault) return fault;
  const parts = candidates.flatMap(({ content }) => content.parts);
  const isGrounded = candidates.some((each) => hasWords(each.groundingMetadata, each.urlContextMetadata));
  return {
    text: textOf(parts.map(({ text, functionCall }) => [text, (functionCall as Fields | undefined)?.args])),
    callsTools: parts.some(({ functionCall }) => functionCall),
    usedTools: isGrounded || parts.some(({ codeExecutionResult }) => codeExecutionResult),
  };
}

function faultOf({ content, finishReason: reason }: Candidate): Fault | undefined {
  if (reason !== "STOP")
    return reason === "MAX_TOKENS" ? "cut_off" : FILTERED.test(reason ?? "") ? "refused" : "unfinished";
  return content.parts.some((part) => !part.thought && (hasWords(part.text) || part.functionCall || part.inlineData))
    ? undefined
    : "empty";
}

/** A part at a time. Each candidate's last one carries its ending, and the very last the usage. */
function unfold({ candidates, usageMetadata, ...rest }: Reply): Fields[] {
  const updates = candidates.flatMap(({ content, index, ...ending }) =>
    content.parts.map((part, i) => ({
      content: { ...content, parts: [part] },
      index,
      ...(i === content.parts.length - 1 && ending),
    })),
  );
  return updates.map((update, i) => ({
    candidates: [update],
    ...rest,
    ...(i === updates.length - 1 && { usageMetadata }),
  }));
}

function renewed(reply: Fields): Fields {
  return {
    ...reply,
    ...(reply.responseId ? { responseId: freshId("") } : {}),
    ...(reply.createTime ? { createTime: new Date().toISOString() } : {}),
  };
}
