import { writeFile } from "node:fs/promises";
import { Command, InvalidArgumentError } from "commander";
import { calibrate as choose, type Labelled, type Setting } from "../analysis/calibrate/calibrate.ts";
import { scoreTrials, usableVerdicts } from "../analysis/calibrate/labels.ts";
import { calibrationHtml, calibrationText } from "../analysis/calibrate/report.tsx";
import { readTrials } from "../analysis/labelled-file.ts";
import { loadConfig } from "../runtime/config.ts";
import { policyOf } from "../sidecar/matching/explain.ts";
import type { VerdictRow } from "../sidecar/review/verdicts.ts";
import { UserError } from "../sidecar/user-error.ts";
import { type AdminOptions, askAdmin, readAdmin, withAdminOptions } from "./admin-client.ts";
import { configOption, say } from "./options.ts";
import { withProgress } from "./progress.ts";
import { withModels } from "./with-models.ts";

interface Options extends AdminOptions {
  budget: number;
  modelLabels: boolean;
  html?: string;
  json?: boolean;
  config?: string;
}

interface Labels {
  readonly pairs: readonly Labelled[];
  readonly current: Setting;
  readonly source: string;
}

export const calibrate: Command = new Command("calibrate")
  .description("find the threshold and min_confidence that keep wrong hits under a budget, with 95% confidence")
  .argument("[files...]", "labelled pairs or groups, as for eval (default: the running gateway's verdicts)")
  .option("--budget <share>", "the share of semantic hits that may be wrong, such as 1% or 0.01", share, 0.01)
  .option("--no-model-labels", "use only the verdicts of people")
  .option("--html <file>", "also write a report with the plot")
  .option("--json", "print JSON")
  .addOption(configOption());

withAdminOptions(calibrate).action(async (files: string[], options: Options) => {
  const { pairs, current, source } = await (files.length > 0 ? fromFiles(files, options) : fromVerdicts(options));
  const calibration = choose(pairs, current, options.budget);
  console.log(options.json ? JSON.stringify(calibration) : calibrationText(calibration, source));
  if (options.html) await writeFile(options.html, calibrationHtml(calibration, source));
});

async function fromFiles(files: string[], options: Options): Promise<Labels> {
  const config = loadConfig(options.config);
  const filter = { ...config.filter, mode: "semantic" };
  const trials = files.flatMap(readTrials);
  const pairs = await withModels(config, (models) =>
    withProgress(trials.length, "pairs", (onProgress) => scoreTrials(trials, filter, models, onProgress)),
  );
  const { threshold, minConfidence } = policyOf(filter);
  return { pairs, current: { threshold, minConfidence }, source: `in ${files.join(", ")}` };
}

async function fromVerdicts(options: Options): Promise<Labels> {
  const { models, ...current } = await askAdmin<Setting & { models: string }>(options, "GET", "/api/matching");
  const lines = (await readAdmin(options, "/api/verdicts")).split("\n").filter(Boolean);
  const rows = lines
    .map((line): VerdictRow => JSON.parse(line))
    .filter((row) => options.modelLabels || row.labelled_by === "person");
  const pairs = usableVerdicts(rows, models);
  if (pairs.length < rows.length)
    say(
      `${rows.length - pairs.length} verdicts have no scores of today's models, and are left out. To score them again, export them and give the file.`,
    );
  if (pairs.length === 0)
    throw new UserError(
      "There are no verdicts yet. Review some pairs in the dashboard or with idem review, or give a labelled file.",
    );
  const byModel = pairs.filter((row) => row.labelled_by === "model").length;
  return { pairs, current, source: `with a verdict${byModel > 0 ? ` (${byModel} model-labelled)` : ""}` };
}

function share(text: string): number {
  const number = Number(text.replace(/\s*%$/, "").replace(",", ".")) / (text.endsWith("%") ? 100 : 1);
  if (!(number >= 0.0001 && number < 0.5))
    throw new InvalidArgumentError("Give a share from 0.01% to under 50%, such as 1% or 0.01.");
  return number;
}
