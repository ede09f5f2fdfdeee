import { anthropic } from "./anthropic.ts";
import type { Format } from "./format.ts";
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
