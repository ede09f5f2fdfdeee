import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { locateRedis, startRedis } from "../runtime/redis.ts";
import { onStopSignal } from "../runtime/signals.ts";
import { createLogger } from "../sidecar/logger.ts";
import { RedisStore } from "../sidecar/stores/redis/redis-store.ts";
import type { Store } from "../sidecar/stores/store.ts";

/** Runs `work` on a Redis of its own, of which nothing is left afterwards. */
export async function withScratchStore<T>(say: (line: string) => void, work: (store: Store) => Promise<T>): Promise<T> {
  const dataDir = await mkdtemp(join(tmpdir(), "idem-"));
  const { program, settings } = await startRedis(await locateRedis(say), dataDir, "0", say);
  const store = new RedisStore(settings, createLogger());
  const close = async (): Promise<void> => {
    await store.close();
    await program.stop();
    await rm(dataDir, { recursive: true, force: true });
  };
  onStopSignal(close);
  try {
    await program.until(() =>
      store.ping().then(
        () => true,
        () => false,
      ),
    );
    return await work(store);
  } finally {
    await close();
  }
}
