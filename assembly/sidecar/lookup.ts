import { Bytes, NO_BYTES } from "../bytes/bytes";
import { headerOrEmpty, Pair } from "../bytes/pairs";
import { Writer } from "../bytes/writer";
import { Config } from "../config/config";
import { Conversation, Format, Role } from "../formats/format";
import { quoted, quotedList, writeQuoted } from "../json/quote";
import { scan } from "../json/scanner";
import { writeJson } from "../json/spell";
import { Kind } from "../json/value";
import { Reason } from "../reasons";
import { Envelope } from "../request/envelope";
import { endsSetWordingTask } from "../request/instructions";
import { writeLabels } from "../request/labels";
import { Parts } from "../request/parts";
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
    /** Keys the digests of the scope's parts. */
    readonly secret: string,
  ) {}
}

/** Splits a request into question and scope. Only the question and the scope's hash leave Envoy. */
export function prepareLookup(config: Config, request: Request, json: Bytes, mayWait: bool): Lookup {
  const body = scan(json);
  if (body === null || body.kind !== Kind.Object) return new Lookup(Reason.MALFORMED);
  const unscoped = config.ignoreSystemPrompts ? config.ignoreFields.concat(["instructions"]) : config.ignoreFields;
  const conversation = request.format.read(body, headerOrEmpty(request.headers, ":path"), unscoped);
  if (conversation.bypass !== "") return new Lookup(conversation.bypass);
  if (conversation.messages.length === 0) return new Lookup(Reason.MALFORMED);
  // Through the reply's handle, the next caller could reach a prompt that is not its own.
  if (conversation.chains && config.narrowsScope) return new Lookup(Reason.STATEFUL);
  if (conversation.usesToolResults && !config.allow.includes(Reason.TOOL_RESULTS))
    return new Lookup(Reason.TOOL_RESULTS);

  const question = selectQuestion(config, conversation.messages);
  question.verbatim = question.verbatim || conversation.verbatim;
  const out = new Writer(1024).text(`{"format":"${request.format.name}"`);
  writeQuestion(out, question);
  const asked = out.view().copy();
  writeLabels(out, config, request.headers, request.envelope, conversation.model);
  writePolicy(out, config, request.policy, mayWait);
  writeDelivery(out, conversation);

  const scope = new Scope(config, request.format, request.envelope, body, conversation.messages);
  const hash = scope.around(question.messages);
  if (hash === "") return new Lookup(Reason.MALFORMED);
  out.text(`,"scope":"${hash}"`);
  scope.describe(new Parts(out.text(',"parts":['), request.secret, asked), question.messages);
  out.text("]");
  const followUp = question.followUp;
  // A first turn's handle would drop the turns between.
  if (config.standaloneHistory && !conversation.chains && followUp !== null && followUp.texts.length === 1) {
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

function writeDelivery(out: Writer, conversation: Conversation): void {
  out.text(`,"delivery":{"streamed":${conversation.streamed},"wants":${quotedList(conversation.wants)},"echoes":{`);
  const echoes = conversation.echoes;
  for (let i = 0; i < echoes.length; i++) {
    writeJson(out.text(`${i > 0 ? "," : ""}${quoted(echoes[i].name)}:`), echoes[i].value);
  }
  out.text("}}");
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
    `,"refresh":${policy.refresh},"writes":${policy.entryLifeMs > 0},"coalesces":${config.coalesceMs > 0 && !config.shadow},"shadow":${config.shadow},"mayWait":${mayWait}`,
  );
  out.text(`,"timeoutMs":${config.timeoutMs}}`);
}
