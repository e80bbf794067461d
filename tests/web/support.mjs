// A scratch server, and Chromium to visit it.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const BINARY = process.env.IDWELL_BIN ?? fileURLToPath(new URL("../../target/debug/idwell", import.meta.url));

/** Starts `idwell serve` on a free loopback port, with a home of its own. */
export async function startServer({ token } = {}) {
  const home = mkdtempSync(join(tmpdir(), "idwell-web-"));
  const env = { HOME: home };
  if (token) writeFileSync((env.IDWELL_TOKEN_FILE = join(home, "token")), token);
  const child = spawn(BINARY, ["serve", "--http", "127.0.0.1:0", "--log", "json"], {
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
    pid: child.pid,
    run: (...args) => execFileSync(BINARY, args, { env, encoding: "utf8", stdio: "pipe" }),
    async stop() {
      child.kill();
      await closed;
      rmSync(home, { recursive: true, force: true });
    },
  };
}

export function startBrowser() {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert(executablePath, "install chromium, or set CHROMIUM to a browser's path");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Opens the page. The test fails if a script throws, the policy is broken, or a request goes elsewhere. */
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
  await page.goto(server.url);
  return page;
}

/** Pastes the lines, and waits for their cards. */
export async function paste(page, ...lines) {
  await page.getByLabel("IDs, one a line").fill(lines.join("\n"));
  await page.locator("#inspect-status", { hasText: new RegExp(`\\b${lines.length} line`) }).waitFor();
  return page.locator("#inspect-results .card");
}

/** The terms and values of the description lists in `scope`. */
export async function factsIn(scope) {
  const pairs = (terms) => terms.map((term) => [term.textContent, term.nextSibling.textContent]);
  return Object.fromEntries(await scope.locator("dt").evaluateAll(pairs));
}
