import assert from "node:assert/strict";
import { test } from "node:test";
import { browser, runBrowserAndServer, server } from "./running.mjs";
import { button, factsIn, paste, visit } from "./support.mjs";

const DISCORD = "175928847299117063";
const UUID7 = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f";

runBrowserAndServer("orders");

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

test("layouts that fit alike are equal candidates, until the user picks one", async (t) => {
  const page = await visit(t, browser, server);
  const card = await paste(page, DISCORD);
  assert.match(await card.locator("legend").textContent(), /^6 kinds fit, and the ID does not say which/);
  assert.equal(await card.getByRole("radio", { checked: false }).count(), 6);
  assert.equal(await card.locator(".reading").count(), 0);

  await card.getByLabel("discord 2016-04-30T11:18:25.796Z").check();
  assert.equal((await factsIn(card)).process, "0");
  const cards = await paste(page, "1593529510183055360", DISCORD);
  assert.equal(await cards.first().locator(".reading").count(), 0);
  assert.match(await cards.last().locator("h4").textContent(), /^discord/);
});

test("a day, a month or a year picks the nearest reading, and a bad date is explained", async (t) => {
  const page = await visit(t, browser, server);
  const near = page.getByLabel("Made near");
  assert.match(await near.getAttribute("placeholder"), /2016, 2016-04 /);
  const card = await paste(page, DISCORD);
  for (const [date, kind] of [["2016-04-30", "discord"], ["2021", "tsid"], ["2016-04", "discord"]]) {
    await near.fill(date);
    await card.getByText(`The nearest to ${date} is first.`).waitFor();
    assert.match(await card.locator("h4").textContent(), new RegExp(`^${kind}`));
  }
  await near.fill("soon");
  assert.match(await page.locator("#inspect-results > .problem").textContent(), /soon/);
});

test("an address reaches the server whole, and its host chooses the reading", async (t) => {
  const page = await visit(t, browser, server);
  const post = `https://x.com/a/status/1593529510183055360?s=20&t=a%2Fb+c%${"z".repeat(600)}#top`;
  const reply = page.waitForResponse(/v1\/inspect/);
  const card = await paste(page, post);
  assert.equal((await (await reply).json()).input, post);
  assert.match(await card.locator("h4").textContent(), /^twitter/);
  const { ID, UTC } = await factsIn(card);
  assert.deepEqual([ID, UTC.slice(0, 10)], ["1593529510183055360", "2022-11-18"]);
});

test("an address with no ID gets the server's reason", async (t) => {
  const page = await visit(t, browser, server);
  const reply = page.waitForResponse(/v1\/inspect/);
  const card = await paste(page, "https://x.com/home");
  assert.equal(await card.locator(".problem").textContent(), (await (await reply).json()).error);
});

test("every example is read", async (t) => {
  const page = await visit(t, browser, server);
  await button(page, "Show examples").click();
  await page.getByText("Read 4 lines.").waitFor();
  assert.equal(await page.locator("#inspect-results .problem").count(), 0);
});

test("the node of a v1, v2 or v6 reads as a MAC address", async (t) => {
  const page = await visit(t, browser, server);
  const starts = ["c232ab00-9414-11ec-b3c8", "000003e8-9414-21ec-b300", "1ec9414c-232a-6b00-b3c8"];
  const cards = await paste(page, ...starts.map((start) => `${start}-001b638445e6`));
  const nodes = await Promise.all((await cards.all()).map(async (card) => (await factsIn(card)).node));
  assert.deepEqual(nodes, Array(3).fill("00:1b:63:84:45:e6"));
});

test("the kind of a generated ID does not stick to the next one pasted", async (t) => {
  const page = await visit(t, browser, server);
  await page.locator("#generate-kind").selectOption("pool:orders");
  await button(page, "Generate").click();
  await button(page, "Inspect the first").click();
  assert.match(await page.locator("#inspect-results h4").textContent(), /^twitter/);
  assert.equal(await page.locator("#inspect-as").inputValue(), "");

  const cards = await paste(page, UUID7, DISCORD);
  assert.match(await cards.first().locator("h4").textContent(), /^uuid7/);
  assert.equal(await cards.last().getByRole("radio", { checked: false }).count(), 6);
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
  assert.match(await cards.first().textContent(), /over 1,500 characters/);
  assert.match(await page.locator("#inspect-status").textContent(), /first 50 of 60/);
});
