import { Bytes } from "../bytes/bytes";
import { families } from "../formats/formats";
import { Service } from "../formats/service";
import { Property } from "../host/properties";
import { quoted, quotedList } from "../json/quote";
import { scan } from "../json/scanner";
import { Kind, Value } from "../json/value";
import { Config, EmbeddingCache, Varied } from "./config";
import { FieldReader } from "./field-reader";

const TEN_YEARS: i32 = 315_360_000;
const MAX_BODY_BYTES: i32 = 16 << 20;
const ADMISSION_RULES: string[] = ["tool_calls", "tool_results", "actions", "personal", "timely", "pii"];
/** A caller sends these to narrow the scope, and purges rely on them. */
const NEVER_IGNORED_HEADERS: string[] = ["x-cache-namespace", "x-cache-tags"];
/** They hold the conversation, or decide whether a reply keeps its id. */
const NEVER_IGNORED_FIELDS: string[] = ["messages", "input", "contents", "prompt", "store"];
const SIDECAR_KEYS: string[] = ["embeddings", "models_dir", "prices", "review", "judge"];
const TWO_SCALES: string =
  '. "threshold" is a least cosine similarity, where higher is stricter; Kong\'s "vectordb.threshold" is a greatest distance (1 - similarity), where lower is stricter';

/** Fills `config` from the filter's JSON. Returns "" or what is wrong. */
export function readConfig(json: Bytes, config: Config): string {
  if (json.length === 0) return "";
  const document = scan(json);
  if (document === null || document.kind !== Kind.Object) return "the configuration must be a JSON object";
  const field = new FieldReader();
  const seen = new Set<string>();
  for (let key = document.first; document.holds(key); key = key.next.next) {
    field.at(key.text.toString(), key.next);
    if (seen.has(field.key)) field.fail(`${quoted(field.key)} is given twice`);
    seen.add(field.key);
    // Kong's Admin API and decK spell an unset field as null.
    if (field.value.kind !== Kind.Null || !KEYS.includes(field.key)) readSetting(field, config);
  }
  if (document.get("threshold").kind !== Kind.Null && document.get("vectordb").get("threshold").kind !== Kind.Null) {
    field.fail(`give "threshold" or "vectordb.threshold", not both${TWO_SCALES}`);
  }
  if (config.renewUpToMs > 0 && config.renewUpToMs < config.cacheTtlMs) {
    field.at("renew_ttl_up_to", document.get("renew_ttl_up_to")).refuse('at least "cache_ttl"');
  }
  return field.error;
}

const KEYS: string[] = [
  "cache_ttl",
  "message_countback",
  "threshold",
  "vectordb",
  "min_confidence",
  "mode",
  "exact_caching",
  "history",
  "ignore_assistant_prompts",
  "ignore_tool_prompts",
  "ignore_system_prompts",
  "ignore_headers",
  "ignore_fields",
  "vary_by",
  "namespace",
  "renew_ttl_up_to",
  "allow",
  "cache_control",
  "llm_format",
  "question_fields",
  "stop_on_failure",
  "timeout_ms",
  "coalesce_ms",
  "max_request_bytes",
  "max_response_bytes",
  "sidecar_cluster",
  "embedding_cache",
];

function readSetting(field: FieldReader, config: Config): void {
  const key = field.key;
  if (key === "cache_ttl") config.cacheTtlMs = <f64>field.integer(1, TEN_YEARS) * 1000;
  else if (key === "renew_ttl_up_to") config.renewUpToMs = <f64>field.integer(1, TEN_YEARS) * 1000;
  else if (key === "message_countback") config.messageCountback = field.integer(1, 1000);
  else if (key === "threshold") config.threshold = field.number(0.3, 1, TWO_SCALES);
  else if (key === "vectordb") readVectordb(field, config);
  else if (key === "min_confidence") config.minConfidence = field.number(0.5, 1);
  else if (key === "mode") readMode(field.choice(["semantic", "exact", "shadow"]), config);
  // Kong's switch. The exact tier always runs first here.
  else if (key === "exact_caching") field.boolean();
  else if (key === "history") config.standaloneHistory = field.choice(["exact", "standalone"]) === "standalone";
  else if (key === "ignore_assistant_prompts") config.ignoreAssistantPrompts = field.boolean();
  else if (key === "ignore_tool_prompts") config.ignoreToolPrompts = field.boolean();
  else if (key === "ignore_system_prompts") config.ignoreSystemPrompts = field.boolean();
  else if (key === "ignore_headers") config.ignoreHeaders = readIgnoredHeaders(field);
  else if (key === "ignore_fields") config.ignoreFields = readIgnoredFields(field);
  else if (key === "vary_by") readVaryBy(field, config);
  else if (key === "namespace") config.namespace = field.text();
  else if (key === "allow") config.allow = readAllow(field);
  else if (key === "cache_control") config.cacheControl = field.boolean();
  else if (key === "llm_format") config.llmFormat = field.choice(families());
  else if (key === "stop_on_failure") config.stopOnFailure = field.boolean();
  else if (key === "timeout_ms") config.timeoutMs = field.integer(1, 60_000);
  else if (key === "coalesce_ms") config.coalesceMs = field.integer(0, 600_000);
  else if (key === "max_request_bytes") config.maxRequestBytes = field.integer(1, MAX_BODY_BYTES);
  else if (key === "max_response_bytes") config.maxResponseBytes = field.integer(1, MAX_BODY_BYTES);
  else if (key === "sidecar_cluster") config.sidecarCluster = readCluster(field);
  else if (key === "question_fields") readQuestionFields(field, config);
  else if (key === "embedding_cache") readEmbeddingCache(field, config.embeddingCache);
  else if (SIDECAR_KEYS.includes(key)) refuseSidecarKey(field, key);
  else field.fail(`unknown key ${quoted(key)}; the keys are ${KEYS.join(", ")}`);
}

