// A scratch server, and Chromium to visit it.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const BINARY = process.env.IDWELL_BIN ?? fileURLToPath(new URL("../../target/debug/idwell", import.meta.url));

/**
 * Starts `idwell serve` on loopback, with a home of its own. `settings` are its environment variables.
 * Without a `port` it takes a free one.
 */
export async function startServer({ token, port = 0, settings = {} } = {}) {
  const home = mkdtempSync(join(tmpdir(), "idwell-web-"));
  const env = { HOME: home, ...settings };
  if (token) writeFileSync((env.IDWELL_TOKEN_FILE = join(home, "token")), token);
  const child = spawn(BINARY, ["serve", "--http", `127.0.0.1:${port}`, "--log", "json"], {
    env,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const closed = once(child, "close");
  const url = await new Promise((resolve, reject) => {
    const log = [];
    createInterface(child.stderr).on("line", (line) => {
      log.push(line);
      if (line.includes('"listening"')) resolve(JSON.parse(line).url);
    });
    closed.then(() => reject(new Error(`the server ended:\n${log.join("\n")}`)), reject);
  });
  return {
    url,
    port: new URL(url).port,
    pid: child.pid,
    run: (...args) => execFileSync(BINARY, args, { env, encoding: "utf8", stdio: "pipe" }),
    async stop() {
      child.kill();
      await closed;
      rmSync(home, { recursive: true, force: true });
    },
  };
}

export function startBrowser(...flags) {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert(executablePath, "install chromium, or set CHROMIUM to a browser's path");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", ...flags] });
}

/**
 * Opens the page, with a clock that the test can move on. The test fails if a script throws, the policy is broken,
 * or a request goes elsewhere.
 */
export async function visit(t, browser, server, options = {}) {
  const context = await browser.newContext({ locale: "en-GB", timezoneId: "Asia/Tokyo", ...options });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Security Policy|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(server.url) || faults.push(request.url()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.clock.install();
  await page.goto(server.url);
  return page;
}

export const CLIPBOARD = { permissions: ["clipboard-read", "clipboard-write"] };

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });

/** Moves the page's clock on until `locator` is visible, so that a test need not wait for the next refresh. */
export async function skipTo(locator) {
  for (let tries = 0; tries < 300 && !(await locator.isVisible()); tries++) {
    await locator.page().clock.fastForward(1000);
    await sleep(20);
  }
  await locator.waitFor();
}

/** Pastes the lines, and waits for their cards. */
export async function paste(page, ...lines) {
  await page.getByLabel("IDs or addresses").fill(lines.join("\n"));
  await page.locator("#inspect-status", { hasText: new RegExp(`\\b${lines.length} line`) }).waitFor();
  await page.locator("#inspect-results h3", { hasText: lines[0].slice(0, 60) }).first().waitFor();
  return page.locator("#inspect-results .card");
}

/** The terms and values of the description lists in `scope`. */
export async function factsIn(scope) {
  const pairs = (terms) => terms.map((term) => [term.textContent, term.nextSibling.textContent]);
  return Object.fromEntries(await scope.locator("dt").evaluateAll(pairs));
}
