import { quoted } from "../json/quote";
import { Kind, Value } from "../json/value";
import { Reason } from "../reasons";
import { Conversation, Format, Role, roleOf } from "./format";

/** Ollama's own API, which streams unless told not to. */
abstract class Ollama extends Format {
  constructor(name: string, family: string) {
    super(name, family, ["stream", "keep_alive"]);
  }

  errorBody(message: string, _code: string): string {
    return `{"error":${quoted(message)}}`;
  }

  /** A request without `question` loads or unloads the model. */
  protected begin(body: Value, question: Value): Conversation {
    const conversation = new Conversation();
    conversation.model = body.get("model").text;
    conversation.readStreamFlag(body.get("stream"), true);
    if (question.size === 0) conversation.bypass = Reason.STATEFUL;
    // Many applications have an /api/chat of their own, and theirs names no model.
    if (conversation.model.length === 0) conversation.bypass = Reason.MALFORMED;
    return conversation;
  }
}

export class OllamaChat extends Ollama {
  constructor() {
    super("ollama-chat", "ollama");
  }

  servesPath(path: string): bool {
    return path.endsWith("/api/chat");
  }

  read(body: Value, _target: string, _unscoped: string[]): Conversation {
    const messages = body.get("messages");
    const conversation = this.begin(body, messages);
    for (let item = messages.first; messages.kind === Kind.Array && messages.holds(item); item = item.next) {
      conversation.add(item, roleOf(item.get("role"))).addText(item.get("content"));
    }
    return conversation;
  }
}

export class OllamaGenerate extends Ollama {
  constructor() {
    super("ollama-generate", "");
  }

  servesPath(path: string): bool {
    return path.endsWith("/api/generate");
  }

  read(body: Value, _target: string, _unscoped: string[]): Conversation {
    const prompt = body.get("prompt");
    const conversation = this.begin(body, prompt);
    const isRaw = body.get("raw").kind === Kind.True;
    conversation.verbatim = isRaw || body.get("suffix").size > 0 || body.get("template").size > 0;
    // `context` spells the prompt and the answer in tokens. Sent back, it is a history that admission cannot read.
    conversation.chains = !isRaw;
    if (body.get("context").size > 0) conversation.bypass = Reason.STATEFUL;
    const system = body.get("system");
    if (system.isSet) conversation.add(system, Role.System).addText(system);
    if (prompt.kind === Kind.String) conversation.add(prompt, Role.User).addText(prompt);
    return conversation;
  }
}
