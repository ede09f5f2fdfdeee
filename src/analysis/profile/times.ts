/** A time as each order of day and month would read it. They are equal unless the text is like 01/02/2027. */
export interface Readings {
  readonly dmy: number;
  readonly mdy: number;
}
export type DateOrder = keyof Readings;

const MONTHS = [
  "jan|ene",
  "feb",
  "mar",
  "apr|abr",
  "may",
  "jun",
  "jul",
  "aug|ago",
  "sep|set",
  "oct",
  "nov",
  "dec|dic",
].map((name) => new RegExp(`^(?:${name})`));
const CLOCK =
  /(?:^|[\st,:_])(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?\s?m\.?)?\s*(?:z|utc|gmt)?\s*(?:([+-])(\d\d):?(\d\d)?)?(?:\s*\(?[a-z ]*\)?)?$/;

/** In milliseconds, and NaN where a reading is no date. A time without a zone is read as UTC: only gaps matter. */
export function readTime(value: unknown): Readings {
  const text = String(value).trim().toLowerCase();
  if (/^\d+(?:[.,]\d+)?$/.test(text) && !/^(?:19|20)\d{6}$/.test(text)) {
    const ms = fromNumber(Number(text.replace(",", ".")));
    return { dmy: ms, mdy: ms };
  }
  const clock = CLOCK.exec(text);
  const [dmy, mdy] = daysOf(text.slice(0, clock?.index));
  return { dmy: dmy + msOfDay(clock), mdy: mdy + msOfDay(clock) };
}

/** A spreadsheet writes dates as days since 1900, which only all of a file's times can tell from seconds. */
export function unlessSpreadsheetDays(times: number[]): number[] {
  return times.every((ms) => ms > 4e7 && ms < 6e7) ? times.map((ms) => Math.round(ms * 86_400)) : times;
}

/** Seconds from any start, or a Unix time in any unit. */
function fromNumber(number: number): number {
  return number < 1e11 ? number * 1000 : number < 1e14 ? number : number < 1e17 ? number / 1e3 : number / 1e6;
}

function msOfDay(clock: RegExpExecArray | null): number {
  const [, hour = "0", minute = "0", second = "0", half, sign, zoneHours = "0", zoneMinutes = "0"] = clock ?? [];
  if (Number(hour) > 24 || Number(minute) > 59) return Number.NaN;
  const hours = half ? (Number(hour) % 12) + (half === "p" ? 12 : 0) : Number(hour);
  const zone = (sign === "-" ? -1 : 1) * (Number(zoneHours) * 60 + Number(zoneMinutes));
  return ((hours * 60 + Number(minute) - zone) * 60 + Number(second.replace(",", "."))) * 1000;
}

function daysOf(date: string): [dmy: number, mdy: number] {
  if (date.trim() === "") return [0, 0];
  const digits = /^\d{8}$/.test(date)
    ? [date.slice(0, 4), date.slice(4, 6), date.slice(6)]
    : (date.match(/\d+/g) ?? []);
  const [a = 0, b = 0, c = 0] = digits.map(Number);
  // The last word that names a month: "martes" may stand before it.
  const named = (date.match(/\p{L}{3,}/gu) ?? [])
    .map((word) => MONTHS.findIndex((month) => month.test(word)) + 1)
    .findLast(Boolean);
  const startsWithYear = digits[0]?.length === 4;
  if (digits.length !== (named ? 2 : 3)) return [Number.NaN, Number.NaN];
  if (!named && !startsWithYear) return [dayOf(c, b, a), dayOf(c, a, b)];
  const day = !named ? dayOf(a, b, c) : startsWithYear ? dayOf(a, named, b) : dayOf(b, named, a);
  return [day, day];
}

function dayOf(year: number, month: number, day: number): number {
  const date = new Date(Date.UTC(year < 100 ? 2000 + year : year, month - 1, day));
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() : Number.NaN;
}
