import { Cluster, Redis, type RedisOptions } from "ioredis";
import type { RedisSettings } from "./settings.ts";

export const RETRY_MS = 200;
/** A server that is silent for this long is taken for gone, so that commands cannot pile up behind it. */
const SILENCE_MS = 2000;

export type Client = Redis | Cluster;

/** A client that fails at once while it is down, queues nothing, and keeps reconnecting. */
export function connect(settings: RedisSettings, silenceMs: number = SILENCE_MS): Client {
  const tls = settings.ssl ? { rejectUnauthorized: settings.ssl_verify, servername: settings.server_name } : undefined;
  const options: RedisOptions = {
    username: settings.username,
    password: settings.password,
    tls,
    connectTimeout: settings.connect_timeout,
    commandTimeout: silenceMs,
    socketTimeout: silenceMs,
    maxRetriesPerRequest: 0,
    autoResendUnfulfilledCommands: false,
  };
  if (settings.cluster_nodes) {
    const nodes = settings.cluster_nodes.map(({ ip, port }) => ({ host: ip, port }));
    return new Cluster(nodes, {
      redisOptions: options,
      enableOfflineQueue: false,
      maxRedirections: settings.cluster_max_redirections,
      clusterRetryStrategy: () => RETRY_MS,
      slotsRefreshInterval: 1000,
    });
  }
  return new Redis({
    ...options,
    host: settings.host,
    port: settings.port,
    db: settings.database,
    enableOfflineQueue: false,
    retryStrategy: () => RETRY_MS,
    // A master that was demoted keeps its connections open.
    reconnectOnError: (error) => error.message.includes("READONLY"),
    ...(settings.sentinel_nodes && {
      name: settings.sentinel_master,
      sentinels: settings.sentinel_nodes,
      sentinelUsername: settings.sentinel_username,
      sentinelPassword: settings.sentinel_password,
      sentinelRetryStrategy: () => RETRY_MS,
      sentinelCommandTimeout: silenceMs,
      failoverDetector: true,
      enableTLSForSentinelMode: settings.ssl,
      sentinelTLS: tls,
    }),
  });
}

export function mastersOf(client: Client): Redis[] {
  return client instanceof Cluster ? client.nodes("master") : [client];
}

/** The connection on which `key` is written. */
export async function masterOf(client: Client, key: string): Promise<Redis> {
  if (!(client instanceof Cluster)) return client;
  const address = client.slots[await client.cluster("KEYSLOT", key)]?.[0];
  const master = mastersOf(client).find(({ options }) => `${options.host}:${options.port}` === address);
  if (!master) throw new Error(`no Redis node serves ${key}`);
  return master;
}

const REPLICATION_TIMEOUT_MS = 900;

/** Resolves once the replicas and the append-only file have all up to this connection's last write. It blocks the connection. */
export async function confirmWrites(master: Redis): Promise<void> {
  const info = await master.info("replication", "persistence");
  const replicas = info.match(/^slave\d+:.*state=online/gm)?.length ?? 0;
  if (replicas > 0 && (await master.wait(replicas, REPLICATION_TIMEOUT_MS)) < replicas)
    throw new Error("a Redis replica did not confirm the write");
  if (!info.includes("aof_enabled:1")) return;
  const [synced] = (await master.call("WAITAOF", 1, 0, 2 * REPLICATION_TIMEOUT_MS)) as [number, number];
  if (synced !== 1) throw new Error("Redis did not write to its append-only file");
}
