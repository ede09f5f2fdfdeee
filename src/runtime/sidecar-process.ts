import { type SidecarOptions, startSidecar } from "../sidecar/sidecar.ts";
import { messageOf } from "../sidecar/user-error.ts";
import { onStopSignal } from "./signals.ts";

// The sidecar as a child of `idem up`, so that traffic goes on if it dies. Its options hold
// passwords, so they come through the environment and not the command line.

const options: SidecarOptions = JSON.parse(process.env.IDEM_SIDECAR_OPTIONS ?? "");
const sidecar = await startSidecar(options).catch((error: unknown) => {
  console.error(`idem: ${messageOf(error)}`);
  process.exit(1);
});
onStopSignal(() => sidecar.close());
