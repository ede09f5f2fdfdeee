import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, inject, test } from "vitest";
import { caller, post, useGateway } from "../support/client.ts";
import { answer } from "../support/provider.ts";
import { command, finished, idem, until } from "../support/servers.ts";

const rig = useGateway();
/** The second differs only in case, so that no test here waits for the verifier. */
const [QUESTION, REWORDED] = ["How long does standard shipping take?", "how long does standard shipping take"];
const NO_STORE = { headers: { "cache-control": "no-store" } };
const admin = (target, method = "DELETE", headers = {}) =>
  post(inject("sidecar").admin, "", { path: `/ai-semantic-cache${target}`, method, headers });
const keysOf = ({ key }) => command(inject("redis"), "KEYS", `*{${key.slice(0, 16)}}*`);

describe("time", () => {
  let brief = {};
  beforeAll(async () => {
    brief = await rig.another({ cache_ttl: 3 });
  });

  test("hits do not prolong an entry, and nothing is left once it has expired", async () => {
    const ask = caller(brief);
    const first = await ask(QUESTION);
    const storedAt = Date.now();
    expect(await ask(REWORDED)).toMatchObject({ status: "Hit", headers: { age: "0", "x-cache-ttl": "3" } });
    let lastHitAt = 0;
    while (Date.now() - storedAt < 4000) {
      const sentAt = Date.now();
      if ((await ask(QUESTION, NO_STORE)).status === "Hit") lastHitAt = sentAt - storedAt;
      await sleep(100);
    }
    expect(lastHitAt).toBeLessThan(3200);
    expect((await ask(REWORDED, NO_STORE)).status).toBe("Miss");
    expect(await keysOf(first)).toEqual([]);
    const { content } = await ask(REWORDED);
    expect((await ask(QUESTION)).content).toBe(content);
  });

  test("an expired entry's vector goes even if nobody asks again", async () => {
    const ask = caller(rig.gateway);
    await ask("What is the capital of Peru?");
    const short = await ask(QUESTION, { headers: { "x-cache-ttl": "2" } });
    const vectors = async () =>
      command(
        inject("redis"),
        "VCARD",
        (await keysOf(short)).find((key) => /:v:\w+$/.test(key)),
      );
    await expect.poll(vectors).toBe(2);
    await expect.poll(vectors, { timeout: 10_000 }).toBe(1);
  });

  test("renew_ttl_up_to keeps a popular answer up to that age, and lets the rest lapse", async () => {
    const ask = caller(await rig.another({ cache_ttl: 3, renew_ttl_up_to: 6 }));
    await ask("What is the capital of Peru?");
    await ask(QUESTION);
    const ages = [];
    for (let reply = await ask(REWORDED); reply.status === "Hit"; reply = await ask(REWORDED)) {
      ages.push(Number(reply.headers.age));
      if (ages.at(-1) === 4 && ages.at(-2) === 3)
        expect((await ask("What is the capital of Peru?", NO_STORE)).status).toBe("Miss");
      await sleep(200);
    }
    expect(Math.max(...ages)).toBe(5);
  });

  test("max-age refuses an older answer", async () => {
    const ask = caller(rig.gateway);
    await ask(QUESTION);
    expect((await ask(QUESTION, { headers: { "cache-control": "max-age=60" } })).status).toBe("Hit");
    expect(await ask(QUESTION, { headers: { "cache-control": "max-age=0" } })).toMatchObject({
      status: "Miss",
      reason: "too_old",
    });
  });

  test.each([QUESTION, REWORDED])(
    "after no-cache on %j, every worker serves the new answer within a second",
    async (refreshed) => {
      const ask = caller(rig.gateway);
      await ask(QUESTION);
      await Promise.all([1, 2, 3, 4].map(() => ask(QUESTION)));
      const fresh = await ask(refreshed, { headers: { "cache-control": "no-cache" } });
      expect(fresh).toMatchObject({ status: "Refresh", content: rig.provider.calls.at(-1).answer });
      await sleep(1200);
      for (const reply of await Promise.all([QUESTION, QUESTION, REWORDED, REWORDED].map((question) => ask(question))))
        expect(reply.content).toBe(fresh.content);
    },
  );

  test("of two writers, the later lookup wins", async () => {
    const ask = caller(rig.gateway);
    const held = [];
    rig.provider.script.push((response, call) => held.push(() => answer(response, call)));
    const slow = ask(QUESTION);
    await until(() => held.length, "the first request");
    const { content } = await ask(QUESTION, { headers: { "cache-control": "no-cache" } });
    held[0]();
    await slow;
    expect((await ask(QUESTION)).content).toBe(content);
  });
});

