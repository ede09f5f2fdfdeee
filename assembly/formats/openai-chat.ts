import { Kind, Value } from "../json/value";
import { Reason } from "../reasons";
import { Conversation, roleOf } from "./format";
import { OpenAi, readContent, readTools } from "./openai";

export class OpenAiChat extends OpenAi {
  constructor() {
    super("openai-chat", "openai");
  }

  servesPath(path: string): bool {
    return path.endsWith("/chat/completions");
  }

  read(body: Value, _target: string, _unscoped: string[]): Conversation {
    const conversation = new Conversation();
    conversation.model = body.get("model").text;
    conversation.readStreamFlag(body.get("stream"));
    if (body.get("stream_options").get("include_usage").kind === Kind.True) conversation.wants.push("usage");
    // The second is Azure's search.
    conversation.usesToolResults = body.get("web_search_options").isSet || body.get("data_sources").isSet;
    // `store` asks the provider to keep the completion, which a hit would skip.
    if (body.get("store").kind > Kind.False) conversation.bypass = Reason.STATEFUL;
    readTools(body.get("tools"), conversation);
    const messages = body.get("messages");
    for (let item = messages.first; messages.kind === Kind.Array && messages.holds(item); item = item.next) {
      readContent(item.get("content"), conversation.add(item, roleOf(item.get("role"))), conversation);
    }
    return conversation;
  }
}
