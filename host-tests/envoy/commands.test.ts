import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { locateEnvoy } from "../../dist/runtime/envoy.js";
import { acceptsConnections, freePort } from "../../dist/runtime/ports.js";
import { certificate } from "../support/certificate.ts";
import { caching, caller, PATIENT } from "../support/client.ts";
import { startProvider } from "../support/provider.ts";
import { configFile, finished, idem, scratch, stopAll, until } from "../support/servers.ts";

const EXACT = { mode: "exact", ...PATIENT };
const QUESTION = "What is a leap year?";
afterEach(stopAll);

async function up({ config = EXACT, args = [], env = {}, dataDir = scratch() } = {}) {
  const [port, adminPort] = [await freePort(), await freePort()];
  const server = idem(
    [
      "up",
      "--port",
      port,
      "--admin-port",
      adminPort,
      "--data-dir",
      dataDir,
      "--workers",
      1,
      "--config",
      configFile(config),
      ...args,
    ],
    env,
  );
  await until(
    () => server.stderr.includes("curl") || server.child.exitCode !== null,
    () => `idem up: ${server.stderr}`,
  );
  const children = () =>
    spawnSync("pgrep", ["-lP", String(server.child.pid)], { encoding: "utf8" })
      .stdout.trim()
      .split("\n")
      .map((line) => line.split(" "));
  return Object.assign(server, {
    url: `http://127.0.0.1:${port}`,
    admin: `http://127.0.0.1:${adminPort}`,
    port,
    dataDir,
    children,
  });
}

describe("idem up", () => {
  test("prints two curl lines that end in a semantic hit, logs JSON, and stops its children", async () => {
    const server = await up({ config: PATIENT });
    expect((await fetch(`${server.admin}/ready`)).status).toBe(200);
    const [first, second] = server.stderr
      .match(/^curl .*/gm)
      .map((line) => execFileSync("sh", ["-c", `${line} -s`], { encoding: "utf8" }));
    expect(first).toMatch(/x-cache-status: Miss.*stand-in/s);
    expect(second).toMatch(/x-cache-match: semantic.*reply number 1 /s);
    const children = server.children();
    expect(children).toHaveLength(3);
    expect(await server.stop("SIGINT")).toBe(0);
    expect(
      server.stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).ai.proxy.cache.cache_status),
    ).toEqual(["Miss", "Hit"]);
    for (const [pid] of children) expect(() => process.kill(Number(pid), 0)).toThrow("ESRCH");
  });

  test("restarts what dies, keeps entries across runs but not across upstreams, and leaves no purged text on disk", async () => {
    const [provider, other] = [await startProvider(), await startProvider()];
    const first = await up({ args: ["--upstream", provider.url] });
    const ask = caller(first);
    const { content } = await ask(QUESTION);
    for (const [pid] of first.children().filter(([, name]) => !name.startsWith("envoy")))
      process.kill(Number(pid), "SIGKILL");
    expect((await caller(first)(QUESTION)).code).toBe(200);
    await caching(first);
    const { dataDir } = first;
    expect((await up({ dataDir })).stderr).toMatch(/^idem: .* is in use .* --data-dir\.\n$/);
    await first.stop("SIGTERM");

    const moved = await up({ dataDir, args: ["--upstream", other.url] });
    expect((await ask(QUESTION, { via: moved })).status).toBe("Miss");
    await moved.stop("SIGTERM");
    const again = await up({ dataDir, args: ["--upstream", provider.url] });
    expect(await ask(QUESTION, { via: again })).toMatchObject({ status: "Hit", content });

    const isOnDisk = () =>
      readdirSync(join(dataDir, "appendonlydir")).some((name) =>
        readFileSync(join(dataDir, "appendonlydir", name)).includes("Reply number"),
      );
    expect(isOnDisk()).toBe(true);
    await fetch(`${again.admin}/ai-semantic-cache`, { method: "DELETE" });
    await until(() => !isOnDisk(), "the append-only file to be rewritten");
    for (const each of [provider, other]) each.close();
  });

  test("reaches an https upstream by its name, and checks its certificate", async () => {
    const tls = certificate();
    const provider = await startProvider({ tls });
    const args = ["--upstream", `${provider.url}/openai/v1`];
    const [trusting, wary] = [await up({ args, env: { NODE_EXTRA_CA_CERTS: tls.certFile } }), await up({ args })];
    expect(trusting.stderr).toContain(`${trusting.url}/openai/v1/chat/completions`);
    await caller(trusting)(QUESTION, { path: "/openai/v1/chat/completions?a=%2F" });
    expect(provider.calls).toMatchObject([
      {
        url: "/openai/v1/chat/completions?a=%2F",
        servername: "localhost",
        headers: { host: new URL(provider.url).host },
      },
    ]);
    expect((await caller(wary)(QUESTION)).code).toBe(503);
    provider.close();
  });

  test("says so if the upstream cannot be reached, and keeps running", async () => {
    const server = await up({ args: ["--upstream", `http://127.0.0.1:${await freePort()}`] });
    await expect.poll(() => server.stderr).toMatch(/Cannot reach the upstream .* check --upstream\./);
    expect(JSON.parse((await caller(server)(QUESTION)).text).error.message).toContain("cannot reach the upstream");
    expect((await up({ args: ["--port", server.port] })).stderr).toBe(
      `idem: Port ${server.port} is in use. Choose another with --port.\n`,
    );
  });

  test.each([
    [{ config: { cache_tll: 5 } }, /idem\.json: unknown key "cache_tll"/],
    [{ config: "cache_ttl: [" }, /idem\.json: .* at line 1/],
    [{ config: { vectordb: { redis: { port: "x" } } } }, /"vectordb\.redis\.port" is "x"/],
    [{ args: ["--upstream", "localhost:8080"] }, /not an http or https URL/],
    [{ env: { ENVOY_BIN: "/nowhere/envoy" } }, /ENVOY_BIN .* cannot load the filter/],
    [{ env: { IDEM_CACHE_DIR: scratch(), PATH: "" } }, /needs python3 with pip/],
    [
      { config: { models_dir: "models" }, env: { IDEM_CACHE_DIR: scratch() } },
      /model\.safetensors is missing\. Download/,
    ],
  ])("with %j ends with one line that says what to do", async (options, message) => {
    const server = await up(options);
    expect(await server.exit).toBe(1);
    expect(server.stderr.trim().split("\n").at(-1)).toMatch(message);
    expect(server.stderr).not.toMatch(/\n\s+at /);
    expect(await acceptsConnections("127.0.0.1", server.port)).toBe(false);
  });
});

