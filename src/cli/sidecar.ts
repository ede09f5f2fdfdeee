import { Command } from "commander";
import { loadConfig } from "../runtime/config.ts";
import { onStopSignal } from "../runtime/signals.ts";
import { forSidecar, parseUpstream } from "../runtime/upstream.ts";
import { checkAddress } from "../sidecar/access.ts";
import { prepareModels } from "../sidecar/models/prepare.ts";
import { RedisSettings } from "../sidecar/stores/redis/settings.ts";
import { adminPortOption, configOption, embeddingsPortOption, portOption, SIDECAR_PORT, say } from "./options.ts";

interface Options {
  host: string;
  port: number;
  adminPort: number;
  embeddingsPort: number;
  upstream?: string;
  config?: string;
}

export const sidecar: Command = new Command("sidecar")
  .description("run the sidecar alone, for an Envoy and a Redis that you run")
  .option("--host <address>", "the address of its ports; any but loopback needs IDEM_TOKEN", "127.0.0.1")
  .addOption(portOption("--port", "the port for the filter's callouts", SIDECAR_PORT))
  .addOption(adminPortOption())
  .option("--upstream <url>", "where embeddings that are not cached come from; without it, none are cached")
  .addOption(embeddingsPortOption())
  .addOption(configOption())
  .action(async ({ host, port, adminPort, embeddingsPort, upstream, config: file }: Options) => {
    const config = loadConfig(file);
    const callouts = { host, port, token: process.env.IDEM_TOKEN || undefined };
    checkAddress(callouts);
    const embeddings = upstream
      ? { address: { ...callouts, port: embeddingsPort }, upstream: forSidecar(parseUpstream(upstream)) }
      : undefined;
    const modelsFolder = config.needsModels ? await prepareModels(config.modelsDir, say) : undefined;
    const { startSidecar } = await import("../sidecar/sidecar.ts");
    const running = await startSidecar({
      callouts,
      admin: { ...callouts, port: adminPort },
      settings: config.settings,
      redis: config.redis ?? RedisSettings.parse({}),
      embeddingsRedis: config.embeddingsRedis,
      embeddings,
      modelsFolder,
    });
    onStopSignal(() => running.close());
    say(`The sidecar takes callouts on ${host}:${port}. Admin: http://${host}:${adminPort}`);
  });
