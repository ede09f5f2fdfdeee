import { type ChildProcess, spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../sidecar/user-error.ts";

const POLL_MS = 25;
const FIRST_RESTART_MS = 100;
const SLOWEST_RESTART_MS = 5000;
const GRACE_MS = 5000;

export interface Launch {
  readonly name: string;
  readonly command: string;
  readonly args: readonly string[];
  readonly cwd?: string;
  readonly env?: Readonly<Record<string, string>>;
  /** A quiet program's output is only shown if it dies. */
  readonly output: "shown" | "quiet";
}

/** A child process that is restarted whenever it dies, once it has started well. */
export class Program {
  private child!: ChildProcess;
  private exited!: Promise<void>;
  private ending: string | undefined;
  private state: "starting" | "running" | "stopped" = "starting";
  private restartMs = FIRST_RESTART_MS;

  constructor(
    private readonly launch: Launch,
    private readonly say: (line: string) => void,
  ) {
    this.spawn();
  }

  /** Waits for `isUp`, and throws if the program ends first. */
  async until(isUp: () => Promise<boolean>): Promise<void> {
    while (!(await isUp())) {
      if (this.ending !== undefined) throw new UserError(`${this.launch.name} did not start (${this.ending}).`);
      await sleep(POLL_MS);
    }
    if (this.state === "starting") this.state = "running";
  }

  async stop(): Promise<void> {
    this.state = "stopped";
    this.child.kill("SIGTERM");
    const timer = setTimeout(() => this.child.kill("SIGKILL"), GRACE_MS);
    await this.exited;
    clearTimeout(timer);
  }

  private spawn(): void {
    const { name, command, args, cwd, env, output } = this.launch;
    const stdio = output === "shown" ? "inherit" : "pipe";
    const child = spawn(command, args, { cwd, env: { ...process.env, ...env }, stdio: ["ignore", stdio, stdio] });
    const startedAt = performance.now();
    const killChild = (): boolean => child.kill("SIGKILL");
    let lastLine = "";
    const remember = (text: unknown): void => {
      lastLine = `: ${String(text).trim().split("\n").at(-1)}`;
    };
    child.stdout?.on("data", remember);
    child.stderr?.on("data", remember);
    process.on("exit", killChild);
    this.child = child.on("error", remember);
    this.exited = new Promise((resolve) => {
      child.on("close", (code, signal) => {
        process.off("exit", killChild);
        this.ending = `${signal ?? `exit code ${code}`}${lastLine}`;
        resolve();
        this.restartMs =
          performance.now() - startedAt > SLOWEST_RESTART_MS
            ? FIRST_RESTART_MS
            : Math.min(SLOWEST_RESTART_MS, this.restartMs * 2);
        // The delay also lets a Ctrl-C, which reaches the children too, be seen here first.
        setTimeout(() => {
          if (this.state !== "running") return;
          this.say(`${name} ended (${this.ending}), and is being restarted.`);
          this.spawn();
        }, this.restartMs).unref();
      });
    });
  }
}
