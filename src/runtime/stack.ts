import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { listen } from "../sidecar/access.ts";
import { prepareModels } from "../sidecar/models/prepare.ts";
import type { SidecarOptions } from "../sidecar/sidecar.ts";
import type { RedisSettings } from "../sidecar/stores/redis/settings.ts";
import { writeBootstrap } from "./bootstrap.ts";
import { type Config, embeddingsCap } from "./config.ts";
import { locateEnvoy } from "./envoy.ts";
import { acceptsConnections, claimable, freePort } from "./ports.ts";
import { type Launch, Program } from "./program.ts";
import { locateRedis, startRedis } from "./redis.ts";
import { createStandIn, standInAt } from "./stand-in.ts";
import { forSidecar, type Upstream } from "./upstream.ts";

const LOOPBACK = "127.0.0.1";
/** How long a start may take before it says what it is waiting for. */
const PATIENCE_MS = 5000;

export interface StackOptions {
  readonly config: Config;
  /** Without one, the stand-in answers. */
  readonly upstream?: Upstream;
  readonly port: number;
  readonly adminPort: number;
  readonly dataDir: string;
  readonly redisMemory: string;
  readonly workers?: number;
  /** Leaves out the access log. */
  readonly isQuiet?: boolean;
}

/** Envoy with the filter, the sidecar and, unless the configuration names a store, a private Redis. */
export class Stack {
  envoyAdminPort = 0;
  private readonly programs: Program[] = [];

  constructor(
    private readonly options: StackOptions,
    private readonly say: (line: string) => void,
  ) {}

  /** Resolves when the admin port says that it is ready. */
  async start(): Promise<void> {
    const { config, port, adminPort, workers } = this.options;
    await claimable(port, "--port");
    await claimable(adminPort, "--admin-port");
    const modelsFolder = config.needsModels ? await prepareModels(config.modelsDir, this.say) : undefined;
    const runDir = await mkdtemp(join(tmpdir(), "idem-"));
    process.on("exit", () => rmSync(runDir, { recursive: true, force: true }));

    const sidecarPort = await freePort();
    const embeddingsPort = await freePort();
    this.envoyAdminPort = await freePort();
    const upstream = this.options.upstream ?? (await startStandIn());
    const bootstrap = await writeBootstrap(
      {
        host: LOOPBACK,
        port,
        envoyAdminPort: this.envoyAdminPort,
        sidecarPort,
        embeddingsPort,
        upstream,
        filter: config.filter,
      },
      runDir,
    );
    const envoyBinary = await locateEnvoy(bootstrap, this.say);

    // Other users of this machine can reach loopback too, and a callout can write any answer.
    const token = process.env.IDEM_TOKEN || randomBytes(24).toString("hex");
    const sidecarOptions: SidecarOptions = {
      callouts: { host: LOOPBACK, port: sidecarPort, token },
      admin: { host: LOOPBACK, port: adminPort, token: process.env.IDEM_TOKEN || undefined },
      redis: config.redis ?? (await this.startPrivateRedis()),
      settings: config.settings,
      ownsRedis: !config.redis,
      embeddingsRedis: config.embeddingsRedis,
      embeddings:
        embeddingsCap(config.filter) === undefined
          ? undefined
          : { address: { host: LOOPBACK, port: embeddingsPort, token }, upstream: forSidecar(upstream) },
      modelsFolder,
      gatewayReadyUrl: `http://${LOOPBACK}:${this.envoyAdminPort}/ready`,
    };
    const script = fileURLToPath(new URL("./sidecar-process.js", import.meta.url));
    const sidecar = this.launch({
      name: "The sidecar",
      command: process.execPath,
      args: [script],
      env: { IDEM_SIDECAR_OPTIONS: JSON.stringify(sidecarOptions) },
    });
    await sidecar.until(() => acceptsConnections(LOOPBACK, sidecarPort));

    const args = [
      "-c",
      bootstrap,
      "--disable-hot-restart",
      "--log-level",
      "error",
      "--component-log-level",
      "wasm:warn",
      "--file-flush-interval-msec",
      "200",
    ];
    const envoy = this.launch({
      name: "Envoy",
      command: envoyBinary,
      args: workers ? [...args, "--concurrency", String(workers)] : args,
      env: { IDEM_TOKEN: token },
    });
    await envoy.until(() => acceptsConnections(LOOPBACK, port));
    await sidecar.until(this.readiness());
  }

  /** Envoy goes first and Redis last, so that neither misses the next. */
  async stop(): Promise<void> {
    for (const program of this.programs.toReversed()) await program.stop();
  }

  private launch(launch: Omit<Launch, "output">): Program {
    const program = new Program({ ...launch, output: this.options.isQuiet ? "quiet" : "shown" }, this.say);
    this.programs.push(program);
    return program;
  }

  private async startPrivateRedis(): Promise<RedisSettings> {
    const { program, settings } = await startRedis(
      await locateRedis(this.say),
      this.options.dataDir,
      this.options.redisMemory,
      this.say,
    );
    this.programs.push(program);
    return settings;
  }

  private readiness(): () => Promise<boolean> {
    let speakAt = performance.now() + PATIENCE_MS;
    return async () => {
      const response = await fetch(`http://${LOOPBACK}:${this.options.adminPort}/ready`).catch(() => undefined);
      const { message } = ((await response?.json()) ?? {}) as { message?: string };
      if (!response?.ok && performance.now() > speakAt) {
        speakAt = Infinity;
        this.say(`Traffic passes uncached until Idem is ready: ${message ?? "the sidecar does not answer"}`);
      }
      return response?.ok === true;
    };
  }
}

async function startStandIn(): Promise<Upstream> {
  const port = await freePort();
  await listen(createStandIn(), { host: LOOPBACK, port }, "another try");
  return standInAt(port);
}
