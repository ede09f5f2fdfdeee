// Installs and builds whatever is missing or out of date. It runs before anything is installed,
// which is why it is plain JavaScript with no dependencies.

import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

if (Number.parseInt(process.versions.node, 10) < 20)
  fail(`Node ${process.versions.node} is too old. Install Node 20 or later.`);
process.chdir(fileURLToPath(new URL("..", import.meta.url)));

// No dependency needs its install script, and ONNX Runtime's would download CUDA libraries.
step("Installing packages", "node_modules/.idem-stamp", ["package-lock.json"], () =>
  run("npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"),
);
step("Building the filter", "build/.stamp", ["assembly", "asconfig.json", "package-lock.json"], () =>
  run("node_modules/.bin/asc"),
);
step("Building the sidecar", "dist/.stamp", ["src", "tsconfig.json", "package-lock.json"], () => {
  rmSync("dist", { recursive: true, force: true });
  run("node_modules/.bin/tsc");
  const browser = ["src/dashboard/main.tsx", "src/dashboard/style.css", "--outdir=dist/browser"];
  run("node_modules/.bin/esbuild", ...browser, "--bundle", "--minify", "--format=esm", "--log-level=error");
});

/** @type {(title: string, stamp: string, inputs: string[], work: () => void) => void} */
function step(title, stamp, inputs, work) {
  const hash = createHash("sha256");
  for (const file of inputs.flatMap(filesIn)) hash.update(file).update(readFileSync(file));
  const digest = hash.digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  console.error(`${title}.`);
  work();
  writeFileSync(stamp, digest);
}

/** @type {(path: string) => string[]} */
function filesIn(path) {
  if (!statSync(path).isDirectory()) return path.endsWith(".test.ts") ? [] : [path];
  return readdirSync(path).flatMap((name) => filesIn(join(path, name)));
}

/** @type {(command: string, ...args: string[]) => void} */
function run(command, ...args) {
  if (spawnSync(command, args, { stdio: ["ignore", 2, 2] }).status !== 0)
    fail(`"${[command, ...args].join(" ")}" failed. Mend what it says above, and run this again.`);
}

/** @type {(message: string) => never} */
function fail(message) {
  console.error(`idem: ${message}`);
  process.exit(1);
}
