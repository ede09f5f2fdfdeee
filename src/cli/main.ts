#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command } from "commander";
import { shipped } from "../sidecar/folders.ts";
import { UserError } from "../sidecar/user-error.ts";
import { bootstrap } from "./bootstrap.ts";
import { calibrate } from "./calibrate.ts";
import { demo } from "./demo.ts";
import { embeddings } from "./embeddings.ts";
import { evalCommand } from "./eval.ts";
import { explain } from "./explain.ts";
import { say } from "./options.ts";
import { profile } from "./profile.ts";
import { purge } from "./purge.ts";
import { review } from "./review.ts";
import { savings } from "./savings.ts";
import { sidecar } from "./sidecar.ts";
import { standIn } from "./stand-in.ts";
import { up } from "./up.ts";

const { version }: { version: string } = JSON.parse(readFileSync(shipped("package.json"), "utf8"));
const idem = new Command("idem").description("A semantic cache for LLM traffic, as an Envoy filter").version(version);
for (const command of [
  up,
  demo,
  profile,
  review,
  calibrate,
  savings,
  purge,
  embeddings,
  explain,
  evalCommand,
  sidecar,
  bootstrap,
  standIn,
])
  idem.addCommand(command);

await idem.parseAsync().catch((error: unknown) => {
  // A system call's message names the path and the cause, and its stack tells the user nothing.
  if (!(error instanceof UserError) && !(error instanceof Error && "syscall" in error)) throw error;
  say(`idem: ${error.message}`);
  process.exit(1);
});
