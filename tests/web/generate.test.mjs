import assert from "node:assert/strict";
import { test } from "node:test";
import { browser, runBrowserAndServer, server } from "./running.mjs";
import { CLIPBOARD, button, factsIn, visit } from "./support.mjs";

runBrowserAndServer("orders");

test("a pool's IDs are made, copied and inspected exactly, and its slot is listed", async (t) => {
  const page = await visit(t, browser, server, CLIPBOARD);
  await page.locator("#generate-kind").selectOption("pool:orders");
  await page.getByLabel("Count").fill("20");
  await page.getByLabel("Pinned fields").fill("datacenter = 3, worker=9");
  const reply = page.waitForResponse(/v1\/ids/);
  await button(page, "Generate").click();
  const { ids } = await (await reply).json();
  assert.equal(new Set(ids).size, 20);
  await button(page.locator("#generate"), "Copy").click();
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

test("a count is written as the page prints it, and a bad one is explained", async (t) => {
  const page = await visit(t, browser, server);
  await page.getByLabel("Count").fill("1,000");
  await button(page, "Generate").click();
  await page.getByText("Made 1,000 IDs.").waitFor();
  await page.getByLabel("Count").fill("1,5");
  await button(page, "Generate").click();
  assert.match(await page.locator("#generate .problem").textContent(), /"1,5" is not a count/);
});

test("a batch too long to show is copied whole, even where there is no clipboard API", async (t) => {
  const page = await visit(t, browser, server, CLIPBOARD);
  const clipboard = await page.evaluateHandle(() => navigator.clipboard);
  await page.evaluate(() => Object.defineProperty(navigator, "clipboard", { value: undefined }));
  await page.getByLabel("Count").fill("1.5k");
  await button(page, "Generate").click();
  await page.getByText("Made 1,500 IDs. The box shows 1,000 IDs").waitFor();
  assert.equal((await page.getByLabel("New IDs").inputValue()).split("\n").length, 1000);
  await button(page.locator("#generate"), "Copy").click();
  await page.getByText("Copied.").waitFor();
  assert.equal(new Set((await clipboard.evaluate((it) => it.readText())).split("\n")).size, 1500);
});

test("a series takes a scope in the place of fields, and its numbers stay text", async (t) => {
  server.run("pool", "create", "invoices", "ticket", "--template", "<i>{scope}-{n:3}");
  const page = await visit(t, browser, server);
  await page.getByLabel("Pinned fields").fill("worker=1");
  await page.locator("#generate-kind").selectOption("pool:invoices");
  await button(page, "Generate").click();
  await page.getByText("this call names none").waitFor();
  await page.getByLabel("Scope").fill('a&b, "é"');
  await button(page, "Generate").click();
  await page.getByText("Made 1 ID.").waitFor();
  assert.equal(await page.getByLabel("New IDs").inputValue(), '<i>a&b, "é"-001');
  assert(await button(page, "Inspect the first").isHidden());

  await page.locator("#generate-kind").selectOption("pool:orders");
  assert(await page.getByLabel("Scope").isHidden());
  await button(page, "Generate").click();
  await button(page, "Inspect the first").waitFor();
});
