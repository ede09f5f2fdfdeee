import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { loadConfig } from "./config.ts";

const folder = mkdtempSync(join(tmpdir(), "idem-"));
afterAll(() => rmSync(folder, { recursive: true }));

function load(content) {
  writeFileSync(join(folder, "idem.yaml"), content);
  return loadConfig(join(folder, "idem.yaml"));
}

test.each([
  "cache_ttl: 60\rvectordb:\r  threshold: 0.2\r  redis: {password: s3cret}\r",
  "cache_ttl: 60\nvectordb:\n  strategy: redis\n  threshold: 0.2\n  redis: {password: s3cret, username: null}\n",
  '\ufeff{\r\n\t"cache_ttl": 60,\r\n\t"vectordb": {"threshold": 0.2, "redis": {"password": "s3cret"}}\r\n}',
])("gives the filter its part of %j, and no secret", (content) => {
  const { filter, redis } = load(content);
  expect(filter).toEqual({ cache_ttl: 60, vectordb: { threshold: 0.2 } });
  expect(redis).toMatchObject({ host: "127.0.0.1", port: 6379, password: "s3cret" });
});

test("an empty file is every default", () => {
  expect(load("# nothing\n")).toMatchObject({
    filter: {},
    redis: undefined,
    needsModels: true,
    settings: { judge: undefined },
  });
});

test.each([
  ["cache_ttl: .inf", '"cache_ttl" is "Infinity"'],
  ["cache_ttl: 1\ncache_ttl: 2", "must be unique"],
  ["- 1", "must be an object"],
  ["embeddings: {model: {provider: openai}}", '"embeddings" is not supported'],
  ["vectordb: {strategy: pgvector}", '"vectordb.strategy" is "pgvector"'],
  ["vectordb: {dimensions: 3072}", '"vectordb.dimensions" is not supported'],
  ["vectordb: {redis: {hots: a}}", 'unknown key "vectordb.redis.hots"; the keys are host,'],
  ["vectordb: {redis: {sentinel_master: a}}", '"sentinel_nodes" together'],
  ["vectordb: {redis: {password: 123456}}", /"vectordb.redis.password" (?!.*123456)/],
])("%j is refused with its cause", (content, message) => {
  expect(() => load(content)).toThrow(message);
});
