import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

export const CHROMIUM =
  process.env.CHROMIUM_BIN ??
  process.env.PATH.split(delimiter)
    .flatMap((folder) => NAMES.map((name) => join(folder, name)))
    .find(existsSync);

export function launchBrowser() {
  // Chromium does not start as root with its sandbox on.
  return chromium.launch({
    executablePath: CHROMIUM,
    chromiumSandbox: process.getuid() !== 0,
    args: ["--disable-gpu", "--disable-quic"],
  });
}

/** `faults` gathers script errors, refusals of the content policy, and requests to anywhere else. */
export async function openPage(browser, url, options = {}) {
  const page = await browser.newPage(options);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
  page.on(
    "request",
    (request) =>
      /^https?:/.test(request.url()) &&
      new URL(request.url()).origin !== new URL(url).origin &&
      faults.push(request.url()),
  );
  page.setDefaultTimeout(20_000);
  await page.goto(url);
  return Object.assign(page, { faults });
}
