import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { factsIn, paste, startBrowser, startServer, visit } from "./support.mjs";

const DISCORD = "175928847299117063";
const UUID7 = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f";

let browser, server;
before(async () => {
  browser = await startBrowser();
  server = await startServer();
  server.run("pool", "create", "orders", "twitter");
});
after(() => Promise.all([browser?.close(), server?.stop()]));

const button = (page, name) => page.getByRole("button", { name, exact: true });

test("a snowflake shows its times, its fields and every bit", async (t) => {
  const page = await visit(t, browser, server);
  await page.clock.setFixedTime("2026-06-01T00:00:00Z");
  await page.locator("#inspect-as").selectOption("discord");
  const card = await paste(page, DISCORD);
  const { "Local time": local, ...facts } = await factsIn(card);
  assert.deepEqual(facts, { UTC: "2016-04-30T11:18:25.796Z", worker: "1", process: "0", sequence: "7" });
  assert.match(local, /30 Apr 2016.*20:18:25/);
  assert.equal(await card.locator("h4").textContent(), "discord · 10 years ago");
  assert.deepEqual(await card.locator(".name").allTextContents(), ["time", "worker", "process", "sequence"]);
  assert.equal(BigInt(`0b${(await card.locator(".run").allTextContents()).join("")}`), BigInt(DISCORD));
  const colours = await card.locator(".run").evaluateAll((runs) => runs.map((run) => getComputedStyle(run).color));
  assert.equal(new Set(colours).size, 4);
});

test("a date puts the nearest reading first, and a bad one is explained", async (t) => {
  const page = await visit(t, browser, server);
  await page.getByLabel("Made near").fill("2016-04-30");
  const kinds = await (await paste(page, DISCORD)).locator("h4").allTextContents();
  assert(kinds.length > 1);
  assert.match(kinds[0], /^discord/);
  await page.getByLabel("Made near").fill("soon");
  assert.match(await page.locator("#inspect-results > .problem").textContent(), /soon/);
});

test("pasted text stays text, and a bad line spoils no other", async (t) => {
  const page = await visit(t, browser, server);
  const bad = ["<img src=x><b>bold</b>", "..", ".", "../pools", "a?b#c%zz\\", "é😀"];
  const cards = await paste(page, ...bad, UUID7);
  assert.deepEqual(await cards.locator("h3").allTextContents(), [...bad, UUID7]);
  assert.equal(await cards.locator(".problem").count(), bad.length);
  assert.equal(await cards.locator("img, b").count(), 0);
  assert.equal((await factsIn(cards.last())).UTC, "2022-02-22T19:22:22.000Z");
});

test("too many lines and too long a line are bounded, and the page says so", async (t) => {
  const page = await visit(t, browser, server);
  const cards = await paste(page, "9".repeat(20_000), ...Array(59).fill(UUID7));
  assert.equal(await cards.count(), 50);
  assert.match(await cards.first().textContent(), /over 500 characters/);
  assert.match(await page.locator("#inspect-status").textContent(), /first 50 of 60/);
});

test("a pool's IDs are made, copied and inspected exactly, and its slot is listed", async (t) => {
  const page = await visit(t, browser, server, { permissions: ["clipboard-read", "clipboard-write"] });
  await page.locator("#generate-kind").selectOption("pool:orders");
  await page.getByLabel("Count").fill("20");
  await page.getByLabel("Pinned fields").fill("datacenter = 3, worker=9");
  const reply = page.waitForResponse(/v1\/ids/);
  await button(page, "Generate").click();
  const { ids } = await (await reply).json();
  assert.equal(new Set(ids).size, 20);
  await button(page, "Copy").click();
  await page.getByText("Copied.").waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), ids.join("\n"));

  await button(page, "Inspect the first").click();
  const card = page.locator("#inspect-results .card");
  assert.equal(await card.locator("h3").textContent(), ids[0]);
  const { datacenter, worker } = await factsIn(card);
  assert.deepEqual([datacenter, worker], ["3", "9"]);
  const slot = await page.locator("#pools tbody tr", { hasText: "datacenter=3 worker=9" }).innerText();
  assert.match(slot, new RegExp(`^105\\s.*process ${server.pid}\\s.*second`, "s"));
});

test("a pool made after the page opened appears in it", async (t) => {
  const page = await visit(t, browser, server);
  await page.locator("#pools .card").first().waitFor();
  server.run("pool", "create", "invoices", "ticket", "--past", "9007199254740992");
  await page.locator("#generate-kind").selectOption("pool:invoices");
  const facts = await factsIn(page.locator("#pools .card", { hasText: "invoices" }));
  assert.equal(facts["Next unreserved ticket"], "9007199254740993");
});

test("a pool that is paused says why, and what to do", async (t) => {
  const page = await visit(t, browser, server);
  server.run("pool", "create", "posts", "sonyflake", "--window", "1h");
  server.run("pool", "advance", "posts");
  const notice = page.locator("#pools .card", { hasText: "posts" }).locator(".problem");
  assert.match(await notice.textContent(), /because it was advanced; wait/);
});

test("the keyboard alone generates, and a refusal replaces the earlier IDs", async (t) => {
  const page = await visit(t, browser, server);
  const focused = () => page.evaluate(() => document.activeElement.id);
  for (let tabs = 0; tabs < 20 && (await focused()) !== "generate-button"; tabs++) await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.getByText("Made 1 ID.").waitFor();
  assert.match(await page.getByLabel("New IDs").inputValue(), /^\w{8}-\w{4}-7\w{3}-\w{4}-\w{12}$/);
  await page.keyboard.press("Shift+Tab");
  await page.keyboard.type("worker=1\n");
  await page.getByText("uuid7 has no fields to pin").waitFor();
  assert(await page.getByLabel("New IDs").isHidden());
});

test("the page fits a phone, in light and in dark", async (t) => {
  const page = await visit(t, browser, server, { viewport: { width: 320, height: 640 } });
  await paste(page, UUID7, DISCORD, "x".repeat(300));
  await page.locator("#pools .card").first().waitFor();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
  const brightness = async (colorScheme) => {
    await page.emulateMedia({ colorScheme });
    return page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
  };
  assert((await brightness("light")) > 200);
  assert((await brightness("dark")) < 50);
});

test("the page's policy allows nothing inline and nothing from elsewhere", async () => {
  const policy = (await fetch(server.url)).headers.get("content-security-policy");
  assert.match(policy, /default-src 'none'/);
  assert.doesNotMatch(policy, /unsafe|\*|:/);
});

test("the token is asked for until it is right, and a server that stops is reported", async (t) => {
  const guarded = await startServer({ token: "correct-horse-battery-staple" });
  t.after(guarded.stop);
  const page = await visit(t, browser, guarded);
  await page.getByRole("dialog").waitFor();
  await page.keyboard.press("Escape");
  await button(page, "Try again").click();
  await page.getByRole("dialog").waitFor();
  await page.keyboard.type("wrong\n");
  await page.getByText("did not accept").waitFor();
  await page.keyboard.type("correct-horse-battery-staple\n");
  await page.getByText("There are no pools yet").waitFor();
  assert.match(await (await paste(page, UUID7)).locator("h4").textContent(), /^uuid7/);

  await guarded.stop();
  await page.locator("#pools").getByText("The server does not answer.").waitFor();
});
