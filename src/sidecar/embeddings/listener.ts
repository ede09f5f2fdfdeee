import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Address } from "../access.ts";
import type { Prices } from "../figures/prices.ts";
import type { RedisSettings } from "../stores/redis/settings.ts";
import { UserError } from "../user-error.ts";
import type { UpstreamSettings } from "./upstream.ts";

export interface EmbeddingsOptions {
  readonly address: Address;
  readonly upstream: UpstreamSettings;
  readonly prices: Prices;
  readonly redis: RedisSettings;
}

/** On a thread of its own: parsing one large batch would otherwise stall every lookup and heartbeat. */
export async function startEmbeddingsListener(options: EmbeddingsOptions): Promise<Worker> {
  const worker = new Worker(new URL("./worker.js", import.meta.url), { workerData: options });
  const [fault]: (string | undefined)[] = await once(worker, "message");
  if (fault !== undefined) throw new UserError(fault);
  return worker;
}
