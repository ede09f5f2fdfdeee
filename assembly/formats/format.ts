import { Bytes, NO_BYTES } from "../bytes/bytes";
import { Value } from "../json/value";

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
}

/** What a format finds in a request's body. */
export class Conversation {
  readonly messages: Message[] = [];
  model: Bytes = NO_BYTES;
  streamed: bool = false;
  /** A streaming caller asked for the token counts. */
  wantsUsage: bool = false;
  usesToolResults: bool = false;
  /** Why the request must reach the upstream whatever the settings, or "". */
  bypass: string = "";
}

/** One provider's API, as far as the filter needs to know it. */
export abstract class Format {
  constructor(
    /** The name of the sidecar's half of this format. */
    readonly name: string,
    /** Its value of `llm_format`. */
    readonly family: string,
    /** Body fields that change how an answer is delivered, never the answer. */
    readonly deliveryFields: string[],
  ) {}

  /** `path` has no query and may have any prefix. */
  abstract servesPath(path: string): bool;
  abstract read(body: Value): Conversation;
  /** The body of a 503, in the shape that this API's clients parse. */
  abstract errorBody(message: string, code: string): string;
}
