import assert from "node:assert/strict";
import { test } from "node:test";
import { browser, runBrowserAndServer, server } from "./running.mjs";
import { CLIPBOARD, button, factsIn, visit } from "./support.mjs";

runBrowserAndServer();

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
  await page.getByLabel("odds of a repeat").fill("2^46");
  assert.equal((await factsIn(await explained(page, "122 random bits")))["Odds of a repeat"], "4.66e-10");
  assert.equal(await page.locator("#design-widths input").count(), 0);
  await page.getByLabel("Kind or layout").fill("<b>bold</b>");
  await page.locator("#design-result .problem", { hasText: "<b>bold</b>" }).waitFor();
});

test("a plan fills the designer, and its command follows each edit and can be copied", async (t) => {
  const page = await visit(t, browser, server, CLIPBOARD);
  await button(page, "Plan").click();
  const card = await explained(page, "node:11");
  const layout = await page.getByLabel("Kind or layout").inputValue();
  assert.equal(await card.locator(".command code").textContent(), `idwell pool create ids ${layout}`);
  assert.equal(await page.getByLabel("node bits").inputValue(), "11");

  await page.getByLabel("node bits").fill("8");
  await button(await explained(page, "node:8"), "Copy").click();
  await page.getByText("Copied.").waitFor();
  const command = await page.evaluate(() => navigator.clipboard.readText());
  assert.equal(command, `idwell pool create ids ${layout.replace("node:11", "node:8")}`);
  server.run(...command.split(" ").slice(1));
  assert.equal(await page.locator("#plan-result").textContent(), "");
});

test("a kind that no pool can issue gets no command", async (t) => {
  const page = await visit(t, browser, server);
  const uuid = "time:48,node:16,random:58,epoch=1970-01-01";
  for (const [kind, text] of [["v4", "62 bits"], ["baidu", "ran out"], [uuid, "version"]]) {
    await page.getByLabel("Kind or layout").fill(kind);
    assert.equal(await (await explained(page, text)).locator(".command").count(), 0, kind);
  }
});

test("a shortfall says what to give up, and no layout stays under it", async (t) => {
  const page = await visit(t, browser, server);
  await explained(page, "2080-07-10");
  await page.getByLabel("Fit a JavaScript number").check();
  await button(page, "Plan").click();
  assert.match(await page.locator("#plan-result .problem").textContent(), /1 bit is missing/);
  assert.match(await page.locator("#plan-result li").first().textContent(), /nodes to 128/);
  assert.notEqual(await page.getByLabel("Kind or layout").inputValue(), "");
  assert.equal(await page.locator("#design-result *, #design-widths *").count(), 0);
});

test("counts are taken as the page prints them, unless they are ambiguous", async (t) => {
  const page = await visit(t, browser, server);
  await page.getByLabel("Nodes").fill("2");
  await page.getByLabel("IDs a second on each").fill("100,000");
  await page.getByLabel("Years").fill("1,000");
  await page.getByLabel("odds of a repeat").fill("1,000,000");
  await button(page, "Plan").click();
  const facts = await factsIn(await explained(page, ",node:"));
  assert(Number(facts["IDs a second on each node"].replaceAll(",", "")) >= 100_000);
  assert(parseInt(facts["Last time"]) > 3000);

  await page.getByLabel("Nodes").fill("1,5");
  await button(page, "Plan").click();
  assert.match(await page.locator("#plan-result .problem").textContent(), /"1,5" is ambiguous/);
  assert.equal(await page.locator("#design-result *").count(), 0);
});
