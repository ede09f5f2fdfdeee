import { Command } from "commander";
import { loadConfig } from "../runtime/config.ts";
import { onStopSignal } from "../runtime/signals.ts";
import { checkAddress } from "../sidecar/access.ts";
import { prepareModels } from "../sidecar/models/prepare.ts";
import { RedisSettings } from "../sidecar/stores/redis/settings.ts";
import { adminPortOption, configOption, portOption, SIDECAR_PORT, say } from "./options.ts";

interface Options {
  host: string;
  port: number;
  adminPort: number;
  config?: string;
}

export const sidecar: Command = new Command("sidecar")
  .description("run the sidecar alone, for an Envoy and a Redis that you run")
  .option("--host <address>", "the address of both ports; any but loopback needs IDEM_TOKEN", "127.0.0.1")
  .addOption(portOption("--port", "the port for the filter's callouts", SIDECAR_PORT))
  .addOption(adminPortOption())
  .addOption(configOption())
  .action(async ({ host, port, adminPort, config: file }: Options) => {
    const config = loadConfig(file);
    const callouts = { host, port, token: process.env.IDEM_TOKEN || undefined };
    checkAddress(callouts);
    const modelsFolder = config.needsModels ? await prepareModels(config.modelsDir, say) : undefined;
    const { startSidecar } = await import("../sidecar/sidecar.ts");
    const running = await startSidecar({
      callouts,
      admin: { ...callouts, port: adminPort },
      redis: config.redis ?? RedisSettings.parse({}),
      modelsFolder,
    });
    onStopSignal(() => running.close());
    say(`The sidecar takes callouts on ${host}:${port}. Admin: http://${host}:${adminPort}`);
  });
