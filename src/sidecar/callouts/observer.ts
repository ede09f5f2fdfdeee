import type { Amounts } from "../figures/amounts.ts";
import { timing } from "../figures/latency.ts";
import { nanosOf, type Prices } from "../figures/prices.ts";
import type { Recorder } from "../figures/recorder.ts";
import { splitOf } from "../figures/splits.ts";
import type { Hit, Miss } from "../lookups.ts";
import type { Accepted } from "../replies.ts";
import { Sampler } from "../review/sampler.ts";
import type { Settings } from "../settings.ts";
import type { Store } from "../stores/store.ts";
import type { Ticket } from "../ticket.ts";
import type { Lookup, StoreHead } from "./protocol.ts";

/** Turns callouts into figures and review samples. No callout waits for it, or fails by it. */
export class Observer {
  readonly prices: Prices;
  private readonly sampler: Sampler;

  constructor(
    private readonly store: Store,
    private readonly recorder: Recorder,
    settings: Settings,
  ) {
    this.prices = settings.prices;
    this.sampler = new Sampler(store, settings.review);
  }

  lookedUp(lookup: Lookup, answer: Hit | Miss): void {
    if (answer.embeddingsMs !== undefined) this.recorder.add({ embedded: 1 });
    if (!("reason" in answer)) {
      if (answer.draft) this.sampler.record(answer.draft).catch(ignore);
    } else if (answer.ticket && !answer.foreseen && !answer.behind && !lookup.policy.refresh) {
      splitOf(this.store.figures, lookup).then((name) => name && this.recorder.add({ [name]: 1 }), ignore);
    }
  }

  replied({ upstreamMs, tags }: StoreHead, { labels, draft, isComparison }: Ticket, { tokens, text }: Accepted): void {
    this.recorder.add(timing("upstream", upstreamMs));
    const nanos = nanosOf(this.prices, labels.model, tokens);
    if (nanos && !isComparison) this.recorder.add({ "spent.nanos": nanos, "spent.replies": 1 });
    if (draft) this.sampler.record(draft, { text, tags }).catch(ignore);
  }

  counted(tally: Amounts): void {
    this.recorder.add(tally);
  }
}

/** The store reports its own outages. */
function ignore(): void {}
