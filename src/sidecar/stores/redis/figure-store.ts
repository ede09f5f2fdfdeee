import type { Amounts } from "../../figures/amounts.ts";
import { type FigureStore, RESOLUTIONS, type Resolution, type Series } from "../figure-store.ts";
import type { Client } from "./connection.ts";
import { FIGURES, lastSeenKey } from "./layout.ts";
import { CLOCK, Script } from "./script.ts";

/** Callers choose the names of splits. Past this many in one bucket, a new one counts as "other". */
const MOST_NAMES = 600;

/** Arguments: each name and its amount. */
const ADD = new Script<null>(
  "frees",
  `${CLOCK}
local function add(key)
  for i = 1, #ARGV, 2 do
    local name = ARGV[i]
    if string.find(name, '^splits') and redis.call('HLEN', key) >= ${MOST_NAMES} and redis.call('HEXISTS', key, name) == 0 then name = 'splits.other' end
    redis.call('HINCRBYFLOAT', key, name, ARGV[i + 1])
  end
end
redis.call('HSETNX', KEYS[1], 'since', whole(now))
add(KEYS[1])
for step, kept in pairs({${Object.values(RESOLUTIONS).map(({ stepMs, keptMs }) => `[${stepMs}] = ${keptMs}`)}}) do
  local key = KEYS[1] .. ':' .. whole(step) .. ':' .. whole(now - now % step)
  add(key)
  redis.call('PEXPIRE', key, whole(kept), 'NX')
end`,
);

const TIMES = new Script<[now: number, since: number]>(
  "reads",
  `${CLOCK}\nreturn {now, tonumber(redis.call('HGET', KEYS[1], 'since') or now)}`,
);

export class RedisFigureStore implements FigureStore {
  constructor(private readonly client: Client) {}

  async add(amounts: Amounts): Promise<void> {
    await ADD.run(this.client, FIGURES, ...Object.entries(amounts).flat());
  }

  async read({ stepMs }: Resolution, count: number): Promise<Series> {
    const [nowMs, sinceMs] = await TIMES.run(this.client, FIGURES);
    const starts = Array.from({ length: count }, (_, i) => nowMs - (nowMs % stepMs) - (count - 1 - i) * stepMs);
    const buckets = await Promise.all(
      starts.map(async (at) => ({ at, amounts: numbers(await this.client.hgetall(`${FIGURES}:${stepMs}:${at}`)) })),
    );
    return { buckets, nowMs, sinceMs };
  }

  async total(): Promise<{ amounts: Amounts; elapsedMs: number }> {
    const [[nowMs, sinceMs], fields] = await Promise.all([
      TIMES.run(this.client, FIGURES),
      this.client.hgetall(FIGURES),
    ]);
    return { amounts: numbers(fields), elapsedMs: nowMs - sinceMs };
  }

  async swapLastSeen(question: string, seen: string, ttlMs: number): Promise<string | undefined> {
    return (await this.client.set(lastSeenKey(question), seen, "PX", ttlMs, "GET")) ?? undefined;
  }
}

export function numbers(fields: Record<string, string>): Amounts {
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, Number(value)]));
}
