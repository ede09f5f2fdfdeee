import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { modelsIdentity } from "./catalog.ts";
import { Queue } from "./queue.ts";
import { type Models, type Reading, Shed } from "./reading.ts";
import type { Job } from "./worker.ts";

const REMEMBERED_READINGS = 2048;

/** The models, off the event loop. */
export class LocalModels implements Models {
  readonly identity = modelsIdentity();
  private readonly queue = new Queue();
  /** A burst of one question, or the turns of one conversation, are embedded once. */
  private readonly readings = new Map<string, Promise<Reading>>();

  private constructor(private readonly worker: Worker) {}

  static async start(folder: string): Promise<LocalModels> {
    const worker = new Worker(new URL("./worker.js", import.meta.url), { workerData: folder });
    await once(worker, "message");
    const models = new LocalModels(worker);
    // The first run of each model allocates, and would be the slowest that a caller sees.
    await models.read("warm up", Infinity);
    await models.verify("warm up", "warm up", Infinity);
    return models;
  }

  read(text: string, deadline: number): Promise<Reading> {
    const known = this.readings.get(text);
    if (known) return within(deadline, known);
    if (this.readings.size >= REMEMBERED_READINGS) this.readings.delete(this.readings.keys().next().value as string);
    const reading = this.run<Reading>({ model: "embedder", text }, deadline);
    this.readings.set(text, reading);
    reading.catch(() => this.readings.delete(text));
    return within(deadline, reading);
  }

  verify(stored: string, asked: string, deadline: number): Promise<number> {
    return within(deadline, this.run({ model: "verifier", stored, asked }, deadline));
  }

  /** Waits for the run in progress: ending a thread inside ONNX Runtime aborts the process. */
  async close(): Promise<void> {
    await this.queue.add("close", Infinity, () => this.worker.terminate());
  }

  private run<T>(job: Job, deadline: number): Promise<T> {
    return this.queue.add(job.model, deadline, async () => {
      this.worker.postMessage(job);
      // Not `once`, which would catch the worker's errors: without models, the process must end and be restarted.
      return new Promise<T>((resolve) => this.worker.once("message", resolve));
    });
  }
}

/** A run cannot be interrupted, but its caller need not wait for it. */
function within<T>(deadline: number, result: Promise<T>): Promise<T> {
  if (deadline === Infinity) return result;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Shed()), Math.max(1, deadline - performance.now()));
    result.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
