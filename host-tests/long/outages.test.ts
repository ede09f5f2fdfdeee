import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, test } from "vitest";
import { caching, caller } from "../support/client.ts";
import { FAULTS } from "../support/faults.ts";
import { echo, startLoad } from "../support/load.ts";
import { eventsOf, startEvents, startProvider } from "../support/provider.ts";
import { startEnvoy, startRedis, startSidecar, stopAll, until } from "../support/servers.ts";

afterAll(stopAll);

async function start(filter = {}) {
  const provider = Object.assign(await startProvider({ keepsCalls: false }), { handler: echo });
  const redis = await startRedis("appendonly yes");
  const sidecar = await startSidecar(redis);
  const gateway = await startEnvoy(sidecar, provider, { mode: "exact", ...filter });
  await caching(gateway);
  return { provider, redis, sidecar, gateway };
}

// Times are printed and not asserted: they belong to the machine.
test("no request of 100,000 fails or is altered while the sidecar and Redis break in every way", async () => {
  const rig = await start({ cache_ttl: 5 });
  const load = startLoad(rig.gateway, { connections: 8 });
  const recoveries = {};
  while (load.sent < 100_000) {
    for (const [victim, name, inflict] of FAULTS) {
      const mend = await inflict(rig[victim]);
      await sleep(2500);
      await mend();
      const mendedAt = performance.now();
      await until(() => load.lastHitAt > mendedAt, "a hit");
      recoveries[`${victim} ${name}`] = Math.max(
        recoveries[`${victim} ${name}`] ?? 0,
        Math.round(performance.now() - mendedAt),
      );
      await sleep(1500);
    }
  }
  const { sent, statuses, slowestMs, faults } = await load.stop();
  console.log({ sent, statuses, slowestMs, recoveries });
  expect(faults).toEqual([]);
  rig.provider.close();
});

test("a reply that streams for a minute arrives whole and is cached", async () => {
  const { provider, gateway } = await start();
  const words = Array.from({ length: 60 }, (_, i) => ` w${i}`);
  provider.script.push(async (response) => {
    startEvents(response);
    for (const event of eventsOf(words)) await sleep(1000, response.write(event));
    response.end();
  });
  const ask = caller(gateway);
  const replies = [await ask("What is a leap year?", { fields: { stream: true } }), await ask("What is a leap year?")];
  expect(replies).toMatchObject([
    { status: "Miss", content: words.join("") },
    { status: "Hit", content: words.join("") },
  ]);
  provider.close();
});
