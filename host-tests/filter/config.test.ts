import { describe, expect, test } from "vitest";
import { FilterHost } from "../../src/filter-host/filter-host.ts";
import { filter, lookupOf, send, take } from "../support/filter.ts";

const errorOf = (config) => new FilterHost(typeof config === "string" ? config : JSON.stringify(config)).configError;

describe("the configuration", () => {
  test.each([
    [{ cache_tll: 5 }, 'unknown key "cache_tll"; the keys are cache_ttl,'],
    [{ cache_tll: null }, 'unknown key "cache_tll"'],
    [{ cache_ttl: 0 }, '"cache_ttl" is 0, but must be a whole number from 1 to'],
    [{ cache_ttl: "300" }, '"cache_ttl" is "300", but must be a whole number'],
    [{ cache_ttl: 1.5 }, '"cache_ttl" is 1.5'],
    [{ message_countback: 1001 }, '"message_countback" is 1001, but must be a whole number from 1 to 1000'],
    [{ threshold: 0.1 }, /"threshold" is 0.1, but must be a number from 0.3 to 1.*similarity.*distance/],
    [
      { vectordb: { threshold: 0.9 } },
      /"vectordb.threshold" is 0.9, but must be a number from 0 to 0.7.*similarity.*distance/,
    ],
    [{ threshold: 0.8, vectordb: { threshold: 0.2 } }, "not both"],
    [{ vectordb: { redis: {} } }, '"vectordb.redis" is a setting of the sidecar'],
    [{ embeddings: {} }, '"embeddings" is a setting of the sidecar'],
    [{ mode: "dry" }, '"mode" is "dry", but must be one of ["semantic","exact","shadow"]'],
    [{ llm_format: "cohere" }, 'one of ["openai","anthropic","gemini","ollama"]'],
    [{ question_fields: { "/ask": "query" } }, '"question_fields./ask" is "query", but must be a JSON pointer'],
    [{ question_fields: { ask: "/query" } }, '"question_fields.ask" must name a path'],
    [{ embedding_cache: { ttl: 0 } }, '"embedding_cache.ttl" is 0'],
    [{ embedding_cache: { tll: 1 } }, 'unknown key "embedding_cache.tll"'],
    [{ embedding_cache: { redis: {} } }, "a setting of the sidecar"],
    [{ allow: ["stateful"] }, '"allow" is ["stateful"], but must be a list drawn from'],
    [{ allow: "pii" }, '"allow" is "pii", but must be a list'],
    [{ cache_control: "yes" }, '"cache_control" is "yes", but must be true or false'],
    [{ ignore_fields: ["messages"] }, 'a list without ["messages"'],
    [{ ignore_headers: ["X-Cache-Tags"] }, "a list without x-cache-namespace and x-cache-tags"],
    [{ vary_by: { tenant: "claim" } }, '"vary_by.tenant" is "claim"'],
    [{ vary_by: { tenant: [] } }, "at least one segment"],
    [{ cache_ttl: 60, renew_ttl_up_to: 30 }, '"renew_ttl_up_to" is 30, but must be at least "cache_ttl"'],
    [{ sidecar_cluster: "" }, '"sidecar_cluster" is ""'],
    ['{"cache_ttl":1,"cache_ttl":2}', '"cache_ttl" is given twice'],
    ["cache_ttl: 5", "must be a JSON object"],
    ["[]", "must be a JSON object"],
  ])("refuses %j by name", (config, message) => {
    expect(errorOf(config)).toMatch(message);
  });

  test.each([
    [""],
    [{}],
    [{ threshold: 0.3 }],
    [{ threshold: 1 }],
    [{ vectordb: { threshold: 0.7 } }],
    [{ threshold: null, exact_caching: false }],
  ])("accepts %j", (config) => {
    expect(errorOf(config)).toBeUndefined();
  });

  test("reads Kong's threshold as a distance", () => {
    expect(lookupOf(filter({ vectordb: { threshold: 0.1 } })).policy.threshold).toBe(0.9);
  });

  test("sends its policy with each lookup", () => {
    const { policy } = lookupOf(
      filter({ cache_ttl: 7, threshold: 0.75, min_confidence: 0.95, allow: ["timely", "pii"], timeout_ms: 80 }),
    );
    expect(policy).toMatchObject({
      lifeMs: 7000,
      maxAgeMs: 7000,
      threshold: 0.75,
      minConfidence: 0.95,
      allow: ["pii", "timely"],
      timeoutMs: 80,
    });
  });

  test("warns that an ignored credential needs an auth filter", () => {
    expect(filter({ ignore_headers: ["Authorization"] }).logs[0].message).toMatch(/authorization.*auth filter/);
    expect(filter({ ignore_headers: ["x-call-id"] }).logs).toEqual([]);
  });

  test("takes the sidecar's token from Envoy's environment", () => {
    const host = filter({}, { OTHER: "x", IDEM_TOKEN: "s3cret" });
    send(host);
    expect(take(host, "lookup").headers.authorization).toBe("Bearer s3cret");
  });
});
