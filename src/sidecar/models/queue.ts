import { Shed } from "./reading.ts";

const MOST_WAITING = 512;
/** How far one run moves the estimate of what its kind costs. */
const SMOOTHING = 0.2;

interface Waiting {
  readonly kind: string;
  readonly deadline: number;
  start(): Promise<void>;
  shed(): void;
}

/** Runs one job at a time, the earliest deadline first, and sheds at once what could not end in time. */
export class Queue {
  private readonly waiting: Waiting[] = [];
  private readonly costs = new Map<string, number>();
  private isBusy = false;

  constructor(private readonly now: () => number = () => performance.now()) {}

  add<T>(kind: string, deadline: number, run: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const job: Waiting = { kind, deadline, start: () => run().then(resolve, reject), shed: () => reject(new Shed()) };
      const ahead = this.waiting.filter((other) => other.deadline <= deadline);
      const wait = ahead.reduce((sum, other) => sum + this.costOf(other), 0);
      // An idle queue always tries, or one slow run would leave an estimate that nothing corrects.
      if (this.isBusy && (this.waiting.length >= MOST_WAITING || this.now() + wait + this.costOf(job) > deadline))
        return job.shed();
      this.waiting.splice(ahead.length, 0, job);
      if (!this.isBusy) void this.drain();
    });
  }

  private costOf(job: Waiting): number {
    return this.costs.get(job.kind) ?? 0;
  }

  private async drain(): Promise<void> {
    this.isBusy = true;
    for (let job = this.waiting.shift(); job; job = this.waiting.shift()) {
      const started = this.now();
      if (started > job.deadline) {
        job.shed();
        continue;
      }
      await job.start();
      const cost = this.now() - started;
      this.costs.set(job.kind, this.costs.has(job.kind) ? this.costOf(job) * (1 - SMOOTHING) + cost * SMOOTHING : cost);
    }
    this.isBusy = false;
  }
}
