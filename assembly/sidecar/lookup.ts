import { Bytes, NO_BYTES } from "../bytes/bytes";
import { headerOrEmpty, Pair } from "../bytes/pairs";
import { Writer } from "../bytes/writer";
import { Config } from "../config/config";
import { Conversation, Format, Role } from "../formats/format";
import { quoted, quotedList, writeQuoted } from "../json/quote";
import { scan } from "../json/scanner";
import { Reason } from "../reasons";
import { Envelope, spellProperty } from "../request/envelope";
import { endsSetWordingTask } from "../request/instructions";
import { Policy } from "../request/policy";
import { Question, selectQuestion } from "../request/question";
import { Scope } from "../request/scope";

/** A lookup callout's body, or the reason to make none. */
export class Lookup {
  constructor(
    readonly bypass: string,
    readonly body: Bytes = NO_BYTES,
    readonly streamed: bool = false,
  ) {}
}

/** A request as far as its headers tell. */
export class Request {
  constructor(
    readonly format: Format,
    readonly headers: Pair[],
    readonly envelope: Envelope,
    readonly policy: Policy,
  ) {}
}

/** Splits a request into question and scope. Only the question and the scope's hash leave Envoy. */
export function prepareLookup(config: Config, request: Request, json: Bytes, mayWait: bool): Lookup {
  const body = scan(json);
  if (body === null) return new Lookup(Reason.MALFORMED);
  const conversation = request.format.read(body);
  if (conversation.bypass !== "") return new Lookup(conversation.bypass);
  if (conversation.usesToolResults && !config.allow.includes(Reason.TOOL_RESULTS))
    return new Lookup(Reason.TOOL_RESULTS);

  const question = selectQuestion(config, conversation.messages);
  const out = new Writer(1024).text(`{"format":"${request.format.name}"`);
  writeQuestion(out, question);
  writeLabels(out, config, request, conversation);
  writePolicy(out, config, request.policy, mayWait);
  out.text(`,"delivery":{"streamed":${conversation.streamed},"usage":${conversation.wantsUsage}}`);

  const scope = new Scope(config, request.format, request.envelope.bytes, body, conversation.messages);
  const hash = scope.around(question.messages);
  if (hash === "") return new Lookup(Reason.MALFORMED);
  out.text(`,"scope":"${hash}"`);
  const followUp = question.followUp;
  if (config.standaloneHistory && followUp !== null && followUp.texts.length === 1) {
    out.text(`,"firstTurnScope":"${scope.ofFirstTurn(followUp)}"`);
  }
  return new Lookup("", out.text("}").view(), conversation.streamed);
}

function writeQuestion(out: Writer, question: Question): void {
  out.text(',"question":[');
  let separator = "";
  for (let i = 0; i < question.messages.length; i++) {
    const message = question.messages[i];
    for (let j = 0; j < message.texts.length; j++) {
      const text = message.texts[j].text;
      out.text(
        `${separator}{"role":"${message.role === Role.User ? "user" : "assistant"}","setsTask":${endsSetWordingTask(text)},"text":`,
      );
      writeQuoted(out, text).text("}");
      separator = ",";
    }
  }
  out.text(`],"verbatim":${question.verbatim},"earlier":[`);
  for (let i = 0; i < question.earlier.length; i++) writeQuoted(out.text(i > 0 ? "," : ""), question.earlier[i]);
  out.text("]");
}

/** What a purge can select this entry by. */
function writeLabels(out: Writer, config: Config, request: Request, conversation: Conversation): void {
  const namespaces = [config.namespace, headerOrEmpty(request.headers, "x-cache-namespace")];
  writeQuoted(out.text(',"labels":{"model":'), conversation.model);
  out.text(
    `,"namespaces":${quotedList(namespaces.filter(isNotEmpty))},"tags":${quotedList(readTags(request.headers))},"vary":[`,
  );
  for (let i = 0; i < config.varyBy.length; i++) {
    out.text(
      `${i > 0 ? "," : ""}[${quoted(config.varyBy[i].name)},${quoted(spellProperty(request.envelope.varied[i]))}]`,
    );
  }
  out.text("]}");
}

function writePolicy(out: Writer, config: Config, policy: Policy, mayWait: bool): void {
  out.text(`,"policy":{"mode":"${config.semantic ? "semantic" : "exact"}","semantic":${policy.semantic}`);
  out.text(
    `,"threshold":${config.threshold},"minConfidence":${config.minConfidence},"allow":${quotedList(config.allow)}`,
  );
  out.text(
    `,"maxAgeMs":${<i64>policy.maxAgeMs},"lifeMs":${<i64>config.lifeMs},"renewMs":${config.renewUpToMs > 0 ? <i64>config.cacheTtlMs : 0}`,
  );
  out.text(
    `,"refresh":${policy.refresh},"writes":${policy.entryLifeMs > 0},"coalesces":${config.coalesceMs > 0},"mayWait":${mayWait}`,
  );
  out.text(`,"timeoutMs":${config.timeoutMs}}`);
}

export function readTags(headers: Pair[]): string[] {
  return headerOrEmpty(headers, "x-cache-tags")
    .split(",")
    .map<string>((tag: string): string => tag.trim())
    .filter(isNotEmpty);
}

function isNotEmpty(text: string, _index: i32, _all: string[]): bool {
  return text !== "";
}
