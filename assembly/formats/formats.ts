import { Format } from "./format";
import { OpenAiChat } from "./openai-chat";

const FORMATS: Format[] = [new OpenAiChat()];

/** The format that `target` names, else the one that `llm_format` does, else null. */
export function formatFor(target: string, llmFormat: string): Format | null {
  const query = target.indexOf("?");
  const path = query < 0 ? target : target.substring(0, query);
  for (let i = 0; i < FORMATS.length; i++) if (FORMATS[i].servesPath(path)) return FORMATS[i];
  for (let i = 0; i < FORMATS.length; i++) if (FORMATS[i].family === llmFormat) return FORMATS[i];
  return null;
}
