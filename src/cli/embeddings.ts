import { Command } from "commander";
import { readLiveKeys } from "../analysis/live-list.ts";
import { PRUNE_ROUTE } from "../sidecar/admin/prune.ts";
import type { Pruned } from "../sidecar/stores/embedding-store.ts";
import { UserError } from "../sidecar/user-error.ts";
import {
  type AdminOptions,
  conditionsOf,
  readAdmin,
  type SelectorOptions,
  withAdminOptions,
  withSelectorOptions,
} from "./admin-client.ts";
import { seconds } from "./options.ts";

interface Options extends AdminOptions, SelectorOptions {
  unusedFor?: number;
  keep?: string[];
  dryRun?: boolean;
}

const prune = new Command("prune")
  .description("delete cached embeddings; one must match every option given")
  .option("--unused-for <time>", "those not used for this long, such as 12h or 7d", seconds)
  .option("--keep <files...>", "those absent from these lists of live texts or keys")
  .option("--dry-run", "count them, and delete nothing");

withAdminOptions(withSelectorOptions(prune)).action(async (options: Options) => {
  const { unusedFor, keep, dryRun } = options;
  if (unusedFor === undefined && keep === undefined)
    throw new UserError("Say what to prune: --unused-for, --keep or both.");
  const query = new URLSearchParams(conditionsOf(options));
  if (unusedFor) query.set("unused_for", String(unusedFor));
  if (keep) query.set("keep", "true");
  if (dryRun) query.set("dry_run", "true");
  const live = new Set<string>();
  for (const file of keep ?? []) await readLiveKeys(file, live);
  const body: Pruned = JSON.parse(await readAdmin(options, `${PRUNE_ROUTE}?${query}`, "POST", [...live].join("\n")));
  console.log(
    `${dryRun ? "Would delete" : "Deleted"} ${body.pruned} of ${body.examined} embeddings.${keep ? ` ${body.listed} are in the list.` : ""}`,
  );
});

export const embeddings: Command = new Command("embeddings")
  .description("look after the cache of embeddings")
  .addCommand(prune);
