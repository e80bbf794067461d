// The package as a whole, in a Node process of its own and in Chromium.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { startBrowser } from "../../../tests/web/support.mjs";
import { Fake, PACKAGE, readmeCode } from "./support.mjs";

async function runInNode(code, url) {
  const options = { cwd: PACKAGE, env: { ID_SERVERS: url }, timeout: 60_000 };
  return (await promisify(execFile)(process.execPath, ["--input-type=module", "--eval", code], options)).stdout;
}

test("the README's code runs", async (t) => {
  // Each request is answered as the first, so one that a busy machine makes the client repeat gets the same tickets.
  const fake = new Fake();
  fake.fault = (url, init) => new Fake().fetch(url, init);
  const printed = await runInNode((await readmeCode()).node, await fake.listen(t));
  assert.match(printed, /^\d{19}n 20\S+Z\n1n\n\{"id":"\d{19}"\} true\n$/);
});

test("a call that waits keeps the process alive, and an open client does not", async (t) => {
  // A clock that stands still leaves the last call with nothing to wait for but its own deadline.
  const code = `
    import { Snowflakes } from "idwell";
    const clock = Date.now();
    const options = { servers: [process.env.ID_SERVERS], waitMs: 1500, requestTimeoutMs: 60000, now: () => clock };
    let ids;
    while (!(ids = await Snowflakes.open("orders", options).catch(() => {})));
    while (ids.tryNext() !== undefined);
    ids.next().catch((error) => console.log(error.code));`;
  assert.equal(await runInNode(code, await new Fake().listen(t)), "exhausted\n");
});

test("Chromium runs the README's code, renews in a tight loop, and aborts a call", async (t) => {
  const fake = new Fake();
  fake.renewMs = 0;
  const browser = await startBrowser();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(await fake.listen(t));

  const printed = page.waitForEvent("console");
  await page.addScriptTag({ type: "module", content: (await readmeCode()).browser });
  assert.match((await printed).text(), /^\d{19}$/);

  const outcome = await page.evaluate(async () => {
    const { Snowflakes, Tickets } = await import("idwell");
    const servers = [globalThis.location.origin];
    const ids = await Snowflakes.open("orders", { servers });
    let [previous, rises] = [-1n, true];
    const deadline = Date.now() + 60_000;
    for (const nodes = new Set(); nodes.size < 4; nodes.add((previous >> 12n) & 1023n)) {
      if (Date.now() > deadline) throw new Error("the renewals stopped");
      const id = await ids.next();
      [previous, rises] = [id, rises && id > previous];
    }
    await ids.close();

    const tickets = await Tickets.open("invoices", { servers, blockSize: 1, requestTimeoutMs: 60_000, waitMs: 60_000 });
    const controller = new AbortController();
    const calls = [tickets.next(), tickets.next(controller).catch((error) => error.name), tickets.next()];
    controller.abort();
    return { rises, tickets: await Promise.all(calls), hasProcess: "process" in globalThis };
  });
  assert.deepEqual(outcome, { rises: true, tickets: [1n, "AbortError", 2n], hasProcess: false });
  assert(fake.requests.some(({ method }) => method === "DELETE"));
});
