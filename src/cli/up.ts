import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { loadConfig } from "../runtime/config.ts";
import { acceptsConnections } from "../runtime/ports.ts";
import { DEFAULT_MEMORY_LIMIT } from "../runtime/redis.ts";
import { onStopSignal } from "../runtime/signals.ts";
import { Stack } from "../runtime/stack.ts";
import { parseUpstream, type Upstream } from "../runtime/upstream.ts";
import { UserError } from "../sidecar/user-error.ts";
import { adminPortOption, configOption, gatewayPortOption, say, upstreamOption, wholeNumber } from "./options.ts";

interface Options {
  upstream?: string;
  port: number;
  adminPort: number;
  config?: string;
  dataDir?: string;
  redisMemory: string;
  workers?: number;
}

const QUESTIONS = ["How long does standard shipping take?", "What is the delivery time for standard shipping?"];

export const up: Command = new Command("up")
  .description("run Envoy with the filter, the sidecar and a private Redis")
  .addOption(upstreamOption())
  .addOption(gatewayPortOption())
  .addOption(adminPortOption())
  .addOption(configOption())
  .option(
    "--data-dir <dir>",
    "where the private Redis keeps its entries (default: one folder for each port, in your data folder)",
  )
  .option(
    "--redis-memory <size>",
    "past this, the private Redis evicts the least recently used entries",
    memorySize,
    DEFAULT_MEMORY_LIMIT,
  )
  .option("--workers <n>", "Envoy's worker threads (default: one for each core)", wholeNumber(1, 1024))
  .action(async (options: Options) => {
    if (options.port === options.adminPort)
      throw new UserError(`Port ${options.port} cannot serve twice. Choose another with --admin-port.`);
    const config = loadConfig(options.config);
    const upstream = options.upstream === undefined ? undefined : parseUpstream(options.upstream);
    // One folder for each port, because no two running gateways share a port.
    const dataDir = resolve(
      options.dataDir ??
        join(process.env.XDG_DATA_HOME || join(homedir(), ".local", "share"), "idem", String(options.port)),
    );
    const stack = new Stack({ ...options, config, upstream, dataDir }, say);
    onStopSignal(() => stack.stop());
    const isReachable = upstream ? acceptsConnections(upstream.host, upstream.port) : true;
    await stack.start().catch(async (error: unknown) => {
      await stack.stop();
      throw error;
    });
    say(welcome(options, upstream, stack.envoyAdminPort, config.needsModels));
    if (!(await isReachable))
      say(
        `Cannot reach the upstream ${upstream?.url.origin}, so misses will get a 503. Start it, or check --upstream.`,
      );
  });

function memorySize(text: string): string {
  if (!/^[1-9]\d*[mg]b$/i.test(text)) throw new InvalidArgumentError("Give a size such as 512mb or 4gb.");
  return text;
}

function welcome(
  { port, adminPort }: Options,
  upstream: Upstream | undefined,
  envoyAdminPort: number,
  isSemantic: boolean,
): string {
  // Paths go to the upstream unchanged, so a base path in its URL is the client's to send.
  const base =
    upstream?.url.pathname
      .replace(/(?:\/chat\/completions)?\/?$/, "")
      .replace(/[^\w/.~%-]/g, (unsafe) => `%${unsafe.charCodeAt(0).toString(16)}`) || "/v1";
  const key = upstream ? ' -H "Authorization: Bearer $OPENAI_API_KEY"' : "";
  const curls = QUESTIONS.map((question) => {
    const body = JSON.stringify({
      model: "gpt-4o-mini",
      messages: [{ role: "user", content: isSemantic ? question : QUESTIONS[0] }],
    });
    return `curl -i http://127.0.0.1:${port}${base}/chat/completions${key} -H 'Content-Type: application/json' -d '${body}'`;
  });
  return [
    `Idem is ready on http://127.0.0.1:${port}, in front of ${upstream?.url.origin ?? "a stand-in upstream"}.`,
    `Dashboard: http://127.0.0.1:${adminPort}   Counters: http://127.0.0.1:${envoyAdminPort}/stats?filter=wasmcustom`,
    `Ask, then ask again${isSemantic ? " in other words" : ""}, and watch X-Cache-Status${upstream ? " (name a model that your upstream has)" : ""}:`,
    "",
    ...curls,
    "",
  ].join("\n");
}
