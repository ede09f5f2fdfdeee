import { writeFile } from "node:fs/promises";
import { Command, Option } from "commander";
import { readLog } from "../analysis/profile/log-file.ts";
import { profile as replay } from "../analysis/profile/profile.ts";
import { profileHtml, profileText } from "../analysis/profile/report.tsx";
import { Spool } from "../analysis/profile/spool.ts";
import type { DateOrder } from "../analysis/profile/times.ts";
import { withScratchStore } from "../analysis/scratch-store.ts";
import { loadConfig } from "../runtime/config.ts";
import type { Models } from "../sidecar/models/reading.ts";
import { messageOf, UserError } from "../sidecar/user-error.ts";
import { configOption, say, seconds } from "./options.ts";
import { withProgress } from "./progress.ts";
import { withModels } from "./with-models.ts";

interface Options {
  ttl?: number[];
  dates?: DateOrder;
  html?: string;
  json?: boolean;
  config?: string;
}

const DAY = 86_400;
const TTLS = [300, 3600, DAY, 7 * DAY];
const SAY_EVERY = 100_000;

export const profile: Command = new Command("profile")
  .description("replay a request log through the real filter and matcher, and report what a cache would save")
  .argument("<log>", "request bodies as JSON Lines, or questions as CSV or text, with optional times and token counts")
  .option("--ttl <times>", "the TTLs to try (default: 5m,1h,1d,7d and cache_ttl)", (text) =>
    text.split(",").map((each) => seconds(/^\s*\d+\s*$/.test(each) ? `${each.trim()}s` : each)),
  )
  .addOption(new Option("--dates <order>", "how to read a date such as 01/02/2027").choices(["dmy", "mdy"]))
  .option("--html <file>", "also write a report with plots")
  .option("--json", "print JSON")
  .addOption(configOption())
  .action(async (log: string, options: Options) => {
    const config = loadConfig(options.config);
    const spool = new Spool(config.filter);
    const times = await fill(spool, log, options.dates).catch((error: unknown) => {
      throw new UserError(`${log}: ${messageOf(error)}`);
    });
    // A path that cannot be written must fail before the replay, not after it.
    if (options.html) await writeFile(options.html, "", { flag: "a" });
    const isByDay = times?.every((time) => time % (DAY * 1000) === 0 && time > 0) ?? false;
    if (isByDay) say("The log has dates and no times of day, so no TTL under a day is tried.");
    const wanted = options.ttl ?? [...TTLS, Number(config.filter.cache_ttl ?? TTLS[0])];
    const ttls = [...new Set(wanted.map((ttl) => (isByDay ? Math.max(ttl, DAY) : ttl)))].sort((a, b) => a - b);
    const run = (models?: Models): ReturnType<typeof replay> =>
      withScratchStore(say, (store) =>
        withProgress(spool.length, "requests", (onProgress) =>
          replay(spool, { store, models, prices: config.settings.prices, ttls, times, onProgress }),
        ),
      );
    const result = await (config.needsModels ? withModels(config, run) : run()).finally(() => spool.close());
    console.log(options.json ? JSON.stringify(result) : profileText(result));
    if (options.html) await writeFile(options.html, profileHtml(result));
  });

async function fill(spool: Spool, log: string, dates: DateOrder | undefined): Promise<number[] | undefined> {
  for await (const logged of readLog(log)) {
    spool.add(logged);
    if (logged.body && spool.length % SAY_EVERY === 0) say(`Read ${spool.length} requests.`);
  }
  if (spool.length === 0)
    throw new Error(
      'it holds no request that Idem can read. Give one request body, or one {"question": …}, on each line',
    );
  return spool.timesOf(dates);
}
