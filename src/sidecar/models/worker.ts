import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { Runner } from "./runner.ts";

export type Job = { model: "embedder"; text: string } | { model: "verifier"; stored: string; asked: string };

const port = parentPort as MessagePort;
const runner = await Runner.load(workerData as string);
port.on("message", async (job: Job) => {
  port.postMessage(await (job.model === "embedder" ? runner.read(job.text) : runner.verify(job.stored, job.asked)));
});
port.postMessage("loaded");
