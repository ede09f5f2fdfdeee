import { Bytes } from "../bytes/bytes";

// A system prompt such as "Translate the user's text into French" makes every message a payload,
// where a paraphrase needs another answer. System prompts never leave Envoy, so the filter looks.

const ROLES: string[] = [
  "translator",
  "traductor",
  "proofreader",
  "corrector",
  "classifier",
  "clasificador",
  "paraphraser",
  "summarizer",
  "summariser",
  "spellcheck",
  "translation engine",
  "translation assistant",
  "translation service",
  "translation tool",
  "grammar checker",
  "copy editor",
];
const VERBS: string[] = [
  "translat",
  "traduc",
  "traduz",
  "transliterat",
  "proofread",
  "rewrit",
  "reescrib",
  "rephras",
  "reformul",
  "paraphras",
  "parafrase",
  "correct ",
  "corrig",
  "correg",
  "fix ",
  "classif",
  "clasific",
  "categori",
  "summari",
  "resume ",
  "resumir",
  "extract",
  "extrae",
  "count ",
  "cuenta las",
  "repeat ",
  "repite",
  "convert",
  "conviert",
];
/** What the verb must act on, soon after it, for the task to be about the message itself. */
const OBJECTS: string[] = [
  "user",
  "input",
  "message",
  "text",
  "sentence",
  "following",
  "everything",
  "whatever",
  "anything",
  "what i ",
  "grammar",
  "spelling",
  "words",
  "english",
  "spanish",
  "french",
  "german",
  "usuario",
  "entrada",
  "mensaje",
  "frase",
  "oraci",
  "siguiente",
  "todo",
  "lo que",
  "ortograf",
  "gram",
  "palabras",
  "ingl",
  "espa",
  "franc",
  "alem",
];
/** "Do not translate", and "ask the user to rephrase", set no task. */
const DISCLAIMERS: string[] = [
  "not ",
  "n't ",
  "never ",
  "no ",
  "nunca ",
  "user to ",
  "them to ",
  "customer to ",
  "que ",
  "the ",
  "a ",
];
const REACH: i32 = 40;
const END_BYTES: i32 = 512;

const INITIALS: u32 = initials(ROLES) | initials(VERBS);

export function setsWordingTask(text: Bytes): bool {
  for (let at = 0; at < text.length; at++) {
    if (!startsWord(text, at) || !((INITIALS >> (lower(text.at(at)) - 0x61)) & 1)) continue;
    if (holdsAny(text, at, ROLES)) return true;
    if (holdsAny(text, at, VERBS) && !isDisclaimed(text, at) && hasObject(text, at)) return true;
  }
  return false;
}

/** For a message that may be a megabyte of pasted text: its instruction stands at one end. */
export function endsSetWordingTask(text: Bytes): bool {
  if (text.length <= 2 * END_BYTES) return setsWordingTask(text);
  return setsWordingTask(text.slice(0, END_BYTES)) || setsWordingTask(text.slice(text.length - END_BYTES, text.length));
}

function isDisclaimed(text: Bytes, at: i32): bool {
  for (let i = 0; i < DISCLAIMERS.length; i++) {
    const from = at - DISCLAIMERS[i].length;
    if (from >= 0 && holds(text, from, DISCLAIMERS[i]) && (DISCLAIMERS[i] === "n't " || startsWord(text, from)))
      return true;
  }
  return false;
}

function hasObject(text: Bytes, verb: i32): bool {
  for (let at = verb + 1; at < min(text.length, verb + REACH); at++) {
    if (text.at(at) === 0x2e /* . */ || text.at(at) === 0x0a) return false;
    if (startsWord(text, at) && holdsAny(text, at, OBJECTS)) return true;
  }
  return false;
}

function holdsAny(text: Bytes, at: i32, stems: string[]): bool {
  for (let i = 0; i < stems.length; i++) if (holds(text, at, stems[i])) return true;
  return false;
}

function holds(text: Bytes, at: i32, stem: string): bool {
  if (at + stem.length > text.length) return false;
  for (let i = 0; i < stem.length; i++) if (lower(text.at(at + i)) !== stem.charCodeAt(i)) return false;
  return true;
}

function startsWord(text: Bytes, at: i32): bool {
  return isLetter(text.at(at)) && (at === 0 || !isLetter(text.at(at - 1)));
}

function isLetter(byte: i32): bool {
  return <u32>((byte | 0x20) - 0x61) < 26;
}

function lower(byte: i32): i32 {
  return isLetter(byte) ? byte | 0x20 : byte;
}

function initials(stems: string[]): u32 {
  let mask: u32 = 0;
  for (let i = 0; i < stems.length; i++) mask |= 1 << (stems[i].charCodeAt(0) - 0x61);
  return mask;
}
