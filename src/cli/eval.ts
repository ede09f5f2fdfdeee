import { SingleBar } from "cli-progress";
import { Command } from "commander";
import { formatReport, reportOf } from "../analysis/eval-report.ts";
import { evaluate } from "../analysis/evaluate.ts";
import { readTrials } from "../analysis/labelled-file.ts";
import { OfflineGateway } from "../analysis/offline-gateway.ts";
import { loadConfig } from "../runtime/config.ts";
import { configOption, say } from "./options.ts";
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
    const report = await withModels(config, async (models) => {
      const gateway = await OfflineGateway.start(config.filter, models, say);
      const bar = new SingleBar({ format: "{bar} {value}/{total} questions", barsize: 20, clearOnComplete: true });
      const onProgress = (done: number, total: number): void =>
        done === 1 ? bar.start(total, done) : bar.update(done);
      try {
        return reportOf(await evaluate(trials, { gateway, models, isSeparate: options.separate === true, onProgress }));
      } finally {
        bar.stop();
        await gateway.close();
      }
    });
    console.log(options.json ? JSON.stringify(report) : formatReport(report));
  });