function readMode(mode: string, config: Config): void {
  config.semantic = mode !== "exact";
  config.shadow = mode === "shadow";
}

function refuseSidecarKey(field: FieldReader, key: string): void {
  field.fail(`${quoted(key)} is a setting of the sidecar: keep it out of the filter's JSON`);
}

function readVectordb(field: FieldReader, config: Config): void {
  const block = field.value;
  if (block.kind !== Kind.Object) {
    field.refuse("an object");
    return;
  }
  for (let key = block.first; block.holds(key); key = key.next.next) {
    field.at(`vectordb.${key.text.toString()}`, key.next);
    if (!key.is("threshold")) refuseSidecarKey(field, field.key);
    // Rounded, so that a distance of 0.7 is a similarity of 0.3 and not a hair more.
    else if (key.next.kind !== Kind.Null)
      config.threshold = nearest((1 - field.number(0, 0.7, TWO_SCALES)) * 1e9) / 1e9;
  }
}

function readEmbeddingCache(field: FieldReader, settings: EmbeddingCache): void {
  const block = field.value;
  const names = ["enabled", "ttl", "model_version", "normalize_whitespace", "max_request_bytes", "redis"];
  if (block.kind !== Kind.Object) field.refuse(`an object with the keys ${names.join(", ")}`);
  for (let key = block.first; block.kind === Kind.Object && block.holds(key); key = key.next.next) {
    field.at(`embedding_cache.${key.text.toString()}`, key.next);
    if (!key.text.isOneOf(names)) field.fail(`unknown key ${quoted(field.key)}; the keys are ${names.join(", ")}`);
    else if (!key.next.isSet) continue;
    else if (key.is("enabled")) settings.enabled = field.boolean();
    else if (key.is("ttl")) settings.ttlMs = <f64>field.integer(1, TEN_YEARS) * 1000;
    else if (key.is("model_version")) settings.modelVersion = field.text();
    else if (key.is("normalize_whitespace")) settings.normalizesWhitespace = field.boolean();
    else if (key.is("max_request_bytes")) settings.maxRequestBytes = field.integer(1, 128 << 20);
    else refuseSidecarKey(field, field.key);
  }
}

function readIgnoredHeaders(field: FieldReader): string[] {
  const names = field.list().map<string>((name: string): string => {
    const lower = name.toLowerCase();
    return lower === "host" ? ":authority" : lower;
  });
  if (names.some((name: string): bool => NEVER_IGNORED_HEADERS.includes(name))) {
    field.refuse(`a list without ${NEVER_IGNORED_HEADERS.join(" and ")}`);
  }
  return names;
}

function readIgnoredFields(field: FieldReader): string[] {
  const names = field.list();
  if (names.some((name: string): bool => NEVER_IGNORED_FIELDS.includes(name.split(".")[0]))) {
    field.refuse(`a list without ${quotedList(NEVER_IGNORED_FIELDS)}`);
  }
  return names;
}

function readAllow(field: FieldReader): string[] {
  const rules = field.list();
  if (!rules.every((rule: string): bool => ADMISSION_RULES.includes(rule))) {
    field.refuse(`a list drawn from ${quotedList(ADMISSION_RULES)}`);
  }
  return rules.sort();
}

function readCluster(field: FieldReader): string {
  if (field.value.text.length === 0) field.refuse("the name of an Envoy cluster");
  return field.value.text.toString();
}

function readQuestionFields(field: FieldReader, config: Config): void {
  const block: Value = field.value;
  if (block.kind !== Kind.Object) {
    field.refuse('an object of paths and JSON pointers, such as {"/ask":"/query"}');
    return;
  }
  for (let key = block.first; block.holds(key); key = key.next.next) {
    const path = key.text.toString();
    const pointer = field.at(`question_fields.${path}`, key.next).text();
    if (!path.startsWith("/") || path.includes("?"))
      field.fail(`${quoted(field.key)} must name a path such as "/ask", without a query`);
    if (!pointer.startsWith("/")) field.refuse('a JSON pointer, such as "/query" or "/input/question"');
    config.services.push(new Service(path, pointer));
  }
}

function readVaryBy(field: FieldReader, config: Config): void {
  const block: Value = field.value;
  if (block.kind !== Kind.Object) {
    field.refuse('an object of property paths, such as {"tenant":["request","headers","x-tenant"]}');
    return;
  }
  for (let key = block.first; block.holds(key); key = key.next.next) {
    const name = key.text.toString();
    const path = field.at(`vary_by.${name}`, key.next).list();
    if (path.length === 0) field.refuse("a property path with at least one segment");
    config.varyBy.push(new Varied(name, new Property(path)));
  }
}
