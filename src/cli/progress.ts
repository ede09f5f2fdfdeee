import { SingleBar } from "cli-progress";

/** Shows a bar on standard error while `work` runs. Without a terminal, it writes a line every ten seconds. */
export async function withProgress<T>(
  total: number,
  unit: string,
  work: (onProgress: (done: number) => void) => Promise<T>,
): Promise<T> {
  const bar = new SingleBar({
    format: `{bar} {value}/{total} ${unit}, {eta_formatted} left`,
    barsize: 20,
    etaBuffer: 1000,
    clearOnComplete: true,
    noTTYOutput: true,
    notTTYSchedule: 10_000,
  });
  bar.start(total, 0);
  return work((done) => bar.update(done)).finally(() => bar.stop());
}