describe("a purge", () => {
  test("by the upstream's tag covers every worker's memory and a reply in flight, and nothing else", async () => {
    const [tag, ask, flying, other] = [randomUUID(), caller(rig.gateway), caller(rig.gateway), caller(rig.gateway)];
    const held = [];
    const tagged = (response, call) => answer(response, call, call.answer, { "x-cache-tags": `other, ${tag}` });
    rig.provider.script.push(tagged, (response, call) => held.push(() => tagged(response, call)));
    const first = await ask(QUESTION);
    expect(first.headers["x-cache-tags"]).toBeUndefined();
    const inFlight = flying(QUESTION);
    await until(() => held.length, "the request in flight");
    await other(QUESTION);

    let isPurged = false;
    const servedAfter = [];
    const hammering = [QUESTION, QUESTION, REWORDED, REWORDED].map(async (question) => {
      for (let left = 2; left > 0; ) {
        const wasPurged = isPurged;
        const { status } = await ask(question, NO_STORE);
        if (wasPurged) left -= Number(servedAfter.push(status) > 0);
        await sleep(10);
      }
    });
    await sleep(300);
    expect((await admin(`?tag=${tag}`)).code).toBe(204);
    isPurged = true;
    await Promise.all(hammering);
    expect(new Set(servedAfter)).toEqual(new Set(["Miss"]));

    held[0]();
    await inFlight;
    expect([(await flying(QUESTION)).status, (await other(QUESTION)).status]).toEqual(["Miss", "Hit"]);
    await expect.poll(() => keysOf(first), { timeout: 10_000 }).toEqual([]);
  });

  test("by key takes one entry, which can be read before", async () => {
    const ask = caller(rig.gateway);
    const { key, content } = await ask(QUESTION, { headers: { "x-cache-tags": "faq" } });
    await ask("What is the capital of Peru?");
    await expect
      .poll(async () => JSON.parse((await admin(`/${key}`, "GET")).text))
      .toMatchObject({
        key,
        model: "m",
        tags: ["faq"],
        question: [QUESTION],
        reply: { choices: [{ message: { content } }] },
      });
    expect([
      (await admin(`/${key}`)).code,
      (await admin(`/${key}`, "GET")).code,
      (await admin(`/${key}`)).code,
    ]).toEqual([204, 404, 404]);
    expect((await ask("What is the capital of Peru?")).status).toBe("Hit");
  });

  test("from the command line needs all its conditions to hold, and --all takes everything", async () => {
    const purge = (...args) => finished(idem(["purge", "--admin-port", inject("sidecar").adminPort, ...args]));
    const ask = caller(rig.gateway);
    const statuses = async () =>
      (
        await Promise.all(
          ["a", "b"].map((model) => ask(QUESTION, { fields: { model }, headers: { "x-cache-namespace": "kb 2" } })),
        )
      ).map(({ status }) => status);
    await statuses();
    expect(await purge("--namespace", "kb 2", "--model", "a")).toMatchObject({ code: 0, stdout: "Purged.\n" });
    expect(await statuses()).toEqual(["Miss", "Hit"]);
    expect(await purge("--tag", "")).toMatchObject({ code: 1, stderr: expect.stringContaining("is empty") });
    expect(await purge()).toMatchObject({ code: 1, stderr: expect.stringContaining("Say what to purge") });
    expect(await statuses()).toEqual(["Hit", "Hit"]);
    await purge("--all");
    expect(await statuses()).toEqual(["Miss", "Miss"]);
  });

  test("is refused, and purges nothing, if it is misspelt or comes from a web page", async () => {
    const ask = caller(rig.gateway);
    await ask(QUESTION);
    for (const query of ["?tags=a", "?tag=", "?tag", "?&", "?vary.=a", "?tag=a&tag=b", "?tag=a,b"])
      expect((await admin(query)).code, query).toBe(400);
    expect((await admin("/")).code).toBe(404);
    for (const headers of [{ origin: "https://example.com" }, { host: "example.com" }])
      expect((await admin("", "DELETE", headers)).code).toBe(403);
    expect((await ask(REWORDED)).status).toBe("Hit");
  });

  test("cannot be reached or forged through the gateway", async () => {
    const ask = caller(rig.gateway);
    await ask(QUESTION);
    const count = rig.provider.count;
    for (const [method, path] of [
      ["DELETE", "/ai-semantic-cache"],
      ["POST", "/v1/store"],
    ])
      await post(rig.gateway.url, "", { method, path, headers: { host: "idem.internal" } });
    expect(rig.provider.count).toBe(count + 2);
    const forged = await ask('x"}],"scope":"0000', {
      fields: { model: '","vary":[]},"policy":{"writes":false' },
      headers: { "x-cache-tags": '"],"x":["\\' },
    });
    await expect
      .poll(async () => JSON.parse((await admin(`/${forged.key}`, "GET")).text).tags)
      .toEqual(['"]', '"x":["\\']);
    expect((await ask(REWORDED)).status).toBe("Hit");
  });
});

test("caching resumes after the store is flushed", async () => {
  const ask = caller(rig.gateway);
  await ask(QUESTION);
  await ask(QUESTION, { fields: { stream: true } });
  await command(inject("redis"), "FLUSHALL");
  await command(inject("redis"), "SCRIPT", "FLUSH");
  expect([(await ask(QUESTION)).status, (await ask(REWORDED)).status]).toEqual(["Miss", "Hit"]);
});

test("if the purge log is lost, older entries are dead and get deleted", async () => {
  const ask = caller(rig.gateway);
  const first = await ask(QUESTION);
  await ask(QUESTION, { fields: { stream: true } });
  await command(inject("redis"), "DEL", "idem:1:{purges}:log");
  expect((await ask(QUESTION, NO_STORE)).status).toBe("Miss");
  await expect.poll(() => keysOf(first), { timeout: 10_000 }).toEqual([]);
});
