import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { freePort } from "../../dist/runtime/ports.js";
import { certificate } from "../support/certificate.ts";
import { caching, caller, PATIENT, post } from "../support/client.ts";
import { answerEmbeddings } from "../support/embedder.ts";
import { echo, startLoad } from "../support/load.ts";
import { startProvider } from "../support/provider.ts";
import { command, ready, startEnvoy, startRedis, startSidecar, stopAll } from "../support/servers.ts";
import { startCluster, startSentinel } from "../support/topologies.ts";

const QUESTION = "How long does standard shipping take?";
let provider = {};

beforeAll(async () => {
  provider = Object.assign(await startProvider({ keepsCalls: false }), { handler: echo });
});
afterEach(stopAll);
afterAll(() => provider.close());

async function gatewayOn(redis, { mode = "exact", env = {} } = {}) {
  const sidecar = await startSidecar(redis, { mode, env, args: ["--upstream", provider.url] });
  await ready(sidecar);
  const gateway = await startEnvoy(sidecar, provider, { mode, ...PATIENT });
  const purge = async (query = "") =>
    (await fetch(`${sidecar.admin}/ai-semantic-cache${query}`, { method: "DELETE" })).status;
  const api = async (path, method = "GET", body = undefined) =>
    (await fetch(sidecar.admin + path, { method, body: body && JSON.stringify(body) })).json();
  return Object.assign(gateway, { purge, api });
}

test("two Envoys and two sidecars on one store are one cache", async () => {
  const redis = await startRedis();
  const [first, second] = await Promise.all([gatewayOn(redis), gatewayOn(redis)]);
  const ask = caller(first);
  await ask(QUESTION);
  expect((await ask(QUESTION, { via: second })).status).toBe("Hit");
  expect(await first.purge()).toBe(204);
  expect((await ask(QUESTION, { via: second })).status).toBe("Miss");
});

test("Redis with a user, a password and TLS works, and its certificate is checked", async () => {
  const { keyFile, certFile } = certificate();
  const port = await freePort();
  await startRedis(
    `tls-port ${port}\ntls-cert-file ${certFile}\ntls-key-file ${keyFile}\ntls-auth-clients no\nuser default off\nuser idem on >s3cret ~idem:* +@all`,
  );
  const settings = { port, ssl: true, server_name: "localhost", username: "idem", password: "s3cret", database: 2 };
  const env = { NODE_EXTRA_CA_CERTS: certFile };
  const gateway = await gatewayOn(settings, { env });
  await caching(gateway);
  expect(await gateway.purge()).toBe(204);
  for (const [sidecar, cause] of [
    [await startSidecar(settings), /self.signed/],
    [await startSidecar({ ...settings, password: "wrong" }, { env }), /WRONGPASS/],
  ]) {
    await expect
      .poll(async () => (await (await fetch(`${sidecar.admin}/ready`)).json()).message, { timeout: 10_000 })
      .toMatch(cause);
  }
});

test("a cluster of three nodes matches by meaning, and purges on every node", async () => {
  const { nodes, settings } = await startCluster();
  const gateway = await gatewayOn(settings, { mode: "semantic" });
  const callers = Array.from({ length: 24 }, () => caller(gateway));
  const statuses = async (question) =>
    new Set((await Promise.all(callers.map((ask) => ask(question)))).map(({ status }) => status));
  const entries = () =>
    Promise.all(nodes.map(async (node) => (await command(node, "KEYS", "idem:1:*:[ev]:*")).length > 0));
  expect([await statuses(QUESTION), await statuses(QUESTION.toLowerCase())]).toEqual([
    new Set(["Miss"]),
    new Set(["Hit"]),
  ]);
  expect(await entries()).toEqual([true, true, true]);
  expect(await gateway.purge("?model=m")).toBe(204);
  await expect.poll(entries, { timeout: 10_000 }).toEqual([false, false, false]);
  expect(await statuses(QUESTION)).toEqual(new Set(["Miss"]));
});

test("a cluster holds the review sample, verdicts, figures and embeddings", async () => {
  const gateway = await gatewayOn((await startCluster()).settings, { mode: "semantic" });
  const [ask, reworded] = [caller(gateway), "What is the delivery time for standard shipping?"];
  expect([(await ask(QUESTION)).status, (await ask(reworded)).status]).toEqual(["Miss", "Hit"]);
  await expect.poll(async () => (await gateway.api("/api/review")).total).toBe(1);
  const [{ id }] = (await gateway.api("/api/review")).samples;
  expect(await gateway.api(`/api/verdicts/${id}`, "PUT", { verdict: "wrong" })).toEqual({ verdict: "wrong" });
  expect((await ask(reworded)).status).toBe("Miss");
  expect(await gateway.api("/api/verdicts")).toMatchObject({ a: QUESTION, same: false });
  await expect.poll(async () => (await gateway.api("/api/entries")).entries.length).toBe(2);
  await expect.poll(async () => (await gateway.api("/api/overview")).savings.hits, { timeout: 10_000 }).toBe(1);

  provider.script.push(answerEmbeddings);
  const body = { model: "e", input: Array.from({ length: 200 }, (_, i) => `chunk ${i}`) };
  const embed = async () => (await post(gateway.url, body, { path: "/v1/embeddings" })).status;
  expect([await embed(), await embed()]).toEqual(["Miss", "Hit"]);
  expect(await gateway.api("/embeddings/prune?unused_for=3600", "POST")).toEqual({
    examined: 200,
    listed: 0,
    pruned: 0,
  });
});

test("Sentinel fails over under load, with the entries and the purges", async () => {
  const { master, replica, settings } = await startSentinel();
  const gateway = await gatewayOn(settings);
  const ask = caller(gateway);
  const statuses = async () =>
    (await Promise.all(["purged", "kept"].map((model) => ask(QUESTION, { fields: { model } })))).map(
      ({ status }) => status,
    );
  await statuses();
  const load = startLoad(gateway, { pauseMs: 10 });
  replica.signal("SIGSTOP");
  expect(await gateway.purge("?model=purged")).toBe(503);
  replica.signal("SIGCONT");
  expect(await gateway.purge("?model=purged")).toBe(204);
  await master.stop();
  await expect.poll(async () => (await command(replica, "ROLE"))[0], { timeout: 30_000 }).toBe("master");
  await caching(gateway);
  expect(await statuses()).toEqual(["Miss", "Hit"]);
  expect((await load.stop()).faults).toEqual([]);
});