test("the bootstrap that Compose writes is valid for Envoy", async () => {
  const { services } = parse(readFileSync(join(import.meta.dirname, "../../docker-compose.yml"), "utf8"));
  for (const upstream of ["", "https://api.openai.com"]) {
    const folder = scratch();
    const args = services.bootstrap.command.map((arg) =>
      arg === "/gateway" ? folder : arg.replace(/\$\{UPSTREAM:-\}/, upstream).replace("/etc/idem/", "envoy/"),
    );
    expect((await finished(idem(args))).code).toBe(0);
    const file = join(folder, "envoy.json");
    expect(
      execFileSync(await locateEnvoy(file, console.error), ["--mode", "validate", "-l", "error", "-c", file], {
        encoding: "utf8",
      }),
    ).toContain("OK");
  }
});

test("idem explain prints the similarity, the vetoes, the score and the verdict", async () => {
  const explain = async (...args) => (await finished(idem(["explain", ...args]))).stdout;
  expect(await explain("Can I bring 2 bags?", "Can I bring 3 bags?")).toMatch(
    /^similarity +0\.\d{4} .*\nvetoes +number\nscore +not run .*\nverdict +miss/,
  );
  expect(JSON.parse(await explain("--json", "Can I bring 2 bags?", "Can I bring two bags?"))).toMatchObject({
    verdict: "hit",
    vetoes: [],
    score: expect.any(Number),
  });
});

test("on a seeded sample of domains that training never saw, idem eval finds most paraphrases and few wrong hits", async () => {
  const training = join(import.meta.dirname, "../../training");
  const { report } = JSON.parse(readFileSync(join(training, "splits.json"), "utf8")).groups;
  const groups = report.flatMap((domain) =>
    readFileSync(join(training, "groups", `${domain}.jsonl`), "utf8")
      .trim()
      .split("\n")
      .filter((_, i) => i % 15 === 7),
  );
  const { stdout } = await finished(idem(["eval", "--json", configFile(groups.join("\n"), "groups.jsonl")]));
  const { lines } = JSON.parse(stdout);
  const share = (measure, matcher) => {
    const { count, of } = lines.find((line) => line.measure === measure).rates[matcher];
    return count / of;
  };
  expect(share("paraphrases served", "Idem")).toBeGreaterThan(0.5);
  expect(share("near misses served", "Idem")).toBeLessThan(0.03);
  expect(share("near misses served", "cosine >= 0.9")).toBeGreaterThan(0.05);
}, 240_000);
