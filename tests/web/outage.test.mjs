import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { button, paste, skipTo, startBrowser, startServer, visit } from "./support.mjs";

const UUID7 = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f";
const OBJECT_ID = "507f1f77bcf86cd799439011";
const AREAS = ["#inspect-results", "#generate-problem", "#pools-list", "#design-result"];

let browser;
before(async () => (browser = await startBrowser()));
after(() => browser?.close());

async function serve(t, options) {
  const server = await startServer(options);
  t.after(server.stop);
  return server;
}

/** Gets a result in every section. */
async function useAll(page) {
  await paste(page, UUID7);
  await button(page, "Generate").click();
  await page.getByText("Made 1 ID.").waitFor();
  await page.getByText("There are no pools yet").waitFor();
  await page.locator("#design-result .card").waitFor();
}

/** Asks something new in every section. */
async function askAll(page) {
  await page.getByLabel("IDs or addresses").fill(OBJECT_ID);
  await page.getByLabel("Kind or layout").fill("v4");
  await button(page, "Generate").click();
}

async function allSay(page, text) {
  for (const area of AREAS) await skipTo(page.locator(area).getByText(text));
  assert.equal(await page.locator(".card").count(), 0);
  assert(await page.getByLabel("New IDs").isHidden());
}

/** What `askAll` asked is answered, but for new IDs, and no error is left. */
async function allRecover(page) {
  await skipTo(page.locator("#inspect-results h4", { hasText: "objectid" }));
  await page.locator("#design-result .card", { hasText: "62 bits" }).waitFor();
  await page.getByText("Press Generate again.").waitFor();
  await page.getByText("There are no pools yet").waitFor();
  assert.deepEqual(await page.locator("main .problem").allTextContents(), []);
  assert(await page.getByLabel("New IDs").isHidden());
}

test("with a hung server, every section drops its result, says that it waits, and gives up", async (t) => {
  const page = await visit(t, browser, await serve(t));
  await useAll(page);
  let isHung = true;
  await page.route("**/v1/**", (route) => isHung || route.continue());
  await askAll(page);
  await allSay(page, "Waiting for the server…");
  await page.clock.fastForward(30_000);
  await allSay(page, "The server did not answer in 30 seconds.");
  isHung = false;
  await allRecover(page);
});

test("a plan that hangs says so, and arrives when the server is back", async (t) => {
  const page = await visit(t, browser, await serve(t));
  await page.locator("#design-result .card").waitFor();
  let isHung = true;
  await page.route("**/v1/plan?*", (route) => isHung || route.continue());
  await button(page, "Plan").click();
  await skipTo(page.locator("#plan-result").getByText("Waiting for the server…"));
  assert.equal(await page.locator("#design .card").count(), 0);
  isHung = false;
  await page.clock.fastForward(30_000);
  await skipTo(page.getByText("Headroom in nodes"));
});

/** A page whose every section says that its server has stopped, and the port that the server had. */
async function loseServer(t) {
  const first = await serve(t);
  const page = await visit(t, browser, first);
  await useAll(page);
  await first.stop();
  await askAll(page);
  await allSay(page, "The server does not answer.");
  return { page, port: first.port };
}

test("errors go when the server is restarted", async (t) => {
  const { page, port } = await loseServer(t);
  await serve(t, { port });
  await allRecover(page);
});

test("errors go when a new token is given", async (t) => {
  const { page, port } = await loseServer(t);
  await serve(t, { port, token: "correct-horse-battery-staple" });
  await skipTo(button(page, "Give the token"));
  await button(page, "Give the token").click();
  await page.getByLabel("Token", { exact: true }).fill("correct-horse-battery-staple");
  await page.keyboard.press("Enter");
  await allRecover(page);
});

test("the token is asked for until it is right, and any section's request can ask", async (t) => {
  const page = await visit(t, browser, await serve(t, { token: "correct-horse-battery-staple" }));
  await page.getByRole("dialog").waitFor();
  await page.keyboard.press("Escape");
  await button(page, "Try again").click();
  await page.getByRole("dialog").waitFor();
  await page.keyboard.press("Escape");
  await button(page, "Try again").waitFor();
  await button(page, "Generate").click();
  await page.getByRole("dialog").waitFor();
  await page.keyboard.type("wrong\n");
  await page.getByText("did not accept").waitFor();
  await page.keyboard.type("correct-horse-battery-staple\n");
  await page.getByText("Made 1 ID.").waitFor();
  await page.locator("#design-result .card").waitFor();
  assert.deepEqual(await page.locator("main .problem").allTextContents(), []);
});

test("a pool's refusal stays while the server is well", async (t) => {
  const server = await serve(t, { settings: { IDWELL_WAIT: "10ms" } });
  server.run("pool", "create", "posts", "sonyflake", "--window", "1h");
  server.run("pool", "advance", "posts");
  const page = await visit(t, browser, server);
  await page.locator("#generate-kind").selectOption("pool:posts");
  await button(page, "Generate").click();
  await page.locator("#generate .problem").waitFor();
  server.run("pool", "create", "tickets", "ticket");
  await skipTo(page.locator("#pools h3", { hasText: "tickets" }));
  assert.match(await page.locator("#generate .problem").textContent(), /advanced/);
});
