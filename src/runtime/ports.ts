import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { listen } from "../sidecar/access.ts";

const CONNECT_TIMEOUT_MS = 3000;

/** Throws a line that names `flag` if `port` cannot be opened. Port 0 gives any free one. */
export async function claimable(port: number, flag: string): Promise<number> {
  const server = createServer();
  await listen(server, { host: "127.0.0.1", port }, flag);
  const opened = (server.address() as AddressInfo).port;
  await once(server.close(), "close");
  return opened;
}

export function freePort(): Promise<number> {
  return claimable(0, "another try");
}

export async function acceptsConnections(host: string, port: number): Promise<boolean> {
  const socket = connect({ host, port });
  return once(socket, "connect", { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) })
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
