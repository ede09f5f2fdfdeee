import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, test } from "vitest";
import { caching, caller } from "../support/client.ts";
import { echo, startLoad } from "../support/load.ts";
import { eventsOf, startEvents, startProvider } from "../support/provider.ts";
import { command, startEnvoy, startRedis, startSidecar, stopAll } from "../support/servers.ts";

const MINUTES = 15;
afterAll(stopAll);

// Memory is printed and not asserted. What is asserted is that nothing fails and nothing is left.
test("a soak with short TTLs, unique prompts, aborted streams and purges leaves nothing behind", async () => {
  const provider = await startProvider({ keepsCalls: false });
  provider.handler = (response, call) =>
    call.json.model === "endless"
      ? startEvents(response).write(eventsOf(["x".repeat(20_000)])[1])
      : echo(response, call);
  const redis = await startRedis();
  const sidecar = await startSidecar(redis, { mode: "semantic" });
  const gateways = [
    await startEnvoy(sidecar, provider, { cache_ttl: 5 }),
    await startEnvoy(sidecar, provider, { cache_ttl: 5, mode: "exact" }),
  ];
  await caching(gateways[0]);
  const loads = [
    startLoad(gateways[0], { connections: 1, pauseMs: 1000 }),
    startLoad(gateways[1], { connections: 1, pauseMs: 20 }),
  ];
  const rows = [];
  for (let minute = 1; minute <= MINUTES; minute++) {
    for (const end = Date.now() + 60_000; Date.now() < end; ) {
      await caller(gateways[1])("What is a leap year?", {
        fields: { model: "endless", stream: true },
        signal: AbortSignal.timeout(100),
      }).catch(() => {});
    }
    await fetch(`${sidecar.admin}/ai-semantic-cache?tag=${minute}`, { method: "DELETE" });
    const [envoy, exactEnvoy, node, store] = [...gateways, sidecar, redis].map(({ residentBytes }) =>
      Math.round(residentBytes / 1e6),
    );
    rows.push({ minute, requests: loads[0].sent + loads[1].sent, envoy, exactEnvoy, sidecar: node, redis: store });
  }
  console.table(rows);
  for (const load of loads) expect((await load.stop()).faults).toEqual([]);
  await sleep(8000);
  expect((await command(redis, "KEYS", "*")).filter((key) => !/\{(?:purges|figures|review)\}/.test(key))).toEqual([]);
  provider.close();
});
