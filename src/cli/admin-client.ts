import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { buffer } from "node:stream/consumers";
import { type Command, InvalidArgumentError, Option } from "commander";
import { parseJson } from "../sidecar/formats/fields.ts";
import { messageOf, UserError } from "../sidecar/user-error.ts";
import { adminPortOption } from "./options.ts";

export interface AdminOptions {
  adminPort: number;
  adminUrl?: string;
}

export interface SelectorOptions {
  tag?: string;
  namespace?: string;
  model?: string;
  vary?: [string, string][];
}

export interface AdminReply {
  readonly status: number;
  readonly text: string;
  /** What went wrong, if anything did. */
  readonly message: string;
}

export function withAdminOptions(command: Command): Command {
  return command
    .addOption(adminPortOption())
    .addOption(
      new Option("--admin-url <url>", "the admin port of a sidecar elsewhere; set IDEM_TOKEN too").conflicts(
        "adminPort",
      ),
    );
}

export function withSelectorOptions(command: Command): Command {
  return command
    .option("--tag <tag>", "entries with this X-Cache-Tags tag", onlyOnce)
    .option("--namespace <name>", "entries with this namespace or X-Cache-Namespace", onlyOnce)
    .option("--model <name>", "entries whose request named this model", onlyOnce)
    .option("--vary <name=value>", "entries of this vary_by value, such as tenant=acme", addVaried);
}

export function conditionsOf({ tag, namespace, model, vary = [] }: SelectorOptions): [string, string][] {
  return [
    ...Object.entries({ tag, namespace, model }).filter((entry): entry is [string, string] => entry[1] !== undefined),
    ...vary,
  ];
}

/** Not `fetch`, which gives up on a reply after five minutes: a prune may take longer. */
export async function callAdmin(
  options: AdminOptions,
  method: string,
  target: string,
  { body, timeoutMs }: { body?: string; timeoutMs?: number },
): Promise<AdminReply> {
  const base = (options.adminUrl ?? `http://127.0.0.1:${options.adminPort}`).replace(/\/$/, "");
  const token = process.env.IDEM_TOKEN;
  const settings = {
    method,
    headers: token ? { authorization: `Bearer ${token}` } : {},
    signal: timeoutMs ? AbortSignal.timeout(timeoutMs) : undefined,
  };
  try {
    const request = (base.startsWith("https:") ? httpsRequest : httpRequest)(base + target, settings);
    const response: IncomingMessage = (await once(request.end(body), "response"))[0];
    const [status, text] = [response.statusCode ?? 0, (await buffer(response)).toString()];
    const { message = `${base} answered ${status}.` } = ((status >= 400 && parseJson(text)) || {}) as {
      message?: string;
    };
    return { status, text, message };
  } catch (error) {
    throw new UserError(
      `Cannot reach Idem at ${base} (${messageOf(error)}). Start it, or give --admin-port or --admin-url.`,
    );
  }
}

/** The text of a reply that must be a 200. */
export async function readAdmin(options: AdminOptions, target: string, method = "GET", body?: string): Promise<string> {
  const { status, text, message } = await callAdmin(options, method, target, { body });
  if (status !== 200) throw new UserError(message);
  return text;
}

export async function askAdmin<Body>(
  options: AdminOptions,
  method: string,
  target: string,
  body?: object,
): Promise<Body> {
  return JSON.parse(await readAdmin(options, target, method, body && JSON.stringify(body)));
}

/** A repeated option would silently replace the first, and leave its entries in place. */
export function onlyOnce(value: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError("Give one value at a time.");
  return value;
}

function addVaried(text: string, earlier: [string, string][] = []): [string, string][] {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined)
    throw new InvalidArgumentError("Give a name and a value, such as tenant=acme.");
  return [...earlier, [`vary.${name}`, value]];
}
