import {
  confirmsAction,
  leansOnContext,
  type Refusal,
  refusalOf,
  refusesPii,
  standsAlone,
} from "../admission/admission.ts";
import type { Lookup, Segment } from "../callouts/protocol.ts";
import { digest } from "../keys.ts";
import { readLexically } from "../models/lexical.ts";
import { type Kinds, kindsOf, type Models, normalised, type Reading } from "../models/reading.ts";
import { instructionsIn, isWhole, type Split, splitMessage } from "./split.ts";
import type { Part } from "./wording.ts";
import { isWordingTask } from "./wording-tasks.ts";

/** Older parts of a question must be identical: each one may cost a run of the verifier. */
const MOST_PARTS = 6;
/** No longer text can fit in the models' window. */
export const LONGEST_READ = 400;

export type Question = Pick<Lookup, "question" | "verbatim" | "earlier">;
/** Why a question can only match exactly. */
export type Obstacle = "wording_task" | "unreadable";

/** A question in the form in which it is searched for and stored. */
export interface Comparable {
  /** Names the models and all that must be identical. Only questions of one shape share an index. */
  readonly shape: string;
  readonly parts: readonly Part[];
  readonly vector: Float32Array;
}

export interface Assessment {
  readonly refusal?: Refusal;
  readonly comparable?: Comparable;
  readonly obstacle?: Obstacle;
  /** The last message needs no earlier turn. */
  readonly standsAlone?: boolean;
}

interface ReadSegment {
  readonly segment: Segment;
  readonly split: Split;
  readonly reading: Reading;
  readonly obstacle?: Obstacle;
}

type Read = (text: string) => Promise<Reading>;

/** Decides whether a question is admitted, and what of it is compared by meaning. Without models, nothing is. */
export async function assess(
  asked: Question,
  allow: readonly string[],
  models: Models | undefined,
  deadline: number,
): Promise<Assessment> {
  if (refusesPii(asked.question, allow)) return { refusal: "pii" };
  const segments = asked.question.slice(-MOST_PARTS);
  if (!models) {
    const classify = async (text: string): Promise<Kinds> =>
      kindsOf(readLexically(splitMessage(text).asking.slice(0, LONGEST_READ)).kinds);
    const users = segments.filter(({ role }) => role === "user");
    return { refusal: await admit(asked, await Promise.all(users.map(({ text }) => classify(text))), classify, allow) };
  }

  const read: Read = (text) => models.read(text.slice(0, LONGEST_READ), deadline);
  const all = await Promise.all(segments.map((segment) => readSegment(segment, read)));
  const kinds = all.filter(({ segment }) => segment.role === "user").map(({ reading }) => reading.kinds);
  const refusal = await admit(asked, kinds, async (text) => (await read(splitMessage(text).asking)).kinds, allow);
  if (refusal) return { refusal };

  const last = all.at(-1);
  const alone = last !== undefined && !last.obstacle && !asked.verbatim && standsAlone(last.reading.kinds);
  const compared = all.filter(({ obstacle }) => !obstacle);
  if (asked.verbatim) return { obstacle: "wording_task" };
  if (compared.length === 0) return { obstacle: last?.obstacle ?? "unreadable" };
  const fixed = all.map(({ segment, split, obstacle }) => [segment.role, obstacle ? segment.text : split.rest]);
  const comparable: Comparable = {
    shape: digest(models.identity, asked.question.slice(0, -MOST_PARTS), fixed),
    parts: compared.map(({ split, reading }) => ({ text: split.asking, language: reading.language })),
    vector: normalised(
      compared
        .map(({ reading }) => reading.vector)
        .reduce((sum, vector) => sum.map((value, i) => value + (vector[i] as number))),
    ),
  };
  return { comparable, standsAlone: alone };
}

async function admit(
  asked: Question,
  kinds: Kinds[],
  classify: (text: string) => Promise<Kinds>,
  allow: readonly string[],
): Promise<Refusal | undefined> {
  const last = kinds.at(-1);
  const refusal = kinds.map((each) => refusalOf(each, allow)).findLast(Boolean);
  if (refusal || !last || asked.earlier.length === 0) return refusal;
  if (confirmsAction(asked.question.at(-1)?.text ?? "", allow)) return "actions";
  if (!leansOnContext(last)) return undefined;
  return (await Promise.all(asked.earlier.map(classify))).map((each) => refusalOf(each, allow)).find(Boolean);
}

async function readSegment(segment: Segment, read: Read): Promise<ReadSegment> {
  const split = splitMessage(segment.text);
  const reading = await read(split.asking);
  const found = { segment, split, reading };
  if (segment.role === "assistant")
    return { ...found, obstacle: isWhole(split) ? obstacleTo(split, reading) : "unreadable" };
  // An instruction outside the asking part makes that part its payload.
  if (!isWordingTask(split.asking, reading.kinds) && !(segment.setsTask && !isWhole(split)))
    return { ...found, obstacle: obstacleTo(split, reading) };
  for (const instruction of instructionsIn(segment.text)) {
    const ofInstruction = await read(instruction.asking);
    if (isWordingTask(instruction.asking, ofInstruction.kinds))
      return { segment, split: instruction, reading: ofInstruction, obstacle: obstacleTo(instruction, ofInstruction) };
  }
  return { ...found, obstacle: "wording_task" };
}

function obstacleTo({ asking }: Split, reading: Reading): Obstacle | undefined {
  const isReadable =
    reading.isWhole && asking.length <= LONGEST_READ && reading.language !== "other" && /[a-z]{2}/i.test(asking);
  return isReadable ? undefined : "unreadable";
}
