import { blake2b } from "./bytes/blake2b";
import { Bytes } from "./bytes/bytes";
import { headerOrEmpty, Pair } from "./bytes/pairs";
import { Writer } from "./bytes/writer";
import { Config } from "./config/config";
import { pathOf } from "./formats/format";
import { HeaderMap, removeHeader, setHeader } from "./host/http";
import { quoted, quotedList } from "./json/quote";
import { Reason } from "./reasons";
import { CLUSTER, readEnvelope } from "./request/envelope";
import { writeLabels } from "./request/labels";
import { Policy } from "./request/policy";

// Batches run to tens of MB and hit only in part, so the route sends them to the sidecar. The
// filter never reads their bodies: it adds the scope and the policy, as one signed header.

/** On the request, the filter's order. On the reply, the sidecar's account of what it did. */
export const EMBEDDINGS_HEADER: string = "x-idem-embeddings";

export function isEmbeddingsPath(target: string): bool {
  const path = pathOf(target);
  return path.endsWith("/embeddings") || path.endsWith("/api/embed");
}

/** Returns "" or why the request goes uncached. */
export function orderEmbeddings(config: Config, headers: Pair[], token: string): string {
  const settings = config.embeddingCache;
  if (CLUSTER.read().toString() !== `${config.sidecarCluster}_embeddings`) {
    const isTooLarge = parseInt(headerOrEmpty(headers, "content-length"), 10) > settings.maxRequestBytes;
    return config.shadow ? Reason.SHADOW : isTooLarge ? Reason.TOO_LARGE : Reason.UNSUPPORTED_PATH;
  }
  // Without an order, the sidecar hands the request back to Envoy.
  removeHeader(HeaderMap.Request, Bytes.of(EMBEDDINGS_HEADER));
  if (!settings.enabled) return Reason.UNSUPPORTED_PATH;
  if (config.shadow) return Reason.SHADOW;
  const envelope = readEnvelope(config, headers, null);
  if (envelope === null) return Reason.NO_IDENTITY;

  const scoped = new Writer().text(quoted(settings.modelVersion) + config.scopeSettings).bytes(envelope.bytes);
  const policy = new Policy(config, headers, MOST_MS);
  const order = new Writer(1024).text(`{"scope":"${blake2b(scoped.view()).slice(0, 32).toHex()}"`);
  writeLabels(order, config, headers, envelope, Bytes.of(""));
  order.text(`,"ignoredFields":${quotedList(config.ignoreFields)},"normalizes":${settings.normalizesWhitespace}`);
  order.text(`,"ttlMs":${<i64>settings.ttlMs},"lifeMs":${<i64>policy.entryLifeMs},"maxAgeMs":${<i64>policy.maxAgeMs}`);
  order.text(`,"refresh":${policy.refresh},"isShared":${config.sharesAcrossCallers}`);
  order.text(`,"maxBytes":${settings.maxRequestBytes},"timeoutMs":${config.timeoutMs}}`);
  // The token itself must not travel in a header that a retry could carry upstream.
  const hex = order.view().toHex();
  setHeader(HeaderMap.Request, EMBEDDINGS_HEADER, `${hex}.${blake2b(Bytes.of(`${token}.${hex}`)).toHex()}`);
  return "";
}

/** An embedding may reach any age while it is in use. This stands for that, and is exact in a double. */
const MOST_MS: f64 = 1e15;
