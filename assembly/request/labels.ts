import { Bytes } from "../bytes/bytes";
import { headerOrEmpty, Pair } from "../bytes/pairs";
import { Writer } from "../bytes/writer";
import { Config } from "../config/config";
import { quoted, quotedList, writeQuoted } from "../json/quote";
import { Envelope, spellProperty } from "./envelope";

/** Writes what a purge can select an entry by, as a further member of an open JSON object. */
export function writeLabels(out: Writer, config: Config, headers: Pair[], envelope: Envelope, model: Bytes): void {
  const namespaces = [config.namespace, headerOrEmpty(headers, "x-cache-namespace")];
  writeQuoted(out.text(',"labels":{"model":'), model);
  out.text(`,"namespaces":${quotedList(namespaces.filter(isNotEmpty))},"tags":${quotedList(readTags(headers))}`);
  out.text(',"vary":[');
  for (let i = 0; i < config.varyBy.length; i++) {
    out.text(`${i > 0 ? "," : ""}[${quoted(config.varyBy[i].name)},${quoted(spellProperty(envelope.varied[i]))}]`);
  }
  out.text("]}");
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
