import { once } from "node:events";
import { createServer } from "node:net";

// Ways to break the sidecar or Redis. Each returns how to mend it.

async function killed(server) {
  await server.stop();
  return () => server.start().listening();
}

async function frozen(server) {
  server.signal("SIGSTOP");
  return async () => server.signal("SIGCONT");
}

/** Something else takes the server's port. */
function replaced(onData) {
  return async (server) => {
    await server.stop();
    const sockets = new Set();
    const impostor = createServer((socket) =>
      sockets.add(socket.on("error", () => {}).on("data", () => onData(socket))),
    );
    await once(impostor.listen(server.port, "127.0.0.1"), "listening");
    return async () => {
      impostor.close();
      for (const socket of sockets) socket.destroy();
      await server.start().listening();
    };
  };
}

export const FAULTS = [
  ["sidecar", "is killed", killed],
  ["sidecar", "is frozen", frozen],
  ["sidecar", "resets connections", replaced((socket) => socket.resetAndDestroy())],
  [
    "sidecar",
    "answers garbage with a 200",
    replaced((socket) => socket.write('HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\n{"hit":1\n')),
  ],
  ["redis", "is killed", killed],
  ["redis", "is frozen", frozen],
  ["redis", "answers bytes that are no reply", replaced((socket) => socket.write("\u0000garbage\r\n"))],
  ["redis", "answers everything with OK", replaced((socket) => socket.write("+OK\r\n".repeat(8)))],
];
