import { Bytes } from "../bytes/bytes";
import { quoted } from "../json/quote";
import { Kind, Value } from "../json/value";
import { Reason } from "../reasons";
import { Conversation, Format, pathOf, Role } from "./format";

const PLAIN: string = ":generateContent";
const STREAMED: string = ":streamGenerateContent";
const CALLER_TOOLS: string[] = ["functionDeclarations", "function_declarations", "computerUse", "computer_use"];

/** Gemini and Vertex. The model and the delivery are in the path, and each field has two spellings. */
export class Gemini extends Format {
  constructor() {
    super("gemini", "gemini", []);
  }

  servesPath(path: string): bool {
    return path.endsWith(PLAIN) || path.endsWith(STREAMED);
  }

  scopedTarget(target: Bytes): Bytes {
    const text = target.toString();
    const path = pathOf(text);
    // Decoding folds invalid bytes together, and the query may hold the API key.
    if (!path.endsWith(STREAMED) || Bytes.of(text).compare(target) !== 0) return target;
    const query = parametersOf(text).filter((parameter: string): bool => parameter !== "alt=sse");
    return Bytes.of(path.slice(0, -STREAMED.length) + PLAIN + (query.length > 0 ? `?${query.join("&")}` : ""));
  }

  read(body: Value, target: string, _unscoped: string[]): Conversation {
    const conversation = new Conversation();
    const path = pathOf(target);
    const parameters = parametersOf(target);
    const asksForEvents = parameters.includes("alt=sse");
    conversation.model = Bytes.of(path.substring(path.lastIndexOf("/") + 1).split(":")[0]);
    conversation.streamed = path.endsWith(STREAMED) || asksForEvents;
    if (conversation.streamed && !asksForEvents) conversation.wants.push("array");
    // `$alt=json;enum-encoding=int` and the like ask for a spelling that is not replayed.
    if (parameters.some((each: string): bool => each.includes("alt=") && each !== "alt=sse" && each !== "alt=json"))
      conversation.bypass = Reason.UNSUPPORTED_PATH;
    if (either(body, "cachedContent", "cached_content").isSet) conversation.bypass = Reason.REMOTE_INPUT;
    const tools = itemsOf(body.get("tools"));
    for (let i = 0; i < tools.length; i++) readTool(changetype<Value>(tools[i]), conversation);
    const system = either(body, "systemInstruction", "system_instruction");
    if (system.isSet) readContent(system, Role.System, conversation);
    const contents = itemsOf(body.get("contents"));
    for (let i = 0; i < contents.length; i++) {
      const content = changetype<Value>(contents[i]);
      const role = content.get("role");
      const isUser = role.is("user") || role.size === 0;
      readContent(content, isUser ? Role.User : role.is("model") ? Role.Assistant : Role.Other, conversation);
    }
    return conversation;
  }

  errorBody(message: string, _code: string): string {
    return `{"error":{"code":503,"message":${quoted(message)},"status":"UNAVAILABLE"}}`;
  }
}

function readTool(tool: Value, conversation: Conversation): void {
  for (let key = tool.first; tool.kind === Kind.Object && tool.holds(key); key = key.next.next) {
    if (!key.next.isSet || key.text.isOneOf(CALLER_TOOLS)) continue;
    if (key.text.holdsAt(0, "mcp")) conversation.bypass = Reason.STATEFUL;
    else conversation.usesToolResults = true;
  }
}

function readContent(content: Value, role: Role, conversation: Conversation): void {
  const parts = itemsOf(content.get("parts"));
  const holdsResult = parts.some(
    (part: usize): bool => either(changetype<Value>(part), "functionResponse", "function_response").isSet,
  );
  const message = conversation.add(content, holdsResult ? Role.Tool : role);
  for (let i = 0; i < parts.length; i++) {
    const part = changetype<Value>(parts[i]);
    if (either(part, "fileData", "file_data").isSet) conversation.bypass = Reason.REMOTE_INPUT;
    if (part.get("thought").kind !== Kind.True) message.addText(part.get("text"));
  }
}

/** Google takes one object in place of a list of them. */
function itemsOf(list: Value): usize[] {
  const items: usize[] = [];
  if (list.kind === Kind.Object) items.push(changetype<usize>(list));
  for (let item = list.first; list.kind === Kind.Array && list.holds(item); item = item.next) {
    items.push(changetype<usize>(item));
  }
  return items;
}

function either(object: Value, camel: string, snake: string): Value {
  return object.get(camel).isSet ? object.get(camel) : object.get(snake);
}

function parametersOf(target: string): string[] {
  const query = target.indexOf("?");
  return query < 0 ? [] : target.substring(query + 1).split("&");
}
