import { Command, InvalidArgumentError, Option } from "commander";
import { CACHE_ROUTE } from "../sidecar/admin/server.ts";
import { KEY_PATTERN } from "../sidecar/keys.ts";
import { messageOf, UserError } from "../sidecar/user-error.ts";
import { adminPortOption } from "./options.ts";

interface Options {
  all?: boolean;
  key?: string;
  tag?: string;
  namespace?: string;
  model?: string;
  vary?: [string, string][];
  adminPort: number;
  adminUrl?: string;
}

const NARROWING = ["tag", "namespace", "model", "vary"];

export const purge: Command = new Command("purge")
  .description("stop serving entries at once, and delete them; an entry must match every option given")
  .addOption(new Option("--all", "everything").conflicts(["key", ...NARROWING]))
  .addOption(new Option("--key <key>", "one entry, by its X-Cache-Key").argParser(once).conflicts(NARROWING))
  .option("--tag <tag>", "entries with this X-Cache-Tags tag", once)
  .option("--namespace <name>", "entries with this namespace or X-Cache-Namespace", once)
  .option("--model <name>", "entries whose request named this model", once)
  .option("--vary <name=value>", "entries of this vary_by value, such as tenant=acme", addVaried)
  .addOption(adminPortOption())
  .addOption(
    new Option("--admin-url <url>", "the admin port of a sidecar elsewhere; set IDEM_TOKEN too").conflicts("adminPort"),
  )
  .action(async ({ all, key, tag, namespace, model, vary = [], ...admin }: Options) => {
    const adminUrl = admin.adminUrl ?? `http://127.0.0.1:${admin.adminPort}`;
    const conditions = [
      ...Object.entries({ tag, namespace, model }).filter((entry): entry is [string, string] => entry[1] !== undefined),
      ...vary,
    ];
    if (!all && key === undefined && conditions.length === 0)
      throw new UserError("Say what to purge: --key, --tag, --namespace, --model, --vary or --all.");
    if (key !== undefined && !KEY_PATTERN.test(key))
      throw new UserError("--key takes the 64 characters of an X-Cache-Key header.");
    const target = key !== undefined ? `/${key}` : all ? "" : `?${new URLSearchParams(conditions)}`;
    const token = process.env.IDEM_TOKEN;
    const request = {
      method: "DELETE",
      headers: token ? { authorization: `Bearer ${token}` } : undefined,
      signal: AbortSignal.timeout(15_000),
    };
    const response = await fetch(adminUrl.replace(/\/$/, "") + CACHE_ROUTE + target, request).catch(
      (error: unknown) => {
        throw new UserError(
          `Cannot reach Idem at ${adminUrl} (${messageOf(error)}). Start it, or give --admin-port or --admin-url.`,
        );
      },
    );
    if (response.status === 404 && key !== undefined)
      throw new UserError("No entry has that key. It may have expired.");
    if (response.status !== 204) {
      const { message } = (await response.json().catch(() => ({}))) as { message?: string };
      throw new UserError(`The purge was not confirmed: ${message ?? `${adminUrl} answered ${response.status}.`}`);
    }
    console.log("Purged.");
  });

/** A repeated option would silently replace the first, and leave its entries in place. */
function once(value: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError("Purge one value at a time.");
  return value;
}

function addVaried(text: string, earlier: [string, string][] = []): [string, string][] {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined)
    throw new InvalidArgumentError("Give a name and a value, such as tenant=acme.");
  return [...earlier, [`vary.${name}`, value]];
}
