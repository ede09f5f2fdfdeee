import { InvalidArgumentError, Option } from "commander";

/** Messages go to standard error, which leaves standard output to the access log and to results. */
export function say(line: string): void {
  console.error(line);
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (!/^\d+$/.test(text) || Number(text) < least || Number(text) > most)
      throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
    return Number(text);
  };
}

const SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

export function seconds(text: string): number {
  const [, count, unit = ""] = /^([1-9]\d*) ?([smhdw])$/.exec(text.trim()) ?? [];
  if (!count) throw new InvalidArgumentError("Give a number and a unit (s, m, h, d or w), such as 7d.");
  return Number(count) * (SECONDS[unit] as number);
}

export function portOption(flag: string, description: string, port: number): Option {
  return new Option(`${flag} <port>`, description).default(port).argParser(wholeNumber(1, 65535));
}

export const configOption = (): Option => new Option("--config <file>", "settings, as JSON or YAML");
export const upstreamOption = (): Option =>
  new Option("--upstream <url>", "the LLM service (default: a built-in stand-in)");
export const gatewayPortOption = (): Option => portOption("--port", "the gateway's port", 10000);
export const adminPortOption = (): Option =>
  portOption("--admin-port", "the port of the dashboard, purges and /ready", 10001);

/** Where `idem sidecar` takes callouts, and `idem bootstrap` sends them. */
export const SIDECAR_PORT = 10002;
export const STAND_IN_PORT = 10003;

export const embeddingsPortOption = (): Option =>
  portOption("--embeddings-port", "the sidecar's port for embeddings requests", 10004);
