import { Bytes } from "../bytes/bytes";
import { proxy_define_metric, proxy_increment_metric } from "./env";
import { OUT_DATA } from "./memory";

const COUNTER: u32 = 0;

/** Envoy allocates on every definition, so each name is defined once. Names come from closed lists. */
const ids: Map<string, u32> = new Map<string, u32>();

export function count(name: string, amount: i64 = 1): void {
  // Envoy treats an increment of zero as an error.
  if (amount <= 0) return;
  if (!ids.has(name)) {
    const bytes = Bytes.of(`idem.${name}`);
    if (proxy_define_metric(COUNTER, bytes.start, bytes.length, OUT_DATA) !== 0) return;
    ids.set(name, load<u32>(OUT_DATA));
  }
  proxy_increment_metric(ids.get(name), amount);
}
