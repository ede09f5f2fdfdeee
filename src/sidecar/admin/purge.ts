import { setTimeout as sleep } from "node:timers/promises";
import type { Condition, Selector } from "../stores/purges.ts";
import type { Store } from "../stores/store.ts";
import { UserError } from "../user-error.ts";

/** The filter uses a lookup's result for one second from when it asked. The rest allows for clocks that run at different rates. */
const FILTER_MEMORY_MS = 1000 + 25;
const PARAMETER = /^(?:tag|namespace|model|vary\..+)$/s;

/** A parameter that is misspelt or empty must never widen a purge, so it is an error. */
export function selectorOf(query: string): Selector {
  const conditions = [...new URLSearchParams(query)];
  if (query !== "" && conditions.length === 0)
    throw new UserError("The query names no parameter. Leave out the ? to purge everything.");
  return conditions.map(([name, value], i): Condition => {
    if (!PARAMETER.test(name))
      throw new UserError(`Unknown parameter ${JSON.stringify(name)}. Use tag, namespace, model or vary.NAME.`);
    if (value.trim() === "") throw new UserError(`The parameter ${JSON.stringify(name)} is empty.`);
    // "Either" and "both" are equally likely to be meant, and the wrong guess leaves stale answers.
    if (conditions.findIndex(([other]) => other === name) < i)
      throw new UserError(`The parameter ${JSON.stringify(name)} is given twice. Purge one value at a time.`);
    if (name === "tag" && value.includes(",")) throw new UserError("A tag holds no comma. Purge one tag at a time.");
    return [name, name === "tag" ? value.trim() : value];
  });
}

/** When this resolves, no worker of any gateway serves what `selector` covers. */
export async function purge(stores: readonly Store[], selector: Selector): Promise<void> {
  const recordedAt = Math.max(...(await Promise.all(stores.map((store) => store.purge(selector)))));
  await outwaitFilters(recordedAt);
}

/** Resolves when no filter remembers a lookup from before `time`, by `performance.now()`. */
export async function outwaitFilters(time: number): Promise<void> {
  await sleep(Math.max(0, time + FILTER_MEMORY_MS - performance.now()));
}
