import { quoted } from "../json/quote";
import { Kind, Value } from "../json/value";
import { Reason } from "../reasons";
import { Conversation, Format, Message } from "./format";

/** What OpenAI's two APIs share. */
export abstract class OpenAi extends Format {
  constructor(name: string, family: string) {
    super(name, family, [
      "stream",
      "stream_options",
      "service_tier",
      "prompt_cache_key",
      "prompt_cache_retention",
      "prompt_cache_options",
    ]);
  }

  errorBody(message: string, code: string): string {
    return `{"error":{"message":${quoted(message)},"type":"server_error","param":null,"code":${quoted(code)}}}`;
  }
}

/** The caller runs a function. The provider runs the rest, and only a search is known to change nothing. */
export function readTools(tools: Value, conversation: Conversation): void {
  for (let tool = tools.first; tools.kind === Kind.Array && tools.holds(tool); tool = tool.next) {
    const type = tool.get("type").text.toString();
    if (type.includes("search")) conversation.usesToolResults = true;
    else if (!["", "function", "custom", "namespace"].includes(type)) conversation.bypass = Reason.STATEFUL;
  }
}

export function readContent(content: Value, message: Message, conversation: Conversation): void {
  message.addText(content);
  for (let part = content.first; content.kind === Kind.Array && content.holds(part); part = part.next) {
    const isText = part.get("type").text.isOneOf(["text", "input_text", "output_text"]);
    if (isText) message.addText(part.get("text"));
    else if (pointsElsewhere(part)) conversation.bypass = Reason.REMOTE_INPUT;
  }
}

/** The upstream would fetch this part, and what lies at an address or under a file id can change or go. */
function pointsElsewhere(part: Value): bool {
  if (part.get("file_id").isSet || part.get("file").get("file_id").isSet) return true;
  for (let key = part.first; part.kind === Kind.Object && part.holds(key); key = key.next.next) {
    const source = key.next;
    if (!key.text.holdsAt(key.size - 4, "_url") || !source.isSet) continue;
    if (!(source.kind === Kind.String ? source : source.get("url")).text.holdsAt(0, "data:")) return true;
  }
  return part.get("file").get("file_data").text.holdsAt(0, "http");
}
