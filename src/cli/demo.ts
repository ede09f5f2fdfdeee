import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { splitConfig } from "../runtime/config.ts";
import { DEMO_SETTINGS, sendDemoTraffic } from "../runtime/demo/traffic.ts";
import { acceptsConnections } from "../runtime/ports.ts";
import { onStopSignal } from "../runtime/signals.ts";
import { Stack } from "../runtime/stack.ts";
import { isStandIn } from "../runtime/stand-in.ts";
import type { Queue } from "../sidecar/admin/review.ts";
import { UserError } from "../sidecar/user-error.ts";
import { askAdmin } from "./admin-client.ts";
import { adminPortOption, gatewayPortOption, say, wholeNumber } from "./options.ts";

interface Options {
  port: number;
  adminPort: number;
  seconds: number;
}

export const demo: Command = new Command("demo")
  .description(
    "send help-desk traffic through the stand-in, to fill the dashboard; starts a gateway if none is running",
  )
  .addOption(gatewayPortOption())
  .addOption(adminPortOption())
  .option("--seconds <n>", "for how long", wholeNumber(1, 86_400), 180)
  .action(async (options: Options) => {
    const gateway = `http://127.0.0.1:${options.port}`;
    const isRunning = await acceptsConnections("127.0.0.1", options.port);
    if (!isRunning) await start(options);
    else if (!(await isStandIn(gateway)))
      throw new UserError(
        `Port ${options.port} does not lead to the stand-in, and the demo must not reach a real provider. Choose free ports with --port and --admin-port.`,
      );
    const dashboard = `http://127.0.0.1:${options.adminPort}`;
    say(`Sending help-desk traffic for ${options.seconds} s. Watch it at ${dashboard}`);
    const sent = await sendDemoTraffic(gateway, options.seconds, {
      list: async () => (await askAdmin<Queue>(options, "GET", "/api/review")).samples,
      mark: (id, verdict) => askAdmin(options, "PUT", `/api/verdicts/${id}`, { verdict, judge: "the demo" }),
    });
    say(
      `Sent ${sent} requests. ${isRunning ? `See ${dashboard}` : `The dashboard stays at ${dashboard} until you press Ctrl-C.`}`,
    );
  });

/** With example prices, and a store that is deleted at the end. */
async function start({ port, adminPort }: Options): Promise<void> {
  const dataDir = await mkdtemp(join(tmpdir(), "idem-demo-"));
  const stack = new Stack(
    { config: splitConfig(DEMO_SETTINGS, "."), port, adminPort, dataDir, redisMemory: "256mb", isQuiet: true },
    say,
  );
  const stop = (): Promise<void> => stack.stop().then(() => rm(dataDir, { recursive: true, force: true }));
  onStopSignal(stop);
  await stack.start().catch(async (error: unknown) => {
    await stop();
    throw error;
  });
}
