import { Bytes, NO_BYTES } from "../bytes/bytes";
import { Kind, Value } from "../json/value";
import { Reason } from "../reasons";

export enum Role {
  System,
  User,
  Assistant,
  Tool,
  /** A role that the format does not define. Its messages are always part of the scope. */
  Other,
}

export class Message {
  /** The strings inside `value` that a person wrote or a model said. */
  readonly texts: Value[] = [];

  constructor(
    readonly value: Value,
    readonly role: Role,
  ) {}

  /** Returns whether `text` was a string. */
  addText(text: Value): bool {
    if (text.kind === Kind.String) this.texts.push(text);
    return text.kind === Kind.String;
  }
}

/** A part of the request that the reply repeats, and that may differ between callers who share an entry. */
export class Echo {
  constructor(
    readonly name: string,
    readonly value: Value,
  ) {}
}

/** What a format finds in a request's body. */
export class Conversation {
  readonly messages: Message[] = [];
  model: Bytes = NO_BYTES;
  streamed: bool = false;
  /** What else the caller asked of the delivery. Only the format's other half reads these words. */
  readonly wants: string[] = [];
  readonly echoes: Echo[] = [];
  usesToolResults: bool = false;
  /** The model continues the text as it stands, so only an exact match will do. */
  verbatim: bool = false;
  /** The reply holds a handle on its request, from which the caller may go on. */
  chains: bool = false;
  /** Why the request must reach the upstream whatever the settings, or "". */
  bypass: string = "";

  add(value: Value, role: Role): Message {
    const message = new Message(value, role);
    this.messages.push(message);
    if (role === Role.Tool) this.usesToolResults = true;
    return message;
  }

  /** Lenient servers take "true" or 1 for a flag, and strict ones refuse them. */
  readStreamFlag(flag: Value, byDefault: bool = false): void {
    if (flag.kind > Kind.True) this.bypass = Reason.MALFORMED;
    this.streamed = flag.kind === Kind.Null ? byDefault : flag.kind === Kind.True;
  }
}

/** One provider's API, as far as the filter needs to know it. */
export abstract class Format {
  constructor(
    /** The name of the sidecar's half of this format. */
    readonly name: string,
    /** Its value of `llm_format`, or "". */
    readonly family: string,
    /** Body fields that change how an answer is delivered, never the answer. */
    readonly deliveryFields: string[],
  ) {}

  /** `path` has no query and may have any prefix. */
  abstract servesPath(path: string): bool;
  /** `target` is the path with its query. `unscoped` names the fields that the operator ignores. */
  abstract read(body: Value, target: string, unscoped: string[]): Conversation;
  /** The body of a 503, in the shape that this API's clients parse. */
  abstract errorBody(message: string, code: string): string;

  /** `target` without what only chooses the delivery. */
  scopedTarget(target: Bytes): Bytes {
    return target;
  }
}

export function pathOf(target: string): string {
  const query = target.indexOf("?");
  return query < 0 ? target : target.substring(0, query);
}

/** The roles of OpenAI's messages, which most APIs have copied. */
export function roleOf(role: Value): Role {
  if (role.is("user")) return Role.User;
  if (role.is("assistant")) return Role.Assistant;
  if (role.is("system") || role.is("developer")) return Role.System;
  return role.is("tool") || role.is("function") ? Role.Tool : Role.Other;
}
