import { Kind, Value } from "../json/value";
import { Reason } from "../reasons";
import { Conversation, Echo, Role, roleOf } from "./format";
import { OpenAi, readContent, readTools } from "./openai";

export class OpenAiResponses extends OpenAi {
  constructor() {
    super("openai-responses", "");
  }

  servesPath(path: string): bool {
    return path.endsWith("/responses");
  }

  read(body: Value, _target: string, unscoped: string[]): Conversation {
    const conversation = new Conversation();
    conversation.model = body.get("model").text;
    conversation.readStreamFlag(body.get("stream"));
    // The provider keeps a response unless told not to, and an invented id would fail there.
    conversation.chains = body.get("store").kind !== Kind.False;
    if (!conversation.chains) conversation.wants.push("fresh_id");
    if (body.get("prompt").isSet) conversation.bypass = Reason.REMOTE_INPUT;
    const hidesHistory = body.get("conversation").isSet || body.get("previous_response_id").isSet;
    if (hidesHistory || body.get("background").kind > Kind.False) conversation.bypass = Reason.STATEFUL;
    readTools(body.get("tools"), conversation);

    // A response repeats its request's settings, so those outside the scope must be this caller's.
    const echoed = unscoped.concat(["prompt_cache_key"]);
    if (body.get("prompt_cache_retention").isSet) echoed.push("prompt_cache_retention");
    if (body.get("prompt_cache_options").isSet) echoed.push("prompt_cache_options");
    for (let i = 0; i < echoed.length; i++) {
      const name = echoed[i].split(".")[0];
      conversation.echoes.push(new Echo(name, body.get(name)));
    }

    const instructions = body.get("instructions");
    if (instructions.kind === Kind.String) conversation.add(instructions, Role.System).addText(instructions);
    const input = body.get("input");
    if (input.kind === Kind.String) conversation.add(input, Role.User).addText(input);
    for (let item = input.first; input.kind === Kind.Array && input.holds(item); item = item.next) {
      readItem(item, conversation);
    }
    return conversation;
  }
}

function readItem(item: Value, conversation: Conversation): void {
  const type = item.get("type").text.toString();
  if (item.get("role").isSet) {
    readContent(item.get("content"), conversation.add(item, roleOf(item.get("role"))), conversation);
  } else if (type === "" || type === "item_reference") {
    conversation.bypass = Reason.STATEFUL;
  } else if (type !== "reasoning") {
    conversation.add(item, Role.Tool);
  }
}
