import { randomFillSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { decodePairs, encodePairs, type Pairs } from "./pairs.ts";
import { Stream } from "./stream.ts";

export const FILTER_WASM: string = fileURLToPath(new URL("../../build/idem.wasm", import.meta.url));

const ROOT = 1;
const OK = 0;
const NOT_FOUND = 1;
const BAD_ARGUMENT = 2;
const ERROR_LEVEL = 4;
const [REQUEST_HEADERS, RESPONSE_HEADERS] = [0, 2];
const [REQUEST_BODY, RESPONSE_BODY] = [0, 1];

export interface Callout {
  readonly path: string;
  readonly headers: Record<string, string>;
  readonly body: Buffer;
  readonly timeoutMs: number;
  /** Without a status, the connection was reset. */
  answer(status?: number, body?: Buffer): void;
}

type Exports = Record<string, (...args: number[]) => number> & { memory: WebAssembly.Memory };

let compiled: WebAssembly.Module | undefined;

/** Runs the shipped `.wasm` as one Envoy worker would, so that tools and tests share its logic. */
export class FilterHost {
  readonly logs: { level: number; message: string }[] = [];
  readonly counters: Record<string, number> = {};
  /** Those that the filter has made and nobody has taken yet. */
  readonly callouts: Callout[] = [];
  /** Set it to have Envoy refuse every callout, as it does for an unknown cluster. */
  refusesCallouts = false;
  /** Why the filter refused its configuration, if it did. */
  readonly configError: string | undefined;

  private readonly exports: Exports;
  private readonly streams = new Map<number, Stream>();
  private readonly metricNames: string[] = [];
  private readonly environment: Buffer;
  private effective = ROOT;
  private lastId = ROOT;
  private nowMs = 1000;
  /** The configuration, or a callout's response, while the filter may read it. */
  private delivered: { headers: Pairs; body: Buffer };

  constructor(config: string | Buffer, environment: Record<string, string> = {}) {
    compiled ??= new WebAssembly.Module(readFileSync(FILTER_WASM));
    this.environment = Buffer.from(
      Object.entries(environment)
        .map(([name, value]) => `${name}=${value}\0`)
        .join(""),
    );
    this.exports = new WebAssembly.Instance(compiled, {
      env: this.proxyCalls(),
      wasi_snapshot_preview1: this.wasiCalls(),
    }).exports as Exports;
    this.delivered = { headers: [], body: Buffer.from(config) };
    this.enter(ROOT, "_initialize");
    this.enter(ROOT, "proxy_on_context_create", 0);
    const isAccepted = this.enter(ROOT, "proxy_on_configure", this.delivered.body.length);
    this.configError = isAccepted
      ? undefined
      : this.logs.find(({ level }) => level === ERROR_LEVEL)?.message.replace(/^idem: /, "");
  }

  get memoryBytes(): number {
    return this.exports.memory.buffer.byteLength;
  }

  open(headers: Pairs, properties: Stream["properties"] = {}): Stream {
    const id = ++this.lastId;
    const stream = new Stream(
      (callback, ...args) => {
        const result = this.enter(id, callback, ...args);
        if (callback === "proxy_on_delete") this.streams.delete(id);
        return result;
      },
      headers,
      properties,
    );
    this.streams.set(id, stream);
    this.enter(id, "proxy_on_context_create", ROOT);
    return stream;
  }

  /** Time passes only here. */
  advance(milliseconds: number): void {
    this.nowMs += milliseconds;
  }

  tick(): void {
    this.enter(ROOT, "proxy_on_tick");
  }

  private enter(id: number, callback: string, ...args: number[]): number {
    this.effective = id;
    return (this.exports[callback] as Exports[string])(id, ...args);
  }

  private get stream(): Stream {
    const stream = this.streams.get(this.effective);
    if (!stream) throw new Error(`the filter used context ${this.effective}, which is not a live stream`);
    return stream;
  }

  private view(at: number, size: number): Buffer {
    return Buffer.from(this.exports.memory.buffer, at, size);
  }

  private text(at: number, size: number): string {
    return this.view(at, size).toString();
  }

  private give(bytes: Buffer, outData: number, outSize: number): number {
    const at = bytes.length === 0 ? 0 : (this.exports.proxy_on_memory_allocate as Exports[string])(bytes.length);
    bytes.copy(this.view(at, bytes.length));
    this.view(outData, 4).writeUInt32LE(at);
    this.view(outSize, 4).writeUInt32LE(bytes.length);
    return OK;
  }

  private proxyCalls(): WebAssembly.ModuleImports {
    const headersOf = (map: number): "requestHeaders" | "responseHeaders" =>
      map === REQUEST_HEADERS ? "requestHeaders" : "responseHeaders";
    const removeHeader = (map: number, name: number, size: number): number => {
      this.stream[headersOf(map)] = this.stream[headersOf(map)].filter(([other]) => other !== this.text(name, size));
      return OK;
    };
    return {
      proxy_log: (level: number, at: number, size: number) =>
        this.logs.push({ level, message: this.text(at, size) }) && OK,
      proxy_set_tick_period_milliseconds: () => OK,
      // Like Envoy at its worst, this accepts a stream that is gone. Using one throws.
      proxy_set_effective_context: (id: number) => {
        this.effective = id;
        return OK;
      },
      proxy_get_buffer_bytes: (buffer: number, from: number, most: number, outData: number, outSize: number) => {
        const bytes = buffer === REQUEST_BODY || buffer === RESPONSE_BODY ? this.stream.chunk : this.delivered.body;
        return this.give(bytes.subarray(from, from + most), outData, outSize);
      },
      proxy_set_buffer_bytes: (_buffer: number, _from: number, replaced: number, at: number, size: number) => {
        this.stream.chunk = Buffer.concat([this.view(at, size), this.stream.chunk.subarray(replaced)]);
        return OK;
      },
      proxy_get_header_map_pairs: (map: number, outData: number, outSize: number) => {
        const pairs =
          map === REQUEST_HEADERS
            ? this.stream.requestHeaders
            : map === RESPONSE_HEADERS
              ? this.stream.responseHeaders
              : this.delivered.headers;
        return this.give(encodePairs(pairs), outData, outSize);
      },
      proxy_remove_header_map_value: removeHeader,
      proxy_replace_header_map_value: (
        map: number,
        name: number,
        nameSize: number,
        value: number,
        valueSize: number,
      ) => {
        removeHeader(map, name, nameSize);
        this.stream[headersOf(map)].push([this.text(name, nameSize), this.text(value, valueSize)]);
        return OK;
      },
      proxy_get_property: (path: number, size: number, outData: number, outSize: number) => {
        const value = this.stream.properties[this.text(path, size).replaceAll("\0", "/")];
        return value === undefined ? NOT_FOUND : this.give(Buffer.from(value), outData, outSize);
      },
      proxy_set_property: (path: number, pathSize: number, value: number, valueSize: number) => {
        this.stream.filterState[this.text(path, pathSize)] = this.text(value, valueSize);
        return OK;
      },
      proxy_continue_stream: () => {
        this.stream.resume();
        return OK;
      },
      proxy_send_local_response: (
        status: number,
        details: number,
        detailsSize: number,
        body: number,
        bodySize: number,
        headers: number,
        headersSize: number,
      ) => {
        if (this.stream.localReply) throw new Error("a second local reply hangs the client");
        const pairs = decodePairs(this.view(headers, headersSize));
        this.stream.localReply = {
          status,
          details: this.text(details, detailsSize),
          headers: Object.fromEntries(pairs),
          body: Buffer.from(this.view(body, bodySize)),
        };
        return OK;
      },
      proxy_http_call: (...args: number[]) => this.dispatch(args),
      proxy_define_metric: (_kind: number, name: number, size: number, outId: number) => {
        this.view(outId, 4).writeUInt32LE(this.metricNames.push(this.text(name, size)) - 1);
        return OK;
      },
      proxy_increment_metric: (id: number, amount: bigint) => {
        const name = this.metricNames[id] as string;
        this.counters[name] = (this.counters[name] ?? 0) + Number(amount);
        return OK;
      },
    };
  }

  private dispatch([
    ,
    ,
    headersAt = 0,
    headersSize = 0,
    bodyAt = 0,
    bodySize = 0,
    ,
    ,
    timeoutMs = 0,
    outToken = 0,
  ]: number[]): number {
    if (this.refusesCallouts) return BAD_ARGUMENT;
    const token = ++this.lastId;
    const headers = Object.fromEntries(decodePairs(this.view(headersAt, headersSize)));
    const answer = (status?: number, body: Buffer = Buffer.alloc(0)): void => {
      this.delivered = { headers: status === undefined ? [] : [[":status", String(status)]], body };
      this.enter(ROOT, "proxy_on_http_call_response", token, this.delivered.headers.length, body.length, 0);
    };
    this.callouts.push({
      path: headers[":path"] ?? "",
      headers,
      body: Buffer.from(this.view(bodyAt, bodySize)),
      timeoutMs,
      answer,
    });
    this.view(outToken, 4).writeUInt32LE(token);
    return OK;
  }

  private wasiCalls(): WebAssembly.ModuleImports {
    return {
      clock_time_get: (_clock: number, _precision: bigint, out: number) =>
        this.view(out, 8).writeBigUInt64LE(BigInt(Math.round(this.nowMs * 1e6))) && OK,
      random_get: (at: number, size: number) => randomFillSync(this.view(at, size)) && OK,
      environ_sizes_get: (outCount: number, outSize: number) => {
        this.view(outCount, 4).writeUInt32LE(this.environment.filter((byte) => byte === 0).length);
        this.view(outSize, 4).writeUInt32LE(this.environment.length);
        return OK;
      },
      // The filter splits the text itself and never reads the pointers.
      environ_get: (_outPointers: number, outText: number) => {
        this.environment.copy(this.view(outText, this.environment.length));
        return OK;
      },
    };
  }
}
