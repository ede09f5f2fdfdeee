import { saidBy } from "../formats/formats.ts";
import type { ReviewSettings } from "../settings.ts";
import type { Origin, Sample } from "../stores/review-store.ts";
import type { Store } from "../stores/store.ts";

/** A sample as a lookup knows it. The first of its origin's keys is the stored question's. */
export interface Draft {
  readonly sample: Omit<Sample, "answer" | "fresh" | "at">;
  readonly origin: Origin;
}

/** The upstream's answer to the asked question, and the tags that it named. */
export interface Fresh {
  readonly text?: string;
  readonly tags: readonly string[];
}

const LONGEST_ANSWER = 4000;

/** Keeps pairs for review, off the request's path. */
export class Sampler {
  constructor(
    private readonly store: Store,
    private readonly settings: ReviewSettings,
  ) {}

  async record({ sample, origin }: Draft, fresh?: Fresh): Promise<void> {
    const { max_samples: most, ttl } = this.settings;
    const entry = most > 0 ? await this.store.find(origin.keys[0] as string) : undefined;
    // Where the model is outside the scope, a purge by either model would have to reach the sample.
    if (!entry || entry.meta.labels.model !== origin.labels.model) return;
    const tags = [...new Set([...origin.labels.tags, ...entry.meta.labels.tags, ...(fresh?.tags ?? [])])];
    const answers = {
      answer: shortened(saidBy(entry.meta.format, entry.reply)),
      fresh: fresh?.text && shortened(fresh.text),
    };
    await this.store.reviews.addSample(
      { sample: { ...sample, ...answers, at: Date.now() }, origin: { ...origin, labels: { ...origin.labels, tags } } },
      most,
      ttl * 1000,
    );
  }
}

/** Reasoning comes first, so the end is kept too. */
function shortened(text: string): string {
  return text.length <= LONGEST_ANSWER
    ? text
    : `${text.slice(0, LONGEST_ANSWER / 2)} […] ${text.slice(-LONGEST_ANSWER / 2)}`;
}
