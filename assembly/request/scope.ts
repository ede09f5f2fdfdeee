import { blake2b } from "../bytes/blake2b";
import { Bytes } from "../bytes/bytes";
import { Config } from "../config/config";
import { Format, Message, Role } from "../formats/format";
import { Canonical } from "../json/canonical";
import { quotedList } from "../json/quote";
import { Kind, Value } from "../json/value";

const SCOPE_BYTES: i32 = 32;
const canonical: Canonical = new Canonical();

/** Hashes everything that the upstream could see, except the question. It marks the tape as it goes. */
export class Scope {
  constructor(
    private readonly config: Config,
    private readonly format: Format,
    private readonly envelope: Bytes,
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
    canonical.out.field(Bytes.of(settings)).field(this.envelope);
    canonical.write(this.body, this.format.deliveryFields.concat(this.config.ignoreFields));
    if (canonical.sawDuplicateKey) return "";
    return blake2b(canonical.out.view()).slice(0, SCOPE_BYTES).toHex();
  }
}
