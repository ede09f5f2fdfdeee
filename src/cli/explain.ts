import { Command } from "commander";
import { loadConfig } from "../runtime/config.ts";
import { type Explanation, explain as explainPair } from "../sidecar/matching/explain.ts";
import { configOption } from "./options.ts";
import { withModels } from "./with-models.ts";

export const explain: Command = new Command("explain")
  .description("say whether the second question would get the first one's answer, and why")
  .argument("<stored>", "the question that is in the cache")
  .argument("<asked>", "the question that comes later")
  .option("--answer <text>", "the stored answer, to check the names that it repeats", "")
  .option("--json", "print JSON")
  .addOption(configOption())
  .action(async (stored: string, asked: string, options: { answer: string; json?: boolean; config?: string }) => {
    const config = loadConfig(options.config);
    const explanation = await withModels(config, (models) =>
      explainPair({ stored, asked, answer: options.answer }, config.filter, models),
    );
    console.log(options.json ? JSON.stringify(explanation) : format(explanation, [stored.trim(), asked.trim()]));
  });

function format(
  { verdict, because, similarity, threshold, vetoes, score, minConfidence, compared = [] }: Explanation,
  questions: string[],
): string {
  const isSplit = compared.some((part) => !questions.includes(part));
  return [
    ...(isSplit ? [`compared    ${compared.map((part) => JSON.stringify(part)).join(" with ")}`] : []),
    `similarity  ${similarity.toFixed(4)} (threshold ${threshold})`,
    `vetoes      ${vetoes.join(", ") || "none"}`,
    `score       ${score === undefined ? "not run" : score.toFixed(4)} (min_confidence ${minConfidence})`,
    `verdict     ${verdict}: ${because}`,
  ].join("\n");
}
