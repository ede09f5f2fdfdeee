import { quoted } from "../json/quote";
import { Kind, Value } from "../json/value";
import { Reason } from "../reasons";
import { Conversation, Format, Message, Role } from "./format";

export class OpenAiChat extends Format {
  constructor() {
    super("openai-chat", "openai", [
      "stream",
      "stream_options",
      "service_tier",
      "prompt_cache_key",
      "prompt_cache_retention",
      "prompt_cache_options",
    ]);
  }

  servesPath(path: string): bool {
    return path.endsWith("/chat/completions");
  }

  read(body: Value): Conversation {
    const conversation = new Conversation();
    const messages = body.get("messages");
    const stream = body.get("stream").kind;
    // Lenient servers take "true" or 1 for a flag, and strict ones refuse them.
    if (messages.kind !== Kind.Array || messages.size === 0 || stream > Kind.True) {
      conversation.bypass = Reason.MALFORMED;
      return conversation;
    }
    conversation.model = body.get("model").text;
    conversation.streamed = stream === Kind.True;
    conversation.wantsUsage = body.get("stream_options").get("include_usage").kind === Kind.True;
    conversation.usesToolResults = body.get("web_search_options").kind !== Kind.Null;
    // `store` asks the provider to keep the completion, which a hit would skip.
    if (body.get("store").kind > Kind.False) conversation.bypass = Reason.STATEFUL;
    for (let item = messages.first; messages.holds(item); item = item.next) readMessage(item, conversation);
    return conversation;
  }

  errorBody(message: string, code: string): string {
    return `{"error":{"message":${quoted(message)},"type":"server_error","param":null,"code":${quoted(code)}}}`;
  }
}

function readMessage(value: Value, conversation: Conversation): void {
  const message = new Message(value, roleOf(value.get("role")));
  conversation.messages.push(message);
  if (message.role === Role.Tool) conversation.usesToolResults = true;
  const content = value.get("content");
  if (content.kind === Kind.String) message.texts.push(content);
  if (content.kind !== Kind.Array) return;
  for (let part = content.first; content.holds(part); part = part.next) {
    if (part.get("type").is("text") && part.get("text").kind === Kind.String) message.texts.push(part.get("text"));
    else if (pointsElsewhere(part)) conversation.bypass = Reason.REMOTE_INPUT;
  }
}

/** The upstream would fetch this part, and what lies at an address can change. */
function pointsElsewhere(part: Value): bool {
  const type = part.get("type").text.toString();
  if (!type.endsWith("_url")) return false;
  const source = part.get(type);
  return !(source.kind === Kind.String ? source : source.get("url")).text.holdsAt(0, "data:");
}

function roleOf(role: Value): Role {
  if (role.is("user")) return Role.User;
  if (role.is("assistant")) return Role.Assistant;
  if (role.is("system") || role.is("developer")) return Role.System;
  return role.is("tool") || role.is("function") ? Role.Tool : Role.Other;
}
