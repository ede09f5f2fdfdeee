import { Bytes } from "../bytes/bytes";
import { proxy_get_property, proxy_set_property } from "./env";
import { OUT_DATA, OUT_SIZE, takeResult } from "./memory";

/** One of Envoy's attributes. A segment may hold dots, as `envoy.filters.http.jwt_authn` does. */
export class Property {
  private readonly path: Bytes;

  constructor(segments: string[]) {
    this.path = Bytes.of(segments.join("\0"));
  }

  /** Untyped bytes: text as it is, numbers little-endian, maps as pairs. None if it is missing. */
  read(): Bytes {
    proxy_get_property(this.path.start, this.path.length, OUT_DATA, OUT_SIZE);
    return takeResult();
  }

  readInteger(): i64 {
    const bytes = this.read();
    return bytes.length === 8 ? load<i64>(bytes.start) : 0;
  }

  /** Sets filter state, which an access log reads as `%FILTER_STATE(wasm.NAME:PLAIN)%`. */
  write(value: string): void {
    const bytes = Bytes.of(value);
    proxy_set_property(this.path.start, this.path.length, bytes.start, bytes.length);
  }
}
