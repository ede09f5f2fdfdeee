// The filter's side of proxy-wasm ABI 0.2.1: routes Envoy's callbacks to roots and exchanges.

import { Config } from "./config/config";
import { readConfig } from "./config/read-config";
import { Exchange } from "./exchange";
import { Action } from "./host/http";
import { Level, log } from "./host/log";
import { allocate } from "./host/memory";
import { Buffer, enterContext, now, readBuffer, setTickPeriod } from "./host/system";
import { Reason } from "./reasons";
import { Root } from "./root";
import { readAnswer } from "./sidecar/answer";

const TICK_MS: i32 = 20;

// A reload keeps the VM and its globals, so all state hangs from a context's id.
const roots: Map<u32, Root> = new Map<u32, Root>();
const exchanges: Map<u32, Exchange> = new Map<u32, Exchange>();

function exchangeOf(id: u32): Exchange | null {
  return exchanges.has(id) ? exchanges.get(id) : null;
}

export function proxy_abi_version_0_2_1(): void {}

export function proxy_on_memory_allocate(size: i32): usize {
  return allocate(size);
}

export function proxy_on_context_create(id: u32, rootId: u32): void {
  if (roots.has(rootId)) exchanges.set(id, new Exchange(roots.get(rootId), id));
}

export function proxy_on_configure(rootId: u32, size: i32): bool {
  const config = new Config();
  const error = readConfig(readBuffer(Buffer.Configuration, size), config);
  if (error !== "") {
    log(Level.Error, error);
    return false;
  }
  const credentials = config.ignoredCredentials;
  if (credentials.length > 0) {
    log(
      Level.Warn,
      `ignore_headers holds ${credentials.join(", ")}: a hit never reaches the provider's authentication, so anyone gets cached answers unless an auth filter runs before Idem`,
    );
  }
  roots.set(rootId, new Root(config));
  setTickPeriod(TICK_MS);
  return true;
}

export function proxy_on_tick(rootId: u32): void {
  if (!roots.has(rootId)) return;
  const root = roots.get(rootId);
  const time = now();
  root.sidecar.onTick(time);
  root.memory.onTick(time);
  if (root.watched.size === 0) return;
  const watched = root.watched.values();
  for (let i = 0; i < watched.length; i++) {
    const exchange = exchangeOf(watched[i]);
    if (exchange !== null && enterContext(watched[i])) exchange.onTick(time);
  }
}

export function proxy_on_http_call_response(
  rootId: u32,
  token: u32,
  headers: i32,
  bodySize: i32,
  _trailers: i32,
): void {
  if (!roots.has(rootId)) return;
  const sidecar = roots.get(rootId).sidecar;
  const callout = sidecar.onResponse(token, headers > 0, bodySize);
  if (callout === null) return;
  // Envoy may let the filter enter a stream that it has deleted, so the table decides.
  const exchange = exchangeOf(callout.streamId);
  if (exchange !== null && exchange.awaitsLookup && enterContext(callout.streamId)) {
    exchange.onLookupResponse(callout);
    return;
  }
  const unwanted = readAnswer(callout.frame, callout.sentAt);
  if (unwanted !== null) sidecar.release(unwanted.lease, Reason.UNFINISHED);
}

export function proxy_on_request_headers(id: u32, _count: i32, isLast: bool): Action {
  const exchange = exchangeOf(id);
  return exchange === null ? Action.Continue : exchange.onRequestHeaders(isLast);
}

export function proxy_on_request_body(id: u32, size: i32, isLast: bool): Action {
  const exchange = exchangeOf(id);
  return exchange === null ? Action.Continue : exchange.onRequestBody(size, isLast);
}

export function proxy_on_request_trailers(id: u32, _count: i32): Action {
  const exchange = exchangeOf(id);
  return exchange === null ? Action.Continue : exchange.onRequestTrailers();
}

export function proxy_on_response_headers(id: u32, _count: i32, isLast: bool): Action {
  const exchange = exchangeOf(id);
  if (exchange !== null) exchange.onResponseHeaders(isLast);
  return Action.Continue;
}

export function proxy_on_response_body(id: u32, size: i32, isLast: bool): Action {
  const exchange = exchangeOf(id);
  if (exchange !== null) exchange.onResponseBody(size, isLast);
  return Action.Continue;
}

export function proxy_on_response_trailers(id: u32, _count: i32): Action {
  const exchange = exchangeOf(id);
  if (exchange !== null) exchange.onResponseTrailers();
  return Action.Continue;
}

export function proxy_on_log(id: u32): void {
  const exchange = exchangeOf(id);
  if (exchange !== null) exchange.publish();
}

export function proxy_on_done(_id: u32): bool {
  return true;
}

export function proxy_on_delete(id: u32): void {
  const exchange = exchangeOf(id);
  if (exchange !== null) exchange.onEnd();
  exchanges.delete(id);
  roots.delete(id);
}
