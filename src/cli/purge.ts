import { Command, Option } from "commander";
import { CACHE_ROUTE } from "../sidecar/admin/entries.ts";
import { KEY_PATTERN } from "../sidecar/keys.ts";
import { UserError } from "../sidecar/user-error.ts";
import {
  type AdminOptions,
  callAdmin,
  conditionsOf,
  onlyOnce,
  type SelectorOptions,
  withAdminOptions,
  withSelectorOptions,
} from "./admin-client.ts";

interface Options extends AdminOptions, SelectorOptions {
  all?: boolean;
  key?: string;
}

const NARROWING = ["tag", "namespace", "model", "vary"];

export const purge: Command = new Command("purge")
  .description("stop serving entries at once, and delete them; an entry must match every option given")
  .addOption(new Option("--all", "everything, cached embeddings too").conflicts(["key", ...NARROWING]))
  .addOption(new Option("--key <key>", "one entry, by its X-Cache-Key").argParser(onlyOnce).conflicts(NARROWING));

withAdminOptions(withSelectorOptions(purge)).action(async (options: Options) => {
  const { all, key } = options;
  const conditions = conditionsOf(options);
  if (!all && key === undefined && conditions.length === 0)
    throw new UserError("Say what to purge: --key, --tag, --namespace, --model, --vary or --all.");
  if (key !== undefined && !KEY_PATTERN.test(key))
    throw new UserError("--key takes the 64 characters of an X-Cache-Key header.");
  const target = key !== undefined ? `/${key}` : all ? "" : `?${new URLSearchParams(conditions)}`;
  const { status, message } = await callAdmin(options, "DELETE", CACHE_ROUTE + target, { timeoutMs: 15_000 });
  if (status === 404 && key !== undefined) throw new UserError("No entry has that key. It may have expired.");
  if (status !== 204) throw new UserError(`The purge was not confirmed: ${message}`);
  console.log("Purged.");
});
