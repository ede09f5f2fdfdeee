import { randomBytes } from "node:crypto";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cacheFolder, fillOnce } from "../sidecar/folders.ts";
import { RedisSettings } from "../sidecar/stores/redis/settings.ts";
import { UserError } from "../sidecar/user-error.ts";
import { installWheel, lastWords, run, type Wheel } from "./pip.ts";
import { acceptsConnections, freePort } from "./ports.ts";
import { Program } from "./program.ts";

/** Installs conda-forge's packages on a machine that has no conda. */
const RATTLER: Wheel = {
  requirement: "py-rattler==0.30.2",
  sha256: [
    "6dfcae2273c57529c87c8a54c3a6cf3c4c0dcb152ce5ad1d912837acbaab40ba", // Linux x86-64
    "9a6310f18273e77d0710940b036b119d40587e9551baf9f60c96fad5491de030", // Linux arm64
    "a6b43ffd3d1f6b4b1c4c1413c63560b6cf19d2769c17dbbdeec2ba5cc61c01a8", // macOS
  ],
};
const INSTALL = `
import asyncio, os, sys
tools, prefix = sys.argv[1:]
sys.path.insert(0, tools)
import rattler
async def main():
    gateway = rattler.Gateway(cache_dir=os.path.join(tools, "repodata"))
    records = await rattler.solve(["conda-forge"], ["redis-server >=8.2,<9"], gateway, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, cache_dir=os.path.join(tools, "packages"), show_progress=False)
asyncio.run(main())
os._exit(0)  # Its threads can crash the interpreter's own shutdown.
`;
const INSTEAD = 'put redis-server 8 on PATH, or name a Redis 8 under "vectordb.redis"';

export const DEFAULT_MEMORY_LIMIT = "1gb";

/** The `redis-server` on PATH if it has vector sets, or else conda-forge's, fetched once. */
export async function locateRedis(say: (line: string) => void): Promise<string> {
  const onPath = await run("redis-server", ["--version"]).catch(() => undefined);
  if (Number(/^Redis server v=(\d+)/.exec(onPath?.stdout ?? "")?.[1]) >= 8) return "redis-server";
  const folder = await fillOnce(cacheFolder("redis-8"), async (scratch) => {
    say("Fetching Redis 8 from conda-forge (40 MB with its installer), once.");
    const tools = join(scratch, "tools");
    await mkdir(tools);
    await installWheel(RATTLER, tools, INSTEAD);
    await run("python3", ["-c", INSTALL, tools, join(scratch, "env")]).catch((error: unknown) => {
      throw new UserError(
        `Cannot fetch Redis from conda-forge (${lastWords(error)}). Check the network, or ${INSTEAD}.`,
      );
    });
    await rm(tools, { recursive: true });
  });
  return join(folder, "env", "bin", "redis-server");
}

export interface PrivateRedis {
  readonly program: Program;
  readonly settings: RedisSettings;
}

/** A Redis on loopback that only this run knows the password of. Its entries survive in `dataDir`. */
export async function startRedis(
  binary: string,
  dataDir: string,
  memoryLimit: string,
  say: (line: string) => void,
): Promise<PrivateRedis> {
  const pidFile = join(dataDir, "redis.pid");
  const file = join(dataDir, "redis.conf");
  await mkdir(dataDir, { recursive: true, mode: 0o700 });
  // Two servers would corrupt one append-only file. A pid alone may be stale, so its port must answer too.
  const [pid, lastConfig] = await Promise.all([pidFile, file].map((path) => readFile(path, "utf8").catch(() => "")));
  if (pid && (await acceptsConnections("127.0.0.1", Number(/^port (\d+)/m.exec(lastConfig ?? "")?.[1] ?? 0)))) {
    throw new UserError(
      `${dataDir} is in use by the Redis with process id ${pid.trim()}. Stop that one, or choose another --data-dir.`,
    );
  }
  const settings = RedisSettings.parse({ port: await freePort(), password: randomBytes(24).toString("hex") });
  const directives = {
    bind: settings.host,
    port: settings.port,
    requirepass: settings.password,
    pidfile: "redis.pid",
    appendonly: "yes",
    save: '""',
    maxmemory: memoryLimit,
    // Everything has a TTL but the verdicts and the purge log, which must never be evicted.
    "maxmemory-policy": "volatile-lru",
    loglevel: "warning",
  };
  await writeFile(
    file,
    Object.entries(directives)
      .map(([name, value]) => `${name} ${value}\n`)
      .join(""),
    { mode: 0o600 },
  );
  const program = new Program(
    { name: "Redis", command: binary, args: ["./redis.conf"], cwd: dataDir, output: "quiet" },
    say,
  );
  await program.until(() => acceptsConnections(settings.host, settings.port));
  return { program, settings };
}
