import type { Format } from "./format.ts";
import { readChat } from "./openai-chat/read.ts";
import { renderChat } from "./openai-chat/render.ts";

/** By the name that the filter's half of each format has. */
export const FORMATS = {
  "openai-chat": { read: readChat, render: renderChat },
} satisfies Record<string, Format>;

export type FormatName = keyof typeof FORMATS;
