import { freePort } from "../../dist/runtime/ports.js";
import { command, startRedis, until } from "./servers.ts";

/** Three masters that share the slots. */
export async function startCluster() {
  const nodes = [];
  for (const [first, last] of [
    [0, 5460],
    [5461, 10_922],
    [10_923, 16_383],
  ]) {
    const bus = await freePort();
    const node = await startRedis(`cluster-enabled yes\ncluster-port ${bus}\nappendonly yes`);
    await command(node, "CLUSTER", "ADDSLOTSRANGE", first, last);
    if (nodes[0]) await command(nodes[0], "CLUSTER", "MEET", "127.0.0.1", node.port, bus);
    nodes.push(node);
  }
  for (const node of nodes)
    await until(async () => (await command(node, "CLUSTER", "INFO")).includes("cluster_state:ok"), "the cluster");
  return { nodes, settings: { cluster_nodes: [{ ip: "127.0.0.1", port: nodes[0].port }] } };
}

/** A master, a replica and a sentinel. */
export async function startSentinel() {
  const master = await startRedis("repl-diskless-sync-delay 0");
  const replica = await startRedis(`replicaof 127.0.0.1 ${master.port}`);
  await until(async () => (await command(master, "INFO", "replication")).includes("state=online"), "the replica");
  const sentinel = await startRedis(
    `sentinel monitor idem 127.0.0.1 ${master.port} 1\nsentinel down-after-milliseconds idem 1000\nsentinel failover-timeout idem 3000`,
    ["--sentinel"],
  );
  await until(
    async () =>
      (await command(sentinel, "SENTINEL", "REPLICAS", "idem")).flat().join().includes("master-link-status,ok"),
    "the sentinel",
  );
  return {
    master,
    replica,
    settings: { sentinel_master: "idem", sentinel_nodes: [{ host: "127.0.0.1", port: sentinel.port }] },
  };
}
