import { Bytes } from "../bytes/bytes";
import { proxy_get_buffer_bytes, proxy_set_effective_context, proxy_set_tick_period_milliseconds } from "./env";
import { OUT_DATA, OUT_SIZE, takeResult } from "./memory";
import { clock_time_get, environ_get, environ_sizes_get, random_get } from "./wasi_snapshot_preview1";

const MONOTONIC_CLOCK: u32 = 1;

export enum Buffer {
  RequestBody = 0,
  ResponseBody = 1,
  CalloutBody = 4,
  Configuration = 7,
}

export function readBuffer(buffer: Buffer, size: i32): Bytes {
  if (size > 0) proxy_get_buffer_bytes(buffer, 0, size, OUT_DATA, OUT_SIZE);
  return takeResult();
}

/** Milliseconds on a clock that only this VM can read, so only differences leave it. */
export function now(): f64 {
  clock_time_get(MONOTONIC_CLOCK, 0, OUT_DATA);
  return <f64>load<u64>(OUT_DATA) / 1e6;
}

export function randomBytes(size: i32): Bytes {
  const bytes = Bytes.wrap(new ArrayBuffer(size));
  random_get(bytes.start, size);
  return bytes;
}

/** A variable from `vm_config.environment_variables`, or "". */
export function environment(name: string): string {
  environ_sizes_get(OUT_DATA, OUT_SIZE);
  const pointers = Bytes.wrap(new ArrayBuffer(load<i32>(OUT_DATA) * 4));
  const text = Bytes.wrap(new ArrayBuffer(load<i32>(OUT_SIZE)));
  environ_get(pointers.start, text.start);
  const variables = text.toString().split("\0");
  for (let i = 0; i < variables.length; i++) {
    if (variables[i].startsWith(`${name}=`)) return variables[i].substring(name.length + 1);
  }
  return "";
}

/** Points later host calls at a context. Success does not prove that a stream is still alive. */
export function enterContext(id: u32): bool {
  return proxy_set_effective_context(id) === 0;
}

export function setTickPeriod(milliseconds: i32): void {
  proxy_set_tick_period_milliseconds(milliseconds);
}
