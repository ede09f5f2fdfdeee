import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { prepareModels } from "../../dist/sidecar/models/prepare.js";
import { ready, startEnvoy, startRedis, startSidecar, stopAll } from "./servers.ts";

/** Fetches what is missing, then starts one sidecar with the real models for the tests that do it no harm. */
export default async function setup(project) {
  const folder = mkdtempSync(join(tmpdir(), "idem-test-"));
  process.env.IDEM_TEST_DIR = folder;
  await prepareModels(undefined, console.error);
  const redis = await startRedis();
  const sidecar = await startSidecar(redis, { mode: "semantic" });
  await ready(sidecar);
  await (await startEnvoy(sidecar, { url: "http://127.0.0.1:1" })).stop();
  project.provide("sidecar", { port: sidecar.port, admin: sidecar.admin, adminPort: sidecar.adminPort });
  project.provide("redis", { port: redis.port });
  return async () => {
    await stopAll();
    rmSync(folder, { recursive: true, force: true });
  };
}
