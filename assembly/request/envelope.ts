import { Bytes, NO_BYTES } from "../bytes/bytes";
import { decodePairs, Pair, sortPairs } from "../bytes/pairs";
import { Writer } from "../bytes/writer";
import { Config } from "../config/config";
import { Format } from "../formats/format";
import { Property } from "../host/properties";
import { isHarmless } from "./harmless";
import { Parts } from "./parts";

const ROUTE: Property = new Property(["xds", "route_name"]);
export const CLUSTER: Property = new Property(["xds", "cluster_name"]);
/** Every filter's dynamic metadata: a route can turn any of it into a header after Idem has run. */
const METADATA: Property = new Property(["metadata", "filter_metadata"]);
const CLIENT_CERTIFICATE: Property = new Property(["connection", "sha256_peer_certificate_digest"]);
const MAX_METADATA_DEPTH: i32 = 16;

/** Every part of the scope that lies outside the body. */
export class Envelope {
  constructor(
    readonly bytes: Bytes,
    /** The same, and then what the target says of the delivery. */
    readonly withDelivery: Bytes,
    /** The value of each `vary_by` name, in the configuration's order. */
    readonly varied: Bytes[],
    /** Where the route ends in `bytes`, and then the identity. */
    private readonly routeEnd: i32,
    private readonly identityEnd: i32,
    private readonly target: Bytes,
    private readonly headers: Pair[],
  ) {}

  describe(parts: Parts): void {
    parts.add("route", NO_BYTES, this.bytes.slice(0, this.routeEnd));
    parts.add(
      this.varied.length > 0 ? "vary" : "identity",
      NO_BYTES,
      this.bytes.slice(this.routeEnd, this.identityEnd),
    );
    parts.add("path", NO_BYTES, this.target);
    for (let i = 0; i < this.headers.length; i++) parts.add("header", this.headers[i].name, this.headers[i].value);
  }
}

/** Null if the request lacks a part of its identity that `vary_by` names. */
export function readEnvelope(config: Config, headers: Pair[], format: Format | null): Envelope | null {
  const out = new Writer(512).field(ROUTE.read()).field(CLUSTER.read());
  const routeEnd = out.length;
  const varied: Bytes[] = [];
  for (let i = 0; i < config.varyBy.length; i++) {
    const value = config.varyBy[i].property.read();
    if (value.length === 0) return null;
    varied.push(value);
    writeProperty(out.field(Bytes.of(config.varyBy[i].name)), value, 0);
  }
  if (varied.length === 0) writeProperty(out.field(CLIENT_CERTIFICATE.read()), METADATA.read(), 0);
  const identityEnd = out.length;

  const counted: Pair[] = [];
  let target = NO_BYTES;
  for (let i = 0; i < headers.length; i++) {
    if (headers[i].name.is(":path")) target = headers[i].value;
    else if (!isHarmless(headers[i]) && !headers[i].name.isOneOf(config.ignoreHeaders)) counted.push(headers[i]);
  }
  const scopedTarget = format === null ? target : format.scopedTarget(target);
  out.field(scopedTarget);
  sortPairs(counted);
  for (let i = 0; i < counted.length; i++) out.field(counted[i].name).field(counted[i].value);
  const scoped = out.length;
  const all = out.field(target).view();
  return new Envelope(all.slice(0, scoped), all, varied, routeEnd, identityEnd, scopedTarget, counted);
}

/** Envoy lists a struct's keys in an order that changes from one request to the next. */
function writeProperty(out: Writer, value: Bytes, depth: i32): void {
  const pairs = depth < MAX_METADATA_DEPTH ? decodePairs(value) : null;
  if (pairs === null) {
    out.byte(0).field(value);
    return;
  }
  // A list arrives as pairs without values, and its order counts.
  if (pairs.some((pair: Pair): bool => pair.value.length > 0)) sortPairs(pairs);
  out.byte(1).u32(pairs.length);
  for (let i = 0; i < pairs.length; i++) {
    writeProperty(out, pairs[i].name, depth + 1);
    // ext_authz records how long its check took beside the identity.
    if (!pairs[i].name.is("ext_authz_duration")) writeProperty(out, pairs[i].value, depth + 1);
  }
}

/** A `vary_by` value as an operator would type it in a purge. Numbers arrive as eight untyped bytes. */
export function spellProperty(value: Bytes): string {
  // No text of eight bytes holds a control character; every whole double below 2^45 starts with a zero.
  if (value.length !== 8 || value.indexOf(0) < 0) return value.toString();
  const number = load<f64>(value.start);
  return abs(number) >= 1 && number === floor(number) ? (<i64>number).toString() : load<i64>(value.start).toString();
}
