import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { writeBootstrap } from "../../dist/runtime/bootstrap.js";
import { locateEnvoy } from "../../dist/runtime/envoy.js";
import { acceptsConnections, freePort } from "../../dist/runtime/ports.js";
import { locateRedis } from "../../dist/runtime/redis.js";
import { parseUpstream } from "../../dist/runtime/upstream.js";

// Real Redis, the real sidecar and real Envoy, each as a process that a test may kill or freeze.

export const CLI = join(import.meta.dirname, "../../dist/cli/main.js");
const running = new Set();

export function scratch() {
  return mkdtempSync(join(process.env.IDEM_TEST_DIR ?? tmpdir(), "t-"));
}

export function configFile(config, name = "idem.json") {
  const file = join(scratch(), name);
  writeFileSync(file, typeof config === "string" ? config : JSON.stringify(config));
  return file;
}

export async function until(condition, what, timeoutMs = 60_000) {
  for (const end = Date.now() + timeoutMs; Date.now() < end; await sleep(25)) {
    const result = await Promise.resolve()
      .then(condition)
      .catch(() => false);
    if (result) return result;
  }
  throw new Error(`Timed out waiting for ${typeof what === "function" ? what() : what}`);
}

export class Server {
  stdout = "";
  stderr = "";

  constructor(command, args, options = {}) {
    this.launch = () => spawn(command, args, { ...options, env: { ...process.env, ...options.env } });
    this.start();
  }

  start() {
    this.child = this.launch();
    this.child.stdout.on("data", (text) => {
      this.stdout = this.stdout.slice(-1e6) + text;
    });
    this.child.stderr.on("data", (text) => {
      this.stderr += text;
    });
    this.exit = once(this.child, "close").then(([code]) => code);
    running.add(this);
    return this;
  }

  async listening(port = this.port) {
    await until(
      () => acceptsConnections("127.0.0.1", port),
      () => `port ${port}: ${this.stderr}${this.stdout}`,
    );
    return Object.assign(this, { port });
  }

  signal(name) {
    this.child.kill(name);
  }

  stop(signal = "SIGKILL") {
    this.signal(signal);
    running.delete(this);
    return this.exit;
  }

  get residentBytes() {
    return Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${this.child.pid}/status`, "utf8"))[1]) * 1024;
  }
}

export function idem(args, env = {}) {
  return new Server(process.execPath, [CLI, ...args.map(String)], { env });
}

export async function finished(server) {
  return { code: await server.exit, stdout: server.stdout, stderr: server.stderr };
}

/** `idem up` must be asked, so that it stops its children. */
export function stopAll() {
  return Promise.all(
    [...running].map((server) =>
      server.stop(server.child.spawnargs.some((arg) => ["up", "demo"].includes(arg)) ? "SIGTERM" : "SIGKILL"),
    ),
  );
}

export async function startRedis(directives = "", mode = []) {
  const [port, dir] = [await freePort(), scratch()];
  writeFileSync(
    join(dir, "redis.conf"),
    `bind 127.0.0.1\nport ${port}\nsave ""\n${directives.replaceAll("$PORT", port)}\n`,
  );
  const server = await new Server(await locateRedis(console.error), ["./redis.conf", ...mode], { cwd: dir }).listening(
    port,
  );
  return Object.assign(server, { dir });
}

/** One command on a connection of its own. */
export async function command({ port, options }, ...args) {
  const client = new Redis({
    port,
    host: "127.0.0.1",
    retryStrategy: () => null,
    enableReadyCheck: false,
    ...options,
  }).on("error", () => {});
  return client.call(...args).finally(() => client.disconnect());
}

/** `redis` is a server or a `vectordb.redis` block. */
export async function startSidecar(
  redis,
  { mode = "exact", port = undefined, env = {}, args = [], settings = {} } = {},
) {
  const [calloutPort, adminPort, embeddingsPort] = [port ?? (await freePort()), await freePort(), await freePort()];
  const config = configFile({
    ...settings,
    mode,
    vectordb: { redis: redis instanceof Server ? { port: redis.port } : redis },
  });
  const server = await idem(
    [
      "sidecar",
      "--port",
      calloutPort,
      "--admin-port",
      adminPort,
      "--embeddings-port",
      embeddingsPort,
      "--config",
      config,
      ...args,
    ],
    env,
  ).listening(calloutPort);
  return Object.assign(server, { admin: `http://127.0.0.1:${adminPort}`, adminPort, embeddingsPort });
}

export function ready({ admin }) {
  return until(async () => (await fetch(`${admin}/ready`)).ok, "/ready");
}

let envoyBinary = "";

/** Envoy on the shipped bootstrap. `edit` may change it first. */
export async function startEnvoy(sidecar, provider, filter = {}, { edit = undefined, workers = 2, env = {} } = {}) {
  const [port, envoyAdminPort] = [await freePort(), await freePort()];
  const file = await writeBootstrap(
    {
      host: "127.0.0.1",
      port,
      envoyAdminPort,
      sidecarPort: sidecar.port,
      embeddingsPort: sidecar.embeddingsPort ?? (await freePort()),
      upstream: parseUpstream(provider.url),
      filter,
    },
    scratch(),
  );
  envoyBinary ||= await locateEnvoy(file, console.error);
  const bootstrap = JSON.parse(readFileSync(file, "utf8"));
  const [listener] = bootstrap.static_resources.listeners;
  // So that consecutive connections reach different workers.
  listener.connection_balance_config = { exact_balance: {} };
  const manager = listener.filter_chains[0].filters[0].typed_config;
  edit?.({ bootstrap, listener, manager, wasm: manager.http_filters[0].typed_config.config });
  writeFileSync(file, JSON.stringify(bootstrap));
  const args = [
    "-c",
    file,
    "--disable-hot-restart",
    "--concurrency",
    String(workers),
    "-l",
    "warn",
    "--file-flush-interval-msec",
    "50",
    "--drain-time-s",
    "2",
  ];
  const server = new Server(envoyBinary, args, { env });
  const admin = `http://127.0.0.1:${envoyAdminPort}`;
  await until(
    async () => (await fetch(`${admin}/ready`)).ok,
    () => `Envoy: ${server.stderr}`,
  );
  const stats = async () =>
    Object.fromEntries(
      (await (await fetch(`${admin}/stats?format=json&filter=wasm`)).json()).stats.map(({ name, value }) => [
        name.replace("wasmcustom.idem.", ""),
        value,
      ]),
    );
  return Object.assign(server, { port, url: `http://127.0.0.1:${port}`, admin, stats });
}
