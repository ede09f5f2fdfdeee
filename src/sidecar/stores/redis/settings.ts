import { z } from "zod";

const port = z.int().min(1).max(65535);
const text = z.string().min(1).optional();

/** `vectordb.redis`, with Kong's field names. */
export const RedisSettings = z
  .strictObject({
    host: z.string().min(1).default("127.0.0.1"),
    port: port.default(6379),
    database: z.int().min(0).default(0),
    username: text,
    password: text,
    connect_timeout: z.int().min(1).default(2000),
    ssl: z.boolean().default(false),
    ssl_verify: z.boolean().default(true),
    server_name: text,
    cluster_nodes: z
      .array(z.strictObject({ ip: z.string().min(1).default("127.0.0.1"), port: port.default(6379) }))
      .min(1)
      .optional(),
    cluster_max_redirections: z.int().min(0).default(5),
    sentinel_master: text,
    sentinel_role: z.literal("master", 'must be "master": a replica may not have seen a purge').optional(),
    sentinel_nodes: z
      .array(z.strictObject({ host: z.string().min(1).default("127.0.0.1"), port: port.default(26379) }))
      .min(1)
      .optional(),
    sentinel_username: text,
    sentinel_password: text,
  })
  .refine(
    (redis) => !redis.sentinel_master === !redis.sentinel_nodes,
    'needs "sentinel_master" and "sentinel_nodes" together',
  )
  .refine(
    (redis) => !(redis.cluster_nodes && redis.sentinel_nodes),
    'takes "cluster_nodes" or "sentinel_nodes", not both',
  )
  .refine((redis) => !(redis.cluster_nodes && redis.database !== 0), 'must have "database" 0 with "cluster_nodes"');

export type RedisSettings = z.infer<typeof RedisSettings>;
