import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { listen } from "../access.ts";
import { createLogger } from "../logger.ts";
import { RedisEmbeddingStore } from "../stores/redis/embedding-store.ts";
import { RedisStore } from "../stores/redis/redis-store.ts";
import { messageOf } from "../user-error.ts";
import type { EmbeddingsOptions } from "./listener.ts";
import { createEmbeddingsServer } from "./server.ts";

const { address, upstream, prices, redis }: EmbeddingsOptions = workerData;
const store = new RedisEmbeddingStore(new RedisStore(redis, createLogger(), { sweeps: false }));
const fault = await listen(
  createEmbeddingsServer(store, upstream, prices, address.token),
  address,
  "--embeddings-port",
).catch(messageOf);
(parentPort as MessagePort).postMessage(fault);
