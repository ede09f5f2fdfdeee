import { Command } from "commander";
import { onStopSignal } from "../runtime/signals.ts";
import { createStandIn } from "../runtime/stand-in.ts";
import { listen } from "../sidecar/access.ts";
import { STAND_IN_PORT } from "./options.ts";

export const standIn: Command = new Command("stand-in")
  .description("run the stand-in that `idem bootstrap` points at when it has no upstream")
  .action(async () => {
    await listen(createStandIn(), { host: "127.0.0.1", port: STAND_IN_PORT }, "`idem bootstrap --upstream`");
    onStopSignal(async () => {});
  });
