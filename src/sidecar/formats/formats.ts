import { anthropic } from "./anthropic.ts";
import type { Delivery, Format } from "./format.ts";
import { gemini } from "./gemini.ts";
import { ollamaChat, ollamaGenerate } from "./ollama.ts";
import { openAiChat } from "./openai-chat/openai-chat.ts";
import { openAiResponses } from "./openai-responses/openai-responses.ts";
import { service } from "./service.ts";

/** By the name that the filter's half of each format has. */
export const FORMATS = {
  "openai-chat": openAiChat,
  "openai-responses": openAiResponses,
  anthropic,
  gemini,
  "ollama-chat": ollamaChat,
  "ollama-generate": ollamaGenerate,
  service,
} satisfies Record<string, Format>;

export type FormatName = keyof typeof FORMATS;

const PLAIN: Delivery = { streamed: false, wants: [], echoes: { question: null } };

/** A stored reply as a plain caller gets it or, if none can, as it is stored. */
export function plainReplyOf(format: FormatName, reply: string): unknown {
  return JSON.parse(FORMATS[format].render(reply, PLAIN)?.body.toString() ?? reply);
}

/** The words of a stored reply. */
export function saidBy(name: FormatName, reply: string): string {
  const format: Format = FORMATS[name];
  const rendered = format.render(reply, PLAIN) ?? format.render(reply, { ...PLAIN, streamed: true });
  const { result } = format.read(rendered?.body.toString() ?? "", PLAIN);
  return typeof result === "string" ? "" : result.text;
}
