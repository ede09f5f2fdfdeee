// A message is never truncated. Where it holds more than one short passage, its asking part is
// compared by meaning and all the rest must be identical. A wrong pick costs hits, never a wrong one.

export interface Split {
  readonly asking: string;
  /** The text before and after the asking part. */
  readonly rest: readonly [before: string, after: string];
}

/** About what the models' window holds. */
const SHORT = 200;
/** How far from either end of a message its asking part is looked for. */
const REACH = 2000;
const LONGEST_INSTRUCTION = 100;

const LABELLED =
  /(?:(?:^|\n|[.!?] )[ #*]{0,6}(?:user(?:'s)? |customer )?(?:question|query|pregunta|consulta|q|user|usuario)(?: del (?:usuario|cliente))?\*{0,2}(?::\*{0,2}|(?=\n))|<(?:question|query|pregunta)>)\s{0,8}([^\n<]+)/dgi;
const SENTENCE = /\S(?:[^\n.!?]|[.!?]+(?![\s.!?]|$))*[.!?]*/g;

export function splitMessage(text: string): Split {
  const tailStart = Math.max(0, text.length - REACH);
  const tail = text.slice(tailStart);
  const label = [...tail.matchAll(LABELLED)].at(-1)?.indices?.[1];
  const isShort = text.length <= SHORT && !text.trim().includes("\n");
  if (label && !(isShort && label[0] < 16)) return around(text, tailStart + label[0], tailStart + label[1]);
  if (isShort) return around(text, 0, text.length);

  const last = sentencesOf(tail, tailStart).slice(-3).reverse();
  const [first] = sentencesOf(text.slice(0, REACH), 0);
  const ends = [last[0], first, last[1], last[2]].filter((sentence) => sentence !== undefined);
  const [from, to] = ends.find(([, end]) => text[end - 1] === "?") ??
    ends.find(([, end]) => text[end - 1] === ":" && end === first?.[1]) ??
    ends[0] ?? [0, text.length];
  return around(text, from, to);
}

/** Where the instruction of a task on the wording may stand, apart from its payload: first, or on the last line. */
export function instructionsIn(text: string): Split[] {
  const opening = /^\s*([^\n:]+)[:\n]\s*\S/d.exec(text.slice(0, REACH))?.indices?.[1];
  const lastLine = text.trimEnd().lastIndexOf("\n") + 1;
  const splits = [opening && around(text, ...opening), lastLine > 0 ? around(text, lastLine, text.length) : undefined];
  return splits.filter(
    (split): split is Split =>
      split !== undefined && split.asking.length <= LONGEST_INSTRUCTION && !/["“«`:]/.test(split.asking),
  );
}

export function isWhole({ rest }: Split): boolean {
  return rest[0] === "" && rest[1] === "";
}

function sentencesOf(text: string, offset: number): [from: number, to: number][] {
  return [...text.matchAll(SENTENCE)].map((match) => [
    offset + match.index,
    offset + match.index + match[0].trimEnd().length,
  ]);
}

function around(text: string, from: number, to: number): Split {
  return { asking: text.slice(from, to).trim(), rest: [text.slice(0, from), text.slice(to)] };
}
