import { Config } from "../config/config";
import { Anthropic } from "./anthropic";
import { Format, pathOf } from "./format";
import { Gemini } from "./gemini";
import { OllamaChat, OllamaGenerate } from "./ollama";
import { OpenAiChat } from "./openai-chat";
import { OpenAiResponses } from "./openai-responses";

const FORMATS: Format[] = [
  new OpenAiChat(),
  new OpenAiResponses(),
  new Anthropic(),
  new Gemini(),
  new OllamaChat(),
  new OllamaGenerate(),
];

/** The values of `llm_format`. */
export function families(): string[] {
  return FORMATS.map<string>((format: Format): string => format.family).filter((name: string): bool => name !== "");
}

/** The format that `question_fields` gives this path, else the one that it names, else that of `llm_format`. */
export function formatFor(target: string, config: Config): Format | null {
  const path = pathOf(target);
  for (let i = 0; i < config.services.length; i++) if (config.services[i].servesPath(path)) return config.services[i];
  for (let i = 0; i < FORMATS.length; i++) if (FORMATS[i].servesPath(path)) return FORMATS[i];
  for (let i = 0; config.llmFormat !== "" && i < FORMATS.length; i++) {
    if (FORMATS[i].family === config.llmFormat) return FORMATS[i];
  }
  return null;
}
