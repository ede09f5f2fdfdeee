// The part of proxy-wasm ABI 0.2.1 that Idem uses. The compiler names an import's module after its
// file, so this one must stay `env`. Every call returns a status, where 0 is success.

export declare function proxy_log(level: u32, text: usize, size: u32): u32;
export declare function proxy_set_effective_context(contextId: u32): u32;
export declare function proxy_set_tick_period_milliseconds(period: u32): u32;
export declare function proxy_get_buffer_bytes(buffer: u32, from: u32, most: u32, outData: usize, outSize: usize): u32;
export declare function proxy_set_buffer_bytes(buffer: u32, from: u32, replaced: u32, data: usize, size: u32): u32;
export declare function proxy_get_header_map_pairs(map: u32, outData: usize, outSize: usize): u32;
export declare function proxy_replace_header_map_value(
  map: u32,
  name: usize,
  nameSize: u32,
  value: usize,
  valueSize: u32,
): u32;
export declare function proxy_remove_header_map_value(map: u32, name: usize, nameSize: u32): u32;
export declare function proxy_get_property(path: usize, pathSize: u32, outData: usize, outSize: usize): u32;
export declare function proxy_set_property(path: usize, pathSize: u32, value: usize, valueSize: u32): u32;
export declare function proxy_continue_stream(direction: u32): u32;
export declare function proxy_send_local_response(
  status: u32,
  details: usize,
  detailsSize: u32,
  body: usize,
  bodySize: u32,
  headers: usize,
  headersSize: u32,
  grpcStatus: i32,
): u32;
export declare function proxy_http_call(
  cluster: usize,
  clusterSize: u32,
  headers: usize,
  headersSize: u32,
  body: usize,
  bodySize: u32,
  trailers: usize,
  trailersSize: u32,
  timeoutMs: u32,
  outToken: usize,
): u32;
export declare function proxy_define_metric(kind: u32, name: usize, nameSize: u32, outId: usize): u32;
export declare function proxy_increment_metric(id: u32, amount: i64): u32;
