import { Command } from "commander";
import { writeBootstrap } from "../runtime/bootstrap.ts";
import { loadConfig } from "../runtime/config.ts";
import { standInAt } from "../runtime/stand-in.ts";
import { parseUpstream } from "../runtime/upstream.ts";
import {
  configOption,
  embeddingsPortOption,
  gatewayPortOption,
  portOption,
  SIDECAR_PORT,
  STAND_IN_PORT,
  say,
  upstreamOption,
} from "./options.ts";

interface Options {
  upstream?: string;
  host: string;
  port: number;
  sidecarPort: number;
  embeddingsPort: number;
  envoyAdminPort: number;
  config?: string;
}

export const bootstrap: Command = new Command("bootstrap")
  .description("write the Envoy bootstrap that `idem up` runs, and the filter, to a folder")
  .argument("<folder>", "where Envoy will find them")
  .addOption(upstreamOption())
  .option("--host <address>", "the gateway's address", "127.0.0.1")
  .addOption(gatewayPortOption())
  .addOption(portOption("--sidecar-port", "where `idem sidecar` listens, on loopback", SIDECAR_PORT))
  .addOption(embeddingsPortOption())
  .addOption(portOption("--envoy-admin-port", "Envoy's own admin port, on loopback", 9901))
  .addOption(configOption())
  .action(async (folder: string, options: Options) => {
    const { filter } = loadConfig(options.config);
    const upstream = options.upstream ? parseUpstream(options.upstream) : standInAt(STAND_IN_PORT);
    say(`Run: envoy -c ${await writeBootstrap({ ...options, upstream, filter }, folder)}`);
  });
