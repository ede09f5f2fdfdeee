import { Command } from "commander";
import { formatReport, reportOf } from "../analysis/eval-report.ts";
import { evaluate } from "../analysis/evaluate.ts";
import { readTrials } from "../analysis/labelled-file.ts";
import { OfflineGateway } from "../analysis/offline-gateway.ts";
import { withScratchStore } from "../analysis/scratch-store.ts";
import { loadConfig } from "../runtime/config.ts";
import { configOption, say } from "./options.ts";
import { withProgress } from "./progress.ts";
import { withModels } from "./with-models.ts";

export const evalCommand: Command = new Command("eval")
  .description("replay labelled questions against a full scope, and print hit rate and wrong hits beside plain cosine")
  .argument("<files...>", "pairs {a, b, same} as JSON Lines or CSV, or groups {q, same, different} as JSON Lines")
  .option("--separate", "give each stored question a scope of its own")
  .option("--json", "print JSON")
  .addOption(configOption())
  .action(async (files: string[], options: { separate?: boolean; json?: boolean; config?: string }) => {
    const config = loadConfig(options.config);
    const trials = files.flatMap(readTrials);
    const total = trials.length + new Set(trials.map(({ stored }) => stored)).size;
    const evaluated = await withModels(config, (models) =>
      withScratchStore(say, (store) => {
        const gateway = new OfflineGateway(config.filter, store, models);
        return withProgress(total, "questions", (onProgress) =>
          evaluate(trials, { gateway, models, isSeparate: options.separate === true, onProgress }),
        );
      }),
    );
    const report = reportOf(evaluated);
    console.log(options.json ? JSON.stringify(report) : formatReport(report));
  });
