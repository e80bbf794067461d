import assert from "node:assert/strict";
import { test } from "node:test";
import { browser, runBrowserAndServer, server } from "./running.mjs";
import { button, factsIn, skipTo, startServer, visit } from "./support.mjs";

runBrowserAndServer("orders");

test("a pool made after the page opened appears in it", async (t) => {
  const page = await visit(t, browser, server);
  await page.locator("#pools .card").first().waitFor();
  server.run("pool", "create", "invoices", "ticket", "--past", "9007199254740992");
  const card = page.locator("#pools .card", { hasText: "invoices" });
  await skipTo(card);
  await page.locator("#generate-kind").selectOption("pool:invoices");
  assert.equal((await factsIn(card))["Next unreserved ticket"], "9007199254740993");
});

test("a pool that is paused says why, and what to do", async (t) => {
  const page = await visit(t, browser, server);
  server.run("pool", "create", "posts", "sonyflake", "--window", "1h");
  server.run("pool", "advance", "posts");
  const notice = page.locator("#pools .card", { hasText: "posts" }).locator(".problem");
  assert.match(await notice.textContent(), /because it was advanced.*; wait/);
});

test("a pool without a name says where it came from", async (t) => {
  server.run("gen", "discord");
  const page = await visit(t, browser, server);
  const card = page.locator("#pools .card", { hasText: "unnamed · discord" });
  assert.match(await card.locator(".status").textContent(), /callers that ask for the kind discord/);
});

test("selected text stays selected while the pools change, and holds nothing back", async (t) => {
  const own = await startServer();
  t.after(own.stop);
  own.run("pool", "create", "orders", "twitter");
  const page = await visit(t, browser, own);
  await page.locator("#generate-kind").selectOption("pool:orders");
  await button(page, "Generate").click();
  await page.locator("#pools tbody tr").first().waitFor();
  await page.locator("#pools h3").selectText();

  own.run("pool", "create", "tickets", "ticket");
  await skipTo(page.locator("#pools h3", { hasText: "tickets" }));
  assert.equal(await page.evaluate(() => String(getSelection())), "orders · twitter");

  await own.stop();
  await skipTo(page.locator("#pools").getByText("The server does not answer."));
  assert.equal(await page.locator("#pools .card").count(), 0);
});

test("a series shows its template and zone, and an assigned node its label, as text", async (t) => {
  server.run("pool", "create", "receipts", "ticket", "--template", "<b>{year}-{n}", "--tz", "+09:00");
  server.run("pool", "assign", "orders", "<b>legacy", "--node", "5");
  const page = await visit(t, browser, server);
  const card = (name) => page.locator("#pools .card", { hasText: name });
  await card("receipts").waitFor();
  assert.deepEqual(await factsIn(card("receipts")), { Template: "<b>{year}-{n}", "Time zone": "+09:00" });
  assert.equal((await factsIn(card("orders")))["Assigned nodes"], "5 to <b>legacy");
});
