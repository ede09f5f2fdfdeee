import { Bytes } from "../bytes/bytes";
import { Config } from "../config/config";
import { Message, Role } from "../formats/format";
import { setsWordingTask } from "./instructions";

/** How much of an earlier user turn is read: an instruction or a request comes first, and is short. */
const EARLIER_TURN_BYTES: i32 = 512;
const EARLIER_TURNS: i32 = 3;

/** The messages that are compared by meaning, and what admission needs to know of the others. */
export class Question {
  /** In conversation order. */
  readonly messages: Message[] = [];
  /** The user's last turns before the question: "yes" may confirm an order that one of them gave. */
  readonly earlier: Bytes[] = [];
  /** The conversation makes the wording matter, so only an exact match will do. */
  verbatim: bool = false;
  /** The last message, if it is a user's and follows other turns. */
  followUp: Message | null = null;
}

export function selectQuestion(config: Config, messages: Message[]): Question {
  const question = new Question();
  let left = config.messageCountback;
  let last: Message | null = null;
  for (let i = messages.length - 1; i >= 0; i--) {
    const message = messages[i];
    if (message.role === Role.System) {
      for (let j = 0; j < message.texts.length; j++)
        question.verbatim = question.verbatim || setsWordingTask(message.texts[j].text);
      continue;
    }
    if (last === null) {
      last = message;
      // The model continues a last turn that is not the user's, word for word.
      if (message.role !== Role.User) question.verbatim = true;
    } else {
      if (last.role === Role.User) question.followUp = last;
      if (message.role === Role.User && message.texts.length > 0) readEarlierTurn(message.texts[0].text, question);
    }
    if (left === 0 || isSkipped(config, message.role)) continue;
    left--;
    // A tool's result is data, so it counts but stays in the scope.
    if (message.role === Role.User || message.role === Role.Assistant) question.messages.push(message);
  }
  question.messages.reverse();
  return question;
}

function isSkipped(config: Config, role: Role): bool {
  return (role === Role.Assistant && config.ignoreAssistantPrompts) || (role === Role.Tool && config.ignoreToolPrompts);
}

function readEarlierTurn(text: Bytes, question: Question): void {
  const opening = text.slice(0, min(text.length, EARLIER_TURN_BYTES));
  if (question.earlier.length < EARLIER_TURNS) question.earlier.push(opening);
  question.verbatim = question.verbatim || setsWordingTask(opening);
}
