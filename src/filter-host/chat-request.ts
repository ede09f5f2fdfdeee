import type { FilterHost } from "./filter-host.ts";
import type { Stream } from "./stream.ts";

/** Sends the filter a chat request that holds one question. */
export function sendQuestion(
  host: FilterHost,
  question: string,
  headers: Readonly<Record<string, string>> = {},
): Stream {
  const body = JSON.stringify({ model: "idem", messages: [{ role: "user", content: question }] });
  return host
    .open(Object.entries({ ":method": "POST", ":path": "/v1/chat/completions", ...headers }))
    .sendHeaders()
    .sendBody(body);
}

/** The operator's matching settings, without those that only make sense for live traffic. */
export function offline(filter: Readonly<Record<string, unknown>>): string {
  return JSON.stringify({
    ...filter,
    mode: filter.mode === "exact" ? "exact" : "semantic",
    vary_by: null,
    renew_ttl_up_to: null,
    cache_ttl: 86_400,
    timeout_ms: 60_000,
    coalesce_ms: 0,
    stop_on_failure: true,
  });
}
