import { blake2b } from "../bytes/blake2b";
import { Bytes, NO_BYTES } from "../bytes/bytes";
import { Config } from "../config/config";
import { Format, Message, Role } from "../formats/format";
import { Canonical } from "../json/canonical";
import { quotedList } from "../json/quote";
import { Kind, Value } from "../json/value";
import { Envelope } from "./envelope";
import { Parts } from "./parts";

const SCOPE_BYTES: i32 = 32;
const canonical: Canonical = new Canonical();

/** Hashes everything that the upstream could see, except the question. It marks the tape as it goes. */
export class Scope {
  constructor(
    private readonly config: Config,
    private readonly format: Format,
    private readonly envelope: Envelope,
    private readonly body: Value,
    private readonly messages: Message[],
  ) {}

  /** The scope in hex, or "" if the body repeats a key. */
  around(asked: Message[]): string {
    for (let i = 0; i < asked.length; i++) {
      for (let j = 0; j < asked[i].texts.length; j++) asked[i].texts[j].kind = Kind.Asked;
    }
    for (let i = 0; this.config.ignoreSystemPrompts && i < this.messages.length; i++) {
      if (this.messages[i].role === Role.System) this.messages[i].value.kind = Kind.Omitted;
    }
    return this.hash();
  }

  /** Names the scope's parts, each with its digest. Call it right after `around`. */
  describe(parts: Parts, asked: Message[]): void {
    this.envelope.describe(parts);
    const members = canonical.members;
    for (let i = 0; i < members.length; i++) {
      if (!this.holdsMessage(members[i].key.next))
        parts.add("field", members[i].key.text, canonical.out.view().slice(members[i].from, members[i].to));
    }
    canonical.reset();
    for (let i = 0; i < this.messages.length; i++)
      if (this.messages[i].role === Role.System) canonical.write(this.messages[i].value);
    parts.add("system", NO_BYTES, canonical.out.view());
    // The tape holds the turns in order, so all that lies before the question is one run of it.
    const first = this.firstTurn();
    const size = asked.length > 0 ? <i32>(changetype<usize>(asked[0].value) - first) : 0;
    parts.add("history", NO_BYTES, new Bytes(null, first, max(size, 0)));
  }

  private firstTurn(): usize {
    for (let i = 0; i < this.messages.length; i++)
      if (this.messages[i].role !== Role.System) return changetype<usize>(this.messages[i].value);
    return 0;
  }

  /** A system prompt comes first, and the turns lie together. */
  private holdsMessage(member: Value): bool {
    const first = changetype<usize>(this.messages[0].value);
    const last = changetype<usize>(this.messages[this.messages.length - 1].value);
    const from = changetype<usize>(member);
    const to = changetype<usize>(member.next);
    return (first >= from && first < to) || (last >= from && last < to);
  }

  /** The scope that `message` would have had as the conversation's first turn. Call it after `around`. */
  ofFirstTurn(message: Message): string {
    for (let i = 0; i < this.messages.length; i++) {
      const other = this.messages[i];
      if (other !== message && other.role !== Role.System) other.value.kind = Kind.Omitted;
    }
    return this.hash();
  }

  private hash(): string {
    canonical.reset();
    const config = this.config;
    const settings = `${this.format.name}${config.scopeSettings}${quotedList(config.allow)}${config.ignoreSystemPrompts}`;
    canonical.out.field(Bytes.of(settings)).field(this.envelope.bytes);
    canonical.writeBody(this.body, this.format.deliveryFields.concat(this.config.ignoreFields));
    if (canonical.sawDuplicateKey) return "";
    return blake2b(canonical.out.view()).slice(0, SCOPE_BYTES).toHex();
  }
}
