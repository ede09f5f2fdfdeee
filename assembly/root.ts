import { Budget } from "./budget";
import { Config } from "./config/config";
import { FreshIds } from "./fresh-id";
import { randomBytes } from "./host/system";
import { Memory } from "./memory";
import { SidecarClient } from "./sidecar/client";
import { Tally } from "./tally";

/** Whether Envoy sends body callbacks while the headers are paused: `allow_on_headers_stop_iteration`. */
export enum HeaderPause {
  Unknown,
  Works,
  /** Pausing stops the body too, so headers must go upstream before the lookup. */
  Hangs,
}

/** What the streams of one configured filter share on one worker. After a reload, two coexist. */
export class Root {
  readonly budget: Budget;
  readonly tally: Tally;
  readonly sidecar: SidecarClient;
  readonly memory: Memory = new Memory(randomBytes(16));
  readonly ids: FreshIds = new FreshIds(randomBytes(16));
  /** The streams that the next tick must look at. */
  readonly watched: Set<u32> = new Set<u32>();
  headerPause: HeaderPause = HeaderPause.Unknown;

  constructor(readonly config: Config) {
    const budget = new Budget();
    this.budget = budget;
    const tally = new Tally();
    this.tally = tally;
    this.sidecar = new SidecarClient(config.sidecarCluster, budget, tally);
  }
}
