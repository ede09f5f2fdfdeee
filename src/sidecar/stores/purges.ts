/** What a purge can select an entry by. */
export interface Labels {
  readonly model: string;
  readonly namespaces: readonly string[];
  readonly tags: readonly string[];
  readonly vary: readonly (readonly [name: string, value: string])[];
}

/** `key`, `model`, `namespace`, `tag` or `vary.NAME`, and a value. */
export type Condition = readonly [name: string, value: string];
/** Covers the entries that meet all its conditions. With none, it covers everything. */
export type Selector = readonly Condition[];

export interface Position {
  /** Random. If the log is lost a new one starts, and every entry of an older epoch is dead. */
  readonly epoch: string;
  readonly mark: number;
}

interface Indexed {
  readonly conditions: readonly string[];
  mark: number;
}

const EVERYTHING = "";

/** A copy of the purge log in which a check costs the same however many purges there have been. */
export class PurgeIndex {
  mark = 0;
  /** By their first condition. */
  private readonly selectors = new Map<string, Map<string, Indexed>>();

  constructor(readonly epoch: string) {}

  add(mark: number, selector: Selector): void {
    const conditions = selector.map(spell);
    const first = conditions[0] ?? EVERYTHING;
    const alike = this.selectors.get(first) ?? new Map<string, Indexed>();
    const name = JSON.stringify(conditions);
    this.selectors.set(first, alike.set(name, { conditions, mark: Math.max(mark, alike.get(name)?.mark ?? 0) }));
    this.mark = Math.max(this.mark, mark);
  }

  /** Drops the records up to `mark`, whose entries have all been deleted. */
  forgetUpTo(mark: number): void {
    for (const [first, alike] of this.selectors) {
      for (const [name, indexed] of alike) if (indexed.mark <= mark) alike.delete(name);
      if (alike.size === 0) this.selectors.delete(first);
    }
  }

  covers(key: string, { labels, position }: { labels: Labels; position: Position }): boolean {
    if (position.epoch !== this.epoch) return true;
    if (position.mark >= this.mark) return false;
    const held = new Set([EVERYTHING, ...conditionsOf(key, labels).map(spell)]);
    for (const first of held) {
      for (const { conditions, mark } of this.selectors.get(first)?.values() ?? []) {
        if (mark > position.mark && conditions.every((condition) => held.has(condition))) return true;
      }
    }
    return false;
  }
}

/** Whether an entry meets every condition of `selector`. */
export function selects(selector: Selector, key: string, labels: Labels): boolean {
  const held = conditionsOf(key, labels).map(spell);
  return selector.every((condition) => held.includes(spell(condition)));
}

function conditionsOf(key: string, labels: Labels): Condition[] {
  return [
    ["key", key],
    ["model", labels.model],
    ...labels.namespaces.map((namespace): Condition => ["namespace", namespace]),
    ...labels.tags.map((tag): Condition => ["tag", tag]),
    ...labels.vary.map(([name, value]): Condition => [`vary.${name}`, value]),
  ];
}

function spell(condition: Condition): string {
  return JSON.stringify(condition);
}
