import { closeSync, mkdtempSync, openSync, readSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { offline } from "../../filter-host/chat-request.ts";
import { FilterHost } from "../../filter-host/filter-host.ts";
import type { Lookup } from "../../sidecar/callouts/protocol.ts";
import { type Fields, isBlank } from "../../sidecar/formats/fields.ts";
import type { Tokens } from "../../sidecar/formats/format.ts";
import type { Logged } from "./log-file.ts";
import { type DateOrder, readTime, unlessSpreadsheetDays } from "./times.ts";

/** A request as the real filter saw it: its lookup, or why it made none. */
export interface Scanned {
  readonly lookup?: Lookup;
  readonly bypass?: string;
  readonly tokens?: Tokens;
}

const ORDERS: DateOrder[] = ["dmy", "mdy"];

/** A log's requests in a temporary file, so that they can be replayed in order of time without being held in memory. */
export class Spool {
  /** The numbers of the lines that hold no request. */
  readonly unreadable: number[] = [];
  private readonly host: FilterHost;
  private readonly file: number;
  private readonly offsets = [0];
  private readonly times: Record<DateOrder, number[]> = { dmy: [], mdy: [] };
  /** For each order, the first time that it cannot read. */
  private readonly misread: Partial<Record<DateOrder, string>> = {};
  private ambiguous = "";
  private areNumbers = true;
  private untimedLine: number | undefined;

  constructor(filter: Readonly<Record<string, unknown>>) {
    this.host = new FilterHost(offline(filter));
    // It has no name from here on, so nothing is left however this process ends.
    const folder = mkdtempSync(join(tmpdir(), "idem-"));
    this.file = openSync(join(folder, "spool"), "w+");
    rmSync(folder, { recursive: true });
  }

  get length(): number {
    return this.offsets.length - 1;
  }

  add(logged: Logged): void {
    const { line, body, time } = logged;
    if (!body) {
      this.unreadable.push(line);
      return;
    }
    if (isBlank(time)) this.untimedLine ??= line;
    else this.addTime(time, line);
    const scanned: Scanned = { ...this.scan(logged, body), tokens: tokensOf(logged) };
    this.offsets.push((this.offsets.at(-1) as number) + writeSync(this.file, JSON.stringify(scanned)));
  }

  /** Each request's time, or undefined if the log has none. Throws if they cannot be read in one way. */
  timesOf(given: DateOrder | undefined): number[] | undefined {
    if (this.times.dmy.length === 0) return undefined;
    if (this.untimedLine !== undefined)
      throw new Error(`line ${this.untimedLine} has no time, and other lines have one`);
    const [order, other] = (given ? [given] : ORDERS).filter((each) => !this.misread[each]);
    if (!order)
      throw new Error(
        `${this.misread[given ?? "dmy"]} ${given ? `is no date in the order ${given}` : "has its month first, and other lines have their day first"}`,
      );
    const times = this.times[order];
    const shifts = other ? times.map((time, i) => time - (this.times[other][i] as number)) : [];
    if (shifts.some((shift) => shift !== shifts[0]))
      throw new Error(
        `${this.ambiguous} may have its day or its month first. Say which with --dates dmy or --dates mdy`,
      );
    return this.areNumbers ? unlessSpreadsheetDays(times) : times;
  }

  read(index: number): Scanned {
    const [from = 0, to = 0] = this.offsets.slice(index, index + 2);
    const bytes = Buffer.allocUnsafe(to - from);
    readSync(this.file, bytes, 0, bytes.length, from);
    return JSON.parse(bytes.toString());
  }

  close(): void {
    closeSync(this.file);
  }

  private addTime(time: unknown, line: number): void {
    const readings = readTime(time);
    this.areNumbers &&= !String(time).includes(":");
    const place = `line ${line}: ${JSON.stringify(time)}`;
    if (readings.dmy !== readings.mdy) this.ambiguous ||= place;
    for (const order of ORDERS) {
      this.times[order].push(readings[order]);
      if (Number.isNaN(readings[order])) this.misread[order] ??= place;
    }
    if (Number.isNaN(readings.dmy) && Number.isNaN(readings.mdy))
      throw new Error(`${place} is not a time that Idem can read. Write it like 2027-01-31 14:05:00`);
  }

  private scan({ path, headers = {} }: Logged, body: Fields): Scanned {
    const given = Object.entries(headers)
      .filter(([name]) => !/^(?::|content-length$)/i.test(name))
      .map(([name, value]): [string, string] => [name.toLowerCase(), String(value)]);
    const stream = this.host
      .open([[":method", "POST"], [":path", path ?? pathFor(body)], ...given])
      .sendHeaders()
      .sendBody(JSON.stringify(body));
    const callout = this.host.callouts.pop();
    callout?.answer();
    const { filterState } = stream.close();
    return callout
      ? { lookup: JSON.parse(callout.body.toString()) }
      : { bypass: filterState["idem.reason"] ?? "malformed" };
  }
}

function pathFor(body: Fields): string {
  if ("contents" in body) return `/models/${typeof body.model === "string" ? body.model : "gemini"}:generateContent`;
  if ("input" in body) return /embed/i.test(String(body.model)) ? "/v1/embeddings" : "/v1/responses";
  return "prompt" in body ? "/api/generate" : "system" in body ? "/v1/messages" : "/v1/chat/completions";
}

/** A bare total counts as input, the cheaper kind, so that a saving is never overstated. */
function tokensOf({ line, ...logged }: Logged): Tokens | undefined {
  const [input, output, total] = [logged.input, logged.output, logged.total].map((value) => {
    const text = String(value ?? "").trim();
    if (/^(?:|-|n\/?a|null)$/i.test(text)) return undefined;
    // A count is whole, so a mark before three digits can only group thousands.
    const digits = text.replace(/[.,\s'’](?=\d{3}(?!\d))/g, "").replace(/[.,]0{1,2}$/, "");
    if (/^\d(?:\.\d+)?e\+?\d$/i.test(text)) return Math.round(Number(text));
    if (!/^\d+$/.test(digits)) throw new Error(`line ${line}: ${JSON.stringify(value)} is not a number of tokens`);
    return Number(digits);
  });
  if ((input ?? output ?? total) === undefined) return undefined;
  const given = input ?? Math.max(0, (total ?? 0) - (output ?? 0));
  return { input: given, output: output ?? Math.max(0, (total ?? 0) - given) };
}
