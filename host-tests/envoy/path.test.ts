import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { freePort } from "../../dist/runtime/ports.js";
import { CHROMIUM, launchBrowser, openPage } from "../support/browser.ts";
import { caller } from "../support/client.ts";
import { answer, startProvider } from "../support/provider.ts";
import { configFile, finished, idem, scratch, stopAll, until } from "../support/servers.ts";

// An operator's way from a request log to serving, through the commands and the dashboard alone.

const SHIPPING = ["How long does standard shipping take?", "What is the delivery time for standard shipping?"];
const PASSWORD = ["¿Cómo cambio mi contraseña?", "¿Cómo puedo cambiar mi contraseña?"];
const MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>';
const PRICES = { prices: { default: { input: 1000, output: 1000 } } };
const TOKEN = { IDEM_TOKEN: "a secret" };
const fitsWidth = (page) => page.evaluate(() => document.documentElement.scrollWidth <= innerWidth);

describe.skipIf(!CHROMIUM)("in Chromium (skipped without one on PATH or in CHROMIUM_BIN)", () => {
  const rig = { dataDir: scratch() };
  const cli = (...args) => finished(idem([...args, "--admin-port", rig.adminPort], TOKEN));
  async function up(config) {
    const ports = ["--port", rig.port, "--admin-port", rig.adminPort];
    const server = idem(
      [
        "up",
        "--upstream",
        rig.provider.url,
        ...ports,
        "--data-dir",
        rig.dataDir,
        "--config",
        configFile({ timeout_ms: 10_000, ...PRICES, ...config }),
      ],
      TOKEN,
    );
    await until(
      () => server.stderr.includes("Idem is ready"),
      () => server.stderr,
    );
    return server;
  }

  beforeAll(async () => {
    Object.assign(rig, {
      browser: await launchBrowser(),
      provider: await startProvider(),
      port: await freePort(),
      adminPort: await freePort(),
    });
    rig.provider.handler = (response, call) => answer(response, call, `${call.answer} ${MARKUP}`);
    rig.ask = caller({ url: `http://127.0.0.1:${rig.port}` });
  });
  afterAll(async () => {
    await Promise.all([rig.browser.close(), stopAll()]);
    rig.provider.close();
  });

  test("idem profile reports on a log, and its page needs nothing else", async () => {
    const rows = [
      [0, SHIPPING[0]],
      [1, SHIPPING[0]],
      [2, SHIPPING[1]],
      [30, SHIPPING[0]],
      [31, "Where is my order?"],
      [32, MARKUP],
      [33, MARKUP],
      [34, PASSWORD[0]],
    ];
    const lines = rows.map(([minute, content]) =>
      JSON.stringify({
        time: 1.8e9 + minute * 60,
        model: "m",
        messages: [{ role: "user", content }],
        usage: { prompt_tokens: 10, completion_tokens: 90 },
      }),
    );
    const html = join(scratch(), "report.html");
    const log = configFile([...lines.reverse(), "{damaged"].join("\n"), "log.jsonl");
    const { stdout } = await finished(
      idem(["profile", log, "--ttl", "5m,1h", "--json", "--html", html, "--config", configFile(PRICES)]),
    );
    expect(JSON.parse(stdout)).toMatchObject({
      requests: 8,
      unreadableLines: [9],
      ttls: [
        { ttl: 300, exact: 2, semantic: 1, savings: { tokens: 300, net: expect.closeTo(0.3, 9) } },
        { ttl: 3600, exact: 3, semantic: 1, reasons: { personal: 1 } },
      ],
      repeated: [{ question: SHIPPING[0], asked: 3, hits: 2 }, { asked: 2 }],
    });
    const page = await openPage(rig.browser, pathToFileURL(html).href, { viewport: { width: 375, height: 700 } });
    expect(await page.getByRole("img", { name: "Hit rate by TTL" }).locator("rect").count()).toBe(4);
    expect([
      await page.getByText(MARKUP).count(),
      await page.locator("img, script").count(),
      await fitsWidth(page),
      page.faults,
    ]).toEqual([1, 0, true, []]);
  });

  test("shadow mode fills the queue, a reviewer works it by keyboard, calibrate reads that, and serving obeys it", async () => {
    const shadow = await up({ mode: "shadow" });
    const answers = [];
    for (const question of [...SHIPPING, ...PASSWORD])
      answers.push((await sleep(400).then(() => rig.ask(question))).content);
    await until(async () => JSON.parse((await cli("review", "--json")).stdout).total === 2, "two samples");

    const page = await openPage(rig.browser, `http://127.0.0.1:${rig.adminPort}/`, {
      viewport: { width: 375, height: 700 },
    });
    await page.getByLabel("IDEM_TOKEN").fill(TOKEN.IDEM_TOKEN);
    await page.keyboard.press("Enter");
    await page.getByText("2 of 4, 2 of them semantic").waitFor();
    expect(await fitsWidth(page)).toBe(true);

    await page.getByRole("link", { name: "Review" }).click();
    await page.getByText("Pair 1 of 2").waitFor();
    expect(await page.locator("mark").allTextContents()).toEqual(["cambio", "puedo", "cambiar"]);
    expect(await page.locator(".answer").allTextContents()).toEqual(answers.slice(2));
    expect([await page.locator("img").count(), await page.title(), await fitsWidth(page)]).toEqual([0, "Idem", true]);
    await page.keyboard.press("w");
    await page.keyboard.press("r");
    await page.getByText("That was the last pair.").waitFor();
    await page.keyboard.press("k");
    await page.getByText("you marked it right").waitFor();
    await until(async () => JSON.parse((await cli("review", "--json")).stdout).total === 0, "both verdicts");
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("button", { name: "Export CSV" }).click(),
    ]);
    const exported = configFile(readFileSync(await download.path(), "utf8"), "verdicts.csv");

    for (const files of [[], [exported]]) {
      expect(JSON.parse((await cli("calibrate", ...files, "--json")).stdout)).toMatchObject({
        pairs: 2,
        rightPairs: 1,
        current: { hits: 2, wrong: 1 },
      });
    }
    expect((await cli("calibrate")).stdout).toContain("These labels prove no setting");

    await shadow.stop("SIGTERM");
    await up({});
    expect(await rig.ask(SHIPPING[1])).toMatchObject({ status: "Hit", content: answers[0] });
    expect((await rig.ask(PASSWORD[1])).status).toBe("Miss");
    await page.getByRole("link", { name: "Overview" }).click();
    await page.getByText("1 of 2, 95% interval 1.3% to 98.7%").waitFor();

    await page.getByRole("link", { name: "Try" }).click();
    await page.getByLabel("Stored question").fill("How do I lock my card?");
    await page.getByLabel("Asked question").fill("How do I unlock my card?");
    await page.getByRole("button", { name: "Compare" }).click();
    expect(await page.getByRole("status").textContent()).toMatch(/^miss/);

    await page.getByRole("link", { name: "Entries" }).click();
    await page.getByLabel("Search").fill("STANDARD shipping");
    await page.keyboard.press("Enter");
    await expect.poll(() => page.locator(".entry").count()).toBe(1);
    await page.getByText(SHIPPING[0]).click();
    page.on("dialog", (dialog) => dialog.accept());
    await page.getByRole("button", { name: "Purge", exact: true }).click();
    await page.getByText("No entries.").waitFor();
    expect([(await rig.ask(SHIPPING[0])).status, await page.locator("img").count(), page.faults]).toEqual([
      "Miss",
      0,
      [],
    ]);
  });

  test("idem demo refuses a real upstream, and otherwise fills a dashboard of its own", async () => {
    const calls = rig.provider.calls.length;
    expect(await cli("demo", "--port", rig.port)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("must not reach a real provider"),
    });
    expect(rig.provider.calls.slice(calls).map(({ url }) => url)).toEqual(["/"]);
    await stopAll();
    const demo = idem(["demo", "--port", rig.port, "--admin-port", rig.adminPort, "--seconds", 8]);
    await until(
      () => demo.stderr.includes("stays at"),
      () => demo.stderr,
    );
    const page = await openPage(rig.browser, `http://127.0.0.1:${rig.adminPort}/`);
    await page.getByRole("img", { name: "Requests" }).locator(".miss rect").first().waitFor();
    await page.getByRole("cell", { name: "Net saving" }).waitFor();
    expect([await demo.stop("SIGTERM"), page.faults]).toEqual([0, []]);
  });
});
