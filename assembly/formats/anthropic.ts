import { quoted } from "../json/quote";
import { Kind, Value } from "../json/value";
import { Reason } from "../reasons";
import { Conversation, Format, Message, Role, roleOf } from "./format";

/** Tools by the start of their type, which ends in a date. Any other runs upstream and may change something. */
const CALLER_TOOLS: string[] = ["custom", "bash_", "text_editor_", "computer_", "memory_"];
const SEARCH_TOOLS: string[] = ["web_search_", "web_fetch_", "tool_search_"];

export class Anthropic extends Format {
  constructor() {
    super("anthropic", "anthropic", ["stream", "service_tier", "cache_control"]);
  }

  servesPath(path: string): bool {
    return path.endsWith("/v1/messages");
  }

  read(body: Value, _target: string, _unscoped: string[]): Conversation {
    const conversation = new Conversation();
    conversation.model = body.get("model").text;
    conversation.readStreamFlag(body.get("stream"));
    if (body.get("container").isSet || body.get("mcp_servers").size > 0) conversation.bypass = Reason.STATEFUL;
    const tools = body.get("tools");
    for (let tool = tools.first; tools.kind === Kind.Array && tools.holds(tool); tool = tool.next) {
      tool.omit("cache_control");
      tool.omit("eager_input_streaming");
      const type = tool.get("type");
      if (startsWithOneOf(type, SEARCH_TOOLS)) conversation.usesToolResults = true;
      else if (type.isSet && !startsWithOneOf(type, CALLER_TOOLS)) conversation.bypass = Reason.STATEFUL;
    }
    const system = body.get("system");
    if (system.isSet) readBlocks(system, conversation.add(system, Role.System), conversation);
    const messages = body.get("messages");
    for (let item = messages.first; messages.kind === Kind.Array && messages.holds(item); item = item.next) {
      const content = item.get("content");
      const role = roleOf(item.get("role"));
      const holdsResult = holdsToolResult(content);
      if (holdsResult) conversation.usesToolResults = true;
      readBlocks(content, conversation.add(item, holdsResult && role === Role.User ? Role.Tool : role), conversation);
    }
    return conversation;
  }

  errorBody(message: string, _code: string): string {
    return `{"type":"error","error":{"type":"api_error","message":${quoted(message)}}}`;
  }
}

function readBlocks(content: Value, message: Message, conversation: Conversation): void {
  message.addText(content);
  for (let block = content.first; content.kind === Kind.Array && content.holds(block); block = block.next) {
    block.omit("cache_control");
    if (block.get("type").is("text")) message.addText(block.get("text"));
    else if (pointsElsewhere(block)) conversation.bypass = Reason.REMOTE_INPUT;
  }
}

/** Documents and tool results hold blocks of their own. The scanner bounds the depth. */
function pointsElsewhere(block: Value): bool {
  const source = block.get("source");
  if (source.get("type").is("url") || source.get("file_id").isSet || block.get("file_id").isSet) return true;
  const inner = (source.kind === Kind.Object ? source : block).get("content");
  for (let item = inner.first; inner.kind === Kind.Array && inner.holds(item); item = item.next) {
    if (pointsElsewhere(item)) return true;
  }
  return false;
}

function holdsToolResult(content: Value): bool {
  for (let block = content.first; content.kind === Kind.Array && content.holds(block); block = block.next) {
    if (block.get("type").text.toString().endsWith("tool_result")) return true;
  }
  return false;
}

function startsWithOneOf(type: Value, starts: string[]): bool {
  for (let i = 0; i < starts.length; i++) if (type.text.holdsAt(0, starts[i])) return true;
  return false;
}
