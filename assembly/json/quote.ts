import { Bytes } from "../bytes/bytes";
import { Writer } from "../bytes/writer";

/** Writes `text` as a JSON string. Lone surrogates from the tape become escapes again. */
export function writeQuoted(out: Writer, text: Bytes): Writer {
  out.byte(0x22);
  let from = 0;
  for (let i = 0; i < text.length; i++) {
    let unit = text.at(i);
    const isSurrogate = unit === 0xed && i + 2 < text.length && text.at(i + 1) >= 0xa0;
    if (!isSurrogate && unit >= 0x20 && unit !== 0x22 && unit !== 0x5c) continue;
    out.raw(text.start + from, i - from);
    if (isSurrogate) {
      unit = 0xd000 | ((text.at(i + 1) & 0x3f) << 6) | (text.at(i + 2) & 0x3f);
      i += 2;
    }
    out.text("\\u").hex(unit, 4);
    from = i + 1;
  }
  return out.raw(text.start + from, text.length - from).byte(0x22);
}

export function quoted(text: string): string {
  return writeQuoted(new Writer(text.length + 16), Bytes.of(text))
    .view()
    .toString();
}

export function quotedList(texts: string[]): string {
  return `[${texts.map<string>((text: string): string => quoted(text)).join(",")}]`;
}
