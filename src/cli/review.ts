import { Argument, Command, Option } from "commander";
import { printable } from "../analysis/terminal.ts";
import type { Queue } from "../sidecar/admin/review.ts";
import { UserError } from "../sidecar/user-error.ts";
import { type AdminOptions, askAdmin, readAdmin, withAdminOptions } from "./admin-client.ts";
import { wholeNumber } from "./options.ts";

const list = withAdminOptions(new Command("list"))
  .description("show the pairs that wait for a verdict, newest first")
  .option("--limit <n>", "how many", wholeNumber(1, 1000), 20)
  .option("--json", "print JSON")
  .action(async (options: AdminOptions & { limit: number; json?: boolean }) => {
    const queue = await askAdmin<Queue>(options, "GET", `/api/review?limit=${options.limit}`);
    const summary =
      queue.total === 0
        ? "Nothing to review."
        : `${queue.samples.length} of ${queue.total} pairs. Mark one with: idem review mark right|wrong ID`;
    console.log(options.json ? JSON.stringify(queue) : [...queue.samples.map(describe), summary].join("\n\n"));
  });

const mark = withAdminOptions(new Command("mark"))
  .description("right: the pair hits from now on; wrong: it never does again")
  .addArgument(new Argument("<verdict>").choices(["right", "wrong"]))
  .argument("[ids...]", "pairs of the list, or earlier verdicts")
  .option("--stored <question>", "in place of an id, with --asked")
  .option("--asked <question>")
  .action(async (verdict: string, ids: string[], options: AdminOptions & { stored?: string; asked?: string }) => {
    const { stored, asked } = options;
    if (ids.length > 0 ? (stored ?? asked) !== undefined : !stored || !asked)
      throw new UserError("Name the pair by its id, or with both --stored and --asked.");
    if (ids.length === 0) await askAdmin(options, "POST", "/api/verdicts", { verdict, stored, asked });
    const put = (id: string): Promise<string> =>
      askAdmin(options, "PUT", `/api/verdicts/${encodeURIComponent(id)}`, { verdict }).then(
        () => "",
        (error: Error) => `${id}: ${error.message}`,
      );
    const faults = (await Promise.all(ids.map(put))).filter(Boolean);
    if (faults.length > 0)
      throw new UserError(`${faults.length} of ${ids.length} were not marked. ${faults.join(" ")}`);
    console.log(`Marked ${verdict}.`);
  });

const exportCommand = withAdminOptions(new Command("export"))
  .description("print every verdict, as a labelled file")
  .addOption(new Option("--format <name>").choices(["jsonl", "csv"]).default("jsonl"))
  .action(async (options: AdminOptions & { format: string }) => {
    process.stdout.write(await readAdmin(options, `/api/verdicts?format=${options.format}`));
  });

export const review: Command = new Command("review")
  .description("check sampled semantic hits and near refusals")
  .addCommand(list, { isDefault: true })
  .addCommand(mark)
  .addCommand(exportCommand);

function describe({
  id,
  kind,
  isShadow,
  similarity,
  confidence,
  verdict,
  stored,
  asked,
  answer,
  fresh,
}: Queue["samples"][number]): string {
  const facts = [
    kind === "refusal" ? "refused" : isShadow ? "would have been served" : "served",
    `similarity ${similarity.toFixed(3)}`,
    confidence === undefined ? "vetoed" : `score ${confidence.toFixed(3)}`,
    ...(verdict ? [`model-labelled ${verdict.isRight ? "right" : "wrong"}`] : []),
  ];
  const texts = Object.entries({ stored, asked, answer, fresh }).flatMap(([name, text]) =>
    text ? `  ${name.padEnd(7)}${printable(text, 300)}` : [],
  );
  return [`${id}  ${facts.join(", ")}`, ...texts].join("\n");
}
