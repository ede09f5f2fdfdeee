import { Bytes, NO_BYTES } from "../bytes/bytes";
import { decodePairs, encodePairs, Pair } from "../bytes/pairs";
import {
  proxy_continue_stream,
  proxy_get_header_map_pairs,
  proxy_http_call,
  proxy_remove_header_map_value,
  proxy_replace_header_map_value,
  proxy_send_local_response,
  proxy_set_buffer_bytes,
} from "./env";
import { OUT_DATA, OUT_SIZE, takeResult } from "./memory";
import { Buffer } from "./system";

export enum HeaderMap {
  Request = 0,
  Response = 2,
  Callout = 6,
}

/** What a stream callback tells Envoy. */
export enum Action {
  Continue = 0,
  /** For headers and trailers. */
  Pause = 1,
  /** Envoy keeps the chunk, and stops reading from the client if its buffer fills. */
  HoldChunk = 2,
  /** Envoy forgets the chunk. */
  DropChunk = 3,
}

export function readHeaders(map: HeaderMap): Pair[] {
  proxy_get_header_map_pairs(map, OUT_DATA, OUT_SIZE);
  const pairs = decodePairs(takeResult());
  return pairs === null ? [] : pairs;
}

export function setHeader(map: HeaderMap, name: string, value: string): void {
  const nameBytes = Bytes.of(name);
  const valueBytes = Bytes.of(value);
  proxy_replace_header_map_value(map, nameBytes.start, nameBytes.length, valueBytes.start, valueBytes.length);
}

export function removeHeader(map: HeaderMap, name: Bytes): void {
  proxy_remove_header_map_value(map, name.start, name.length);
}

export function emptyRequestChunk(size: i32): void {
  proxy_set_buffer_bytes(Buffer.RequestBody, 0, size, 0, 0);
}

export function prependToRequestChunk(bytes: Bytes): void {
  proxy_set_buffer_bytes(Buffer.RequestBody, 0, 0, bytes.start, bytes.length);
}

export function resumeRequest(): void {
  proxy_continue_stream(0);
}

/** At most once for a stream: a second local reply hangs the client. */
export function reply(status: i32, details: string, headers: string[], body: Bytes): void {
  const detailBytes = Bytes.of(details);
  const pairs = encodePairs(headers);
  const notGrpc = -1;
  proxy_send_local_response(
    status,
    detailBytes.start,
    detailBytes.length,
    body.start,
    body.length,
    pairs.start,
    pairs.length,
    notGrpc,
  );
}

/** The callout's token, or -1 if Envoy refused it, in which case no callback follows. */
export function dispatch(cluster: Bytes, headers: Bytes, body: Bytes, timeoutMs: i32): i64 {
  const status = proxy_http_call(
    cluster.start,
    cluster.length,
    headers.start,
    headers.length,
    body.start,
    body.length,
    NO_BYTES.start,
    0,
    timeoutMs,
    OUT_DATA,
  );
  return status === 0 ? <i64>load<u32>(OUT_DATA) : -1;
}
