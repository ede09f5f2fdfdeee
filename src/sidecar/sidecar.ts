import type { Server } from "node:http";
import { type Address, checkAddress, listen } from "./access.ts";
import type { Services } from "./admin/http.ts";
import { createAdminServer } from "./admin/server.ts";
import { Callouts } from "./callouts/callouts.ts";
import { Observer } from "./callouts/observer.ts";
import { CalloutServer } from "./callouts/server.ts";
import { type EmbeddingsOptions, startEmbeddingsListener } from "./embeddings/listener.ts";
import { Recorder } from "./figures/recorder.ts";
import { createLogger } from "./logger.ts";
import { LocalModels } from "./models/local-models.ts";
import { Judge } from "./review/judge.ts";
import type { Settings } from "./settings.ts";
import { RedisEmbeddingStore } from "./stores/redis/embedding-store.ts";
import { RedisStore } from "./stores/redis/redis-store.ts";
import type { RedisSettings } from "./stores/redis/settings.ts";

/** By then every filter has sent another heartbeat. */
const HEARTBEAT_ROUND_MS = 500;

export interface SidecarOptions {
  readonly callouts: Address;
  readonly admin: Address;
  readonly settings: Settings;
  readonly redis: RedisSettings;
  /** The Redis is the private one of `idem up`. */
  readonly ownsRedis?: boolean;
  /** Absent if they share `redis`. */
  readonly embeddingsRedis?: RedisSettings;
  /** Without it, no embeddings are cached. */
  readonly embeddings?: Omit<EmbeddingsOptions, "redis" | "prices">;
  /** The converted models. Without them the sidecar matches only exactly. */
  readonly modelsFolder?: string;
  /** A URL that answers 200 once the gateway's workers are running. */
  readonly gatewayReadyUrl?: string;
}

export interface Sidecar {
  close(): Promise<void>;
}

/** Resolves once it takes callouts. The store may come up later. */
export async function startSidecar(options: SidecarOptions): Promise<Sidecar> {
  checkAddress(options.callouts);
  checkAddress(options.admin);
  const logger = createLogger();
  const store = new RedisStore(options.redis, logger, { ownsFiles: options.ownsRedis });
  const storeOfEmbeddings = options.embeddingsRedis ? new RedisStore(options.embeddingsRedis, logger) : store;
  const purged = [...new Set([store, storeOfEmbeddings])];
  let callouts: CalloutServer | undefined;

  const { settings } = options;
  const services: Services = { store, purged, embeddings: new RedisEmbeddingStore(storeOfEmbeddings), settings };
  const admin = createAdminServer(services, options.admin.token, async () => {
    if (!callouts) throw new Error("The models are loading.");
    await store.ping();
    if (options.gatewayReadyUrl && !(await fetch(options.gatewayReadyUrl, { signal: AbortSignal.timeout(1000) })).ok)
      throw new Error("Envoy is starting.");
    if (performance.now() - callouts.lastFailedHeartbeatAt < HEARTBEAT_ROUND_MS)
      throw new Error("The filters have not yet seen the sidecar answer.");
  });
  await listen(admin, options.admin, "--admin-port");

  const [models, embeddings] = await Promise.all([
    options.modelsFolder === undefined ? undefined : LocalModels.start(options.modelsFolder),
    options.embeddings &&
      startEmbeddingsListener({
        ...options.embeddings,
        prices: settings.prices,
        redis: options.embeddingsRedis ?? options.redis,
      }),
  ]);
  services.models = models;
  const recorder = new Recorder(store.figures);
  const judge = settings.judge && new Judge(store, settings.judge, settings.prices, recorder, logger);
  void judge?.start();
  const server = new CalloutServer(
    new Callouts(store, models, new Observer(store, recorder, settings)),
    options.callouts.token,
    logger,
  );
  await listen(server.http, options.callouts, "--port");
  // Heartbeats that came before this moment were refused.
  server.lastFailedHeartbeatAt = performance.now();
  callouts = server;

  return {
    async close(): Promise<void> {
      for (const http of [admin, server.http] as Server[]) http.close().closeAllConnections();
      judge?.stop();
      await recorder.close();
      await Promise.all([...purged.map((each) => each.close()), models?.close(), embeddings?.terminate()]);
    },
  };
}
