import { indexWords, type Text, without } from "./text.ts";
import { areEqualAmounts, unitOf } from "./units.ts";

// "2" and "two" are one number, and so are "90 minutes" and "1.5 hours".

const SMALL = indexWords([
  "zero cero",
  "one un una uno",
  "two dos twice couple",
  "three tres thrice",
  "four cuatro",
  "five cinco",
  "six seis",
  "seven siete",
  "eight ocho",
  "nine nueve",
  "ten diez",
  "eleven",
  "twelve doce dozen docena",
  "thirteen trece",
  "fourteen catorce",
  "fifteen quince",
  "sixteen dieciseis",
  "seventeen diecisiete",
  "eighteen dieciocho",
  "nineteen diecinueve",
  "twenty veinte",
  "veintiuno veintiun veintiuna",
  "veintidos",
  "veintitres",
  "veinticuatro",
  "veinticinco",
  "veintiseis",
  "veintisiete",
  "veintiocho",
  "veintinueve",
]);
const TENS = indexWords([
  "-",
  "-",
  "-",
  "thirty treinta",
  "forty cuarenta",
  "fifty cincuenta",
  "sixty sesenta",
  "seventy setenta",
  "eighty ochenta",
  "ninety noventa",
]);
const HUNDREDS = indexWords([
  "-",
  "cien ciento",
  "doscient",
  "trescient",
  "cuatrocient",
  "quinient",
  "seiscient",
  "setecient",
  "ochocient",
  "novecient",
]);
const SCALES: ReadonlyMap<string, number> = new Map(
  Object.entries({
    hundred: 1e2,
    thousand: 1e3,
    grand: 1e3,
    mil: 1e3,
    k: 1e3,
    million: 1e6,
    millon: 1e6,
    millones: 1e6,
    billion: 1e9,
  }),
);
/** Words that may stand for a number, but often do not. They can answer for one in the other text, and never demand one. */
const HINTS = indexWords([
  "no none nothing free sin nada",
  "a an one un una uno single once first primer primera primero each per every cada only solo",
  "second segundo segunda both ambos ambas pair par double doble square squared cuadrado half mitad binary bimonthly",
  "third tercer tercera tercero triple cube cubed cubo tercio trio",
  "fourth cuarto cuarta quarter",
  "fifth quinto quinta",
  "sixth sexto sexta",
  "seventh septimo septima",
  "eighth octavo octava",
  "ninth noveno novena",
  "tenth decimo decima",
  "once eleventh",
  "twelfth noon midday midnight mediodia medianoche",
]);

const HALVES_OF_THE_DAY = [
  /^a ?m\b|^de la mañana|^in the morning/,
  /^p ?m\b|^de la (?:tarde|noche)|^in the (?:afternoon|evening)|^at night/,
];

const TOKEN = /(?<![\p{L}\d)])-?\d+(?:[.,:]\d+)*|\d+(?:[.,:]\d+)*|\p{L}+|[%€$£°]/gu;

export interface Amount {
  /** "1.500" may be either of two. */
  readonly values: readonly number[];
  readonly unit?: string;
  /** Of a time of day: its place in `HALVES_OF_THE_DAY`, or -1. */
  readonly half?: number;
  /** The text says this number for certain. */
  readonly isFirm: boolean;
  /** Not spelt out, as numbers in idioms are, and no part of a word such as "b4". */
  readonly inDigits?: boolean;
  /** The digits as written, where a value would not do: version 3.10, an address, a code with leading zeros. */
  readonly exact?: string;
}

/** A number that both texts state differently, or that only one gives in digits and nothing in the other could stand for. */
export function numbersDiffer(a: Text, b: Text): boolean {
  const [x, y] = [amountsIn(a), amountsIn(b)];
  const unanswered = (own: Amount[], other: Amount[]): Amount[] =>
    without(
      own.filter(({ isFirm }) => isFirm),
      other,
      areSame,
    );
  const [onlyX, onlyY] = [unanswered(x, y), unanswered(y, x)];
  return onlyX.length > 0 && onlyY.length > 0
    ? true
    : [...onlyX, ...onlyY].some(({ values, inDigits }) => inDigits && !values.includes(1));
}

function areSame(a: Amount, b: Amount): boolean {
  if ((a.half ?? -1) >= 0 && (b.half ?? -1) >= 0 && a.half !== b.half) return false;
  if (a.exact || b.exact) return a.exact === b.exact;
  return a.values.some((x) => b.values.some((y) => areEqualAmounts(x, a.unit, y, b.unit)));
}

