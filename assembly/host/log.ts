import { Bytes } from "../bytes/bytes";
import { proxy_log } from "./env";

export enum Level {
  Info = 2,
  Warn = 3,
  Error = 4,
}

export function log(level: Level, message: string): void {
  const text = Bytes.of(`idem: ${message}`);
  proxy_log(level, text.start, text.length);
}

/** Replaces the runtime's `abort`, which imports a function that Envoy lacks. */
export function abortFilter(message: string | null, file: string | null, line: u32, _column: u32): void {
  log(Level.Error, `${message === null ? "aborted" : message} at ${file === null ? "?" : file}:${line}`);
  unreachable();
}
