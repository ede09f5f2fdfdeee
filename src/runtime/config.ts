import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parse } from "yaml";
import type { output, ZodObject } from "zod";
import { FilterHost } from "../filter-host/filter-host.ts";
import { nanosOf, Prices } from "../sidecar/figures/prices.ts";
import { NO_TOKENS } from "../sidecar/formats/format.ts";
import { JudgeSettings, ReviewSettings, type Settings } from "../sidecar/settings.ts";
import { RedisSettings } from "../sidecar/stores/redis/settings.ts";
import { messageOf, UserError } from "../sidecar/user-error.ts";

/** The one configuration document, split between its readers. */
export interface Config {
  /** The filter's JSON. It holds no secret. */
  readonly filter: Readonly<Record<string, unknown>>;
  /** Absent if the document names no store. */
  readonly redis?: RedisSettings;
  /** Absent if cached embeddings share the store. */
  readonly embeddingsRedis?: RedisSettings;
  readonly modelsDir?: string;
  readonly settings: Settings;
  readonly needsModels: boolean;
}

/** What the route to the sidecar must know of the filter's `embedding_cache`. Undefined if that is turned off. */
export function embeddingsCap(filter: Config["filter"]): number | undefined {
  const block = (filter.embedding_cache ?? {}) as { enabled?: boolean | null; max_request_bytes?: number | null };
  return block.enabled === false || filter.mode === "shadow" ? undefined : (block.max_request_bytes ?? 32 << 20);
}

type Block = Record<string, unknown>;

/** Reads JSON or YAML. Without a file, every setting has its default. */
export function loadConfig(file: string | undefined): Config {
  if (file === undefined) return splitConfig({}, ".");
  try {
    return splitConfig(parse(readFileSync(file, "utf8").replace(/\r\n?/g, "\n")) ?? {}, dirname(file));
  } catch (error) {
    // YAML errors go on to quote the file, which may hold a password.
    throw new UserError(`${file}: ${messageOf(error).split("\n", 1)[0]?.replace(/:$/, "")}`);
  }
}

export function splitConfig(document: unknown, folder: string): Config {
  const {
    vectordb,
    embeddings,
    models_dir: modelsDir,
    prices,
    review,
    judge,
    ...filter
  } = blockOf(document, "the configuration");
  if (embeddings != null)
    throw new Error('"embeddings" is not supported by this version, which always uses its local embedder');
  if (modelsDir != null && typeof modelsDir !== "string")
    throw new Error(`"models_dir" is ${JSON.stringify(modelsDir)}, but must be a path`);
  const { threshold, strategy, distance_metric: metric, redis, ...unknown } = blockOf(vectordb ?? {}, '"vectordb"');
  const [stray] = Object.keys(unknown);
  if (stray !== undefined)
    throw new Error(
      `"vectordb.${stray}" is not supported by this version; the keys are threshold, strategy, distance_metric, redis`,
    );
  if ((strategy ?? "redis") !== "redis")
    throw new Error(`"vectordb.strategy" is ${JSON.stringify(strategy)}, but must be "redis"`);
  if ((metric ?? "cosine") !== "cosine")
    throw new Error(`"vectordb.distance_metric" is ${JSON.stringify(metric)}, but must be "cosine"`);
  if (threshold != null) filter.vectordb = { threshold };
  const { redis: embeddingsRedis, ...embeddingCache } = blockOf(filter.embedding_cache ?? {}, '"embedding_cache"');
  if (filter.embedding_cache != null) filter.embedding_cache = embeddingCache;

  // JSON would write YAML's .inf and .nan as null, which reads as "not set".
  const host = new FilterHost(
    JSON.stringify(filter, (_, value) =>
      typeof value === "number" && !Number.isFinite(value) ? String(value) : value,
    ),
  );
  if (host.configError !== undefined) throw new Error(host.configError);
  return {
    filter,
    redis: redis == null ? undefined : checked(RedisSettings, redis, "vectordb.redis"),
    embeddingsRedis:
      embeddingsRedis == null ? undefined : checked(RedisSettings, embeddingsRedis, "embedding_cache.redis"),
    modelsDir: modelsDir == null ? undefined : resolve(folder, modelsDir),
    settings: settingsOf(filter, { prices, review, judge }),
    needsModels: filter.mode !== "exact",
  };
}

function blockOf(value: unknown, name: string): Block {
  if (typeof value !== "object" || value === null || Array.isArray(value))
    throw new Error(`${name} must be an object of keys and values`);
  return value as Block;
}

function settingsOf(filter: Block, blocks: Block): Settings {
  const prices = checked(Prices, blocks.prices ?? {}, "prices");
  const judge = blocks.judge == null ? undefined : checked(JudgeSettings, blocks.judge, "judge");
  if (judge?.max_cost_per_day && nanosOf(prices, judge.model, NO_TOKENS) === undefined)
    throw new Error(`"judge.max_cost_per_day" needs a price for ${JSON.stringify(judge.model)} under "prices.models"`);
  return { filter, prices, judge, review: checked(ReviewSettings, blocks.review ?? {}, "review") };
}

function checked<Shape extends ZodObject>(shape: Shape, block: unknown, name: string): output<Shape> {
  const given = Object.fromEntries(Object.entries(blockOf(block, `"${name}"`)).filter(([, value]) => value !== null));
  const result = shape.safeParse(given, { reportInput: true });
  const issue = result.error?.issues[0];
  if (!issue) return result.data as output<Shape>;
  const key = [name, ...issue.path].join(".");
  if (issue.code === "unrecognized_keys")
    throw new Error(
      `unknown key "${key}.${issue.keys[0]}"${issue.path.length === 0 ? `; the keys are ${Object.keys(shape.shape).join(", ")}` : ""}`,
    );
  if (issue.input === undefined) throw new Error(`"${key}" is missing`);
  const isShown = issue.path.length > 0 && !/(?:password|api_key|url)$/.test(key);
  throw new Error(`"${key}"${isShown ? ` is ${JSON.stringify(issue.input)}:` : ""} ${issue.message}`);
}
