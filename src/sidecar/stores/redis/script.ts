import { createHash } from "node:crypto";
import type { Client } from "./connection.ts";

type Argument = string | number | Buffer;

/** `reads` runs on a full Redis, `frees` too, and `grows` is refused by one. */
const FLAGS = { reads: " flags=no-writes", frees: " flags=allow-oom", grows: "" };

/** A Lua script on one key and its shard. */
export class Script<Result> {
  private readonly source: string;
  private readonly sha: string;

  constructor(kind: keyof typeof FLAGS, body: string) {
    this.source = `#!lua${FLAGS[kind]}\n${body}`;
    this.sha = createHash("sha1").update(this.source).digest("hex");
  }

  run(client: Client, key: string, ...args: Argument[]): Promise<Result> {
    return this.send("call", client, key, args);
  }

  /** Its strings come back as Buffers. */
  runForBytes(client: Client, key: string, ...args: Argument[]): Promise<Result> {
    return this.send("callBuffer", client, key, args);
  }

  private async send(call: "call" | "callBuffer", client: Client, key: string, args: Argument[]): Promise<Result> {
    try {
      return (await client[call]("evalsha", [this.sha, 1, key, ...args])) as Result;
    } catch (error) {
      if (!String(error).includes("NOSCRIPT")) throw error;
      return (await client[call]("eval", [this.source, 1, key, ...args])) as Result;
    }
  }
}

/** Sets `micros` and `now`, in milliseconds, from Redis's own clock. */
export const CLOCK = `
local time = redis.call('TIME')
local micros = time[1] * 1000000 + time[2]
local now = math.floor(micros / 1000)
-- Lua prints large numbers with too few digits.
local function whole(number) return string.format('%d', number) end
`;
