import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { factsIn, startBrowser, startServer, visit } from "./support.mjs";

let browser, server;
before(async () => {
  browser = await startBrowser();
  server = await startServer();
});
after(() => Promise.all([browser?.close(), server?.stop()]));

/** Waits for the explanation that has `text`. */
async function explained(page, text) {
  const card = page.locator("#design-result .card", { hasText: text });
  await card.waitFor();
  return card;
}

test("changing a width moves the diagram and the limits", async (t) => {
  const page = await visit(t, browser, server);
  assert.equal((await factsIn(await explained(page, "2080-07-10"))).Nodes, "1,024");
  await page.getByLabel("sequence bits").fill("10");
  await page.getByLabel("time bits").fill("43");
  const card = await explained(page, "2289-");
  assert.equal((await factsIn(card))["IDs a second on each node"], "1,024,000");
  assert.deepEqual(await card.locator(".width").allTextContents(), ["1 bit", "43 bits", "5 bits", "5 bits", "10 bits"]);

  await page.getByLabel("worker bits").fill("9");
  await page.locator("#design-result .problem", { hasText: "67 bits" }).waitFor();
  await page.getByLabel("worker bits").fill("2");
  assert.equal((await factsIn(await explained(page, "2 bits"))).Nodes, "128");
});

test("any kind gets its odds, and a bad one stays text", async (t) => {
  const page = await visit(t, browser, server);
  await page.getByLabel("Kind or layout").fill("v4");
  await page.getByLabel("Odds among").fill("2^46");
  assert.equal((await factsIn(await explained(page, "122 random bits")))["Odds of a repeat"], "4.66e-10");
  assert.equal(await page.locator("#design-widths input").count(), 0);
  await page.getByLabel("Kind or layout").fill("<b>bold</b>");
  await page.locator("#design-result .problem", { hasText: "<b>bold</b>" }).waitFor();
});

test("a plan fills the designer, and a shortfall says what to give up", async (t) => {
  const page = await visit(t, browser, server);
  const plan = page.getByRole("button", { name: "Plan", exact: true });
  await plan.click();
  const command = await page.locator("#plan-result code").textContent();
  assert.equal(command, `idwell pool create ids ${await page.getByLabel("Kind or layout").inputValue()}`);
  assert.equal(await page.getByLabel("node bits").inputValue(), "11");
  server.run(...command.split(" ").slice(1));

  await page.getByLabel("Fit a JavaScript number").check();
  await plan.click();
  assert.match(await page.locator("#plan-result .problem").textContent(), /1 bit is missing/);
  assert.match(await page.locator("#plan-result li").first().textContent(), /nodes to 128/);
});
