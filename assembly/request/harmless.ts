import { Pair } from "../bytes/pairs";

// Headers that cannot change an answer or name a caller. The list is closed and by exact name:
// a prefix such as `x-forwarded-` would swallow `x-forwarded-user`.
const HARMLESS: string[] = [
  // Framing and hop-by-hop.
  "connection",
  "content-length",
  "expect",
  "http2-settings",
  "keep-alive",
  "proxy-connection",
  "te",
  "trailer",
  "transfer-encoding",
  "upgrade",
  // Delivery, and what the policy reads.
  "accept",
  "accept-encoding",
  "content-type",
  "cache-control",
  "x-cache-ttl",
  "x-cache-match",
  // User agents and SDK telemetry.
  "user-agent",
  "sec-fetch-mode",
  "x-goog-api-client",
  "x-ms-useragent",
  "x-stainless-arch",
  "x-stainless-async",
  "x-stainless-helper",
  "x-stainless-helper-method",
  "x-stainless-kotlin-version",
  "x-stainless-lang",
  "x-stainless-os",
  "x-stainless-package-version",
  "x-stainless-raw-response",
  "x-stainless-read-timeout",
  "x-stainless-retry-count",
  "x-stainless-runtime",
  "x-stainless-runtime-version",
  "x-stainless-stream-helper",
  "x-stainless-timeout",
  // Request and trace ids. Not `baggage`, which carries user ids.
  "x-request-id",
  "x-client-request-id",
  "x-ms-client-request-id",
  "x-correlation-id",
  "traceparent",
  "tracestate",
  "b3",
  "x-b3-flags",
  "x-b3-parentspanid",
  "x-b3-sampled",
  "x-b3-spanid",
  "x-b3-traceid",
  "x-amzn-trace-id",
  "x-cloud-trace-context",
  "x-datadog-parent-id",
  "x-datadog-sampling-priority",
  "x-datadog-tags",
  "x-datadog-trace-id",
  "sentry-trace",
  "uber-trace-id",
  // Forwarding addresses, and what an Envoy in front adds.
  "forwarded",
  "via",
  "x-forwarded-for",
  "x-forwarded-port",
  "x-forwarded-proto",
  "x-real-ip",
  "x-envoy-attempt-count",
  "x-envoy-decorator-operation",
  "x-envoy-expected-rq-timeout-ms",
  "x-envoy-external-address",
  "x-envoy-internal",
];

const BY_LENGTH: string[][] = groupByLength(HARMLESS);

export function isHarmless(header: Pair): bool {
  const name = header.name;
  if (name.length < BY_LENGTH.length && name.isOneOf(BY_LENGTH[name.length])) return true;
  // Node's fetch sends this, and it asks for no language. Any other value may choose one.
  return name.is("accept-language") && header.value.is("*");
}

function groupByLength(names: string[]): string[][] {
  const groups: string[][] = [];
  for (let i = 0; i < names.length; i++) {
    while (groups.length <= names[i].length) groups.push([]);
    groups[names[i].length].push(names[i]);
  }
  return groups;
}
