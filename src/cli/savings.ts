import { Command, Option } from "commander";
import { table } from "../analysis/terminal.ts";
import { savingsRows } from "../dashboard/savings-rows.ts";
import { type Overview, RANGES } from "../sidecar/figures/overview.ts";
import { type AdminOptions, askAdmin, withAdminOptions } from "./admin-client.ts";

export const savings: Command = withAdminOptions(new Command("savings"))
  .description("print what the running cache has saved, less what it cost")
  .addOption(new Option("--range <time>").choices(Object.keys(RANGES)).default("24h"))
  .option("--json", "print JSON")
  .action(async (options: AdminOptions & { range: string; json?: boolean }) => {
    const {
      savings: saved,
      foreseen,
      currency,
    } = await askAdmin<Overview>(options, "GET", `/api/overview?range=${options.range}`);
    const accounts = [
      ...(saved.requests > 0 || !foreseen
        ? [`In the last ${options.range}\n${table(savingsRows(saved, currency))}`]
        : []),
      ...(foreseen
        ? [`What shadow mode would have saved in the last ${options.range}\n${table(savingsRows(foreseen, currency))}`]
        : []),
    ];
    console.log(options.json ? JSON.stringify({ currency, saved, foreseen }) : accounts.join("\n\n"));
  });