function amountsIn({ plain }: Text): Amount[] {
  const tokens =
    plain
      .replace(/\b(?:por ciento|per ?cent)\b/g, "%")
      .replace(/(?<=\d) (?=\d{3}\b)/g, "")
      .match(TOKEN) ?? [];
  const amounts: Amount[] = [];
  for (let at = 0; at < tokens.length; ) {
    const token = tokens[at] as string;
    const [values, end] = readNumber(tokens, at);
    if (end === at) {
      const hinted = HINTS.get(token);
      if (hinted !== undefined) amounts.push({ values: [hinted], isFirm: false });
      if (/^(?:half|medi[oa]|mitad)$/.test(token))
        amounts.push({ values: [0.5, 50], unit: unitOf(tokens[at + 1]) ?? unitOf(tokens[at + 2]), isFirm: false });
      // "Hourly" and "a fortnight" each hold an amount of one.
      if (unitOf(token)) amounts.push({ values: [1], unit: unitOf(token), isFirm: false });
      at++;
      continue;
    }
    const unit = unitOf(tokens[end]) ?? (/^[€$£]$/.test(tokens[at - 1] ?? "") ? unitOf(tokens[at - 1]) : undefined);
    const isFirm = end > at + 1 || !/^(?:one|un|una|uno|couple)$/.test(token);
    const andAHalf = /^(?:y medi[oa]|and a half)\b/.test(tokens.slice(end + 1, end + 4).join(" "));
    const after = tokens.slice(end, end + 3).join(" ");
    const half = HALVES_OF_THE_DAY.findIndex((pattern) => pattern.test(after));
    const hour = half === 1 ? values.map((value) => value + 12) : [];
    amounts.push({
      values: [...(andAHalf ? values.map((value) => value + 0.5) : values), ...hour],
      unit,
      half,
      isFirm,
      inDigits: /\d/.test(token) && new RegExp(`(?<![a-z\\d])${token}`).test(plain),
      exact: values.length === 0 || (/^0\d{2,}$|^\d{15,}$|^\d\.\d0$/.test(token) && !unit) ? token : undefined,
    });
    at = end;
  }
  return amounts;
}

/** The values of the number that starts at `from`, and where it ends. */
function readNumber(tokens: readonly string[], from: number): [values: number[], end: number] {
  const first = tokens[from] as string;
  if (/\d/.test(first)) {
    const scale = SCALES.get(tokens[from + 1] ?? "");
    return [
      valuesOf(first).flatMap((value) =>
        scale ? [value * scale, ...(tokens[from + 1] === "k" ? [value] : [])] : [value],
      ),
      from + (scale ? 2 : 1),
    ];
  }
  let total = 0;
  let group = 0;
  let room = Infinity;
  let end = from;
  for (let at = from; at < tokens.length; at++) {
    const word = tokens[at] as string;
    const scale = word === "k" || (word === "grand" && at === from) ? undefined : SCALES.get(word);
    const value =
      SMALL.get(word) ??
      ((TENS.get(word) ?? 0) * 10 || (HUNDREDS.get(word.replace(/[oa]s$/, "")) ?? 0) * 100 || undefined);
    if (scale === 100) [group, room] = [(group || 1) * 100, 100];
    else if (scale) [total, group, room] = [total + (group || 1) * scale, 0, 1000];
    else if (value !== undefined && value < room)
      [group, room] = [group + value, value >= 100 ? 100 : value >= 20 && value % 10 === 0 ? 10 : 0];
    else if (at > from && room > 0 && (word === "y" || word === "and")) continue;
    else break;
    end = at + 1;
  }
  return [[total + group], end];
}

function valuesOf(digits: string): number[] {
  if (/^\d{1,2}:\d\d$/.test(digits)) return [Number(digits.replace(":", "."))];
  const grouped = /^(-?[1-9]\d{0,2}(?:([.,])\d{3})+)(?:(?!\2)[.,](\d+))?$/.exec(digits);
  const asDecimal = /^-?\d+(?:[.,]\d+)?$/.test(digits) ? [Number(digits.replace(",", "."))] : [];
  if (grouped) return [Number(`${grouped[1]?.replace(/[.,]/g, "")}.${grouped[3] ?? 0}`), ...asDecimal];
  return asDecimal;
}
