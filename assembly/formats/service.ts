import { Bytes } from "../bytes/bytes";
import { quoted } from "../json/quote";
import { Kind, Value } from "../json/value";
import { Conversation, Echo, Format, Role } from "./format";

/** A service's own JSON endpoint, as one entry of `question_fields` describes it. */
export class Service extends Format {
  private readonly steps: string[];

  /** `pointer` is a JSON pointer (RFC 6901). */
  constructor(
    private readonly path: string,
    pointer: string,
  ) {
    super("service", "", []);
    this.steps = pointer
      .split("/")
      .slice(1)
      .map<string>((step: string): string => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  }

  servesPath(path: string): bool {
    return path === this.path;
  }

  read(body: Value, _target: string, _unscoped: string[]): Conversation {
    const conversation = new Conversation();
    conversation.model = body.get("model").text;
    let question: Value | null = body;
    for (let i = 0; question !== null && i < this.steps.length; i++) question = follow(question, this.steps[i]);
    if (question !== null && question.kind === Kind.String) {
      conversation.add(question, Role.User).addText(question);
      conversation.echoes.push(new Echo("question", question));
    }
    return conversation;
  }

  errorBody(message: string, code: string): string {
    return `{"error":{"message":${quoted(message)},"code":${quoted(code)}}}`;
  }
}

function follow(value: Value, step: string): Value | null {
  const name = Bytes.of(step);
  for (let key = value.first; value.kind === Kind.Object && value.holds(key); key = key.next.next) {
    if (key.text.compare(name) === 0) return key.next;
  }
  const index = parseInt(step, 10);
  let at = 0;
  for (let item = value.first; value.kind === Kind.Array && value.holds(item); item = item.next) {
    if (at++ === index) return item;
  }
  return null;
}
