import assert from "node:assert/strict";
import { test } from "node:test";
import { browser, runBrowserAndServer, server } from "./running.mjs";
import { button, paste, visit } from "./support.mjs";

const DISCORD = "175928847299117063";
const UUID7 = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f";

runBrowserAndServer("orders");

test("the page fits a phone, in light and in dark", async (t) => {
  const page = await visit(t, browser, server, { viewport: { width: 320, height: 640 } });
  await paste(page, UUID7, DISCORD, "x".repeat(300));
  await page.locator("#pools .card").first().waitFor();
  await button(page, "Generate").click();
  await page.getByText("Made 1 ID.").waitFor();
  assert.equal(await page.getByLabel("New IDs").evaluate((box) => box.scrollWidth - box.clientWidth), 0);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
  const brightness = async (colorScheme) => {
    await page.emulateMedia({ colorScheme });
    return page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
  };
  assert((await brightness("light")) > 200);
  assert((await brightness("dark")) < 50);
});

test("a phone breaks no word that would fit on a line", async (t) => {
  const page = await visit(t, browser, server, { viewport: { width: 320, height: 640 } });
  await page.route("**/v1/pools", async (route) => {
    const json = await (await route.fetch()).json();
    for (const slot of json.pools.flatMap((pool) => pool.slots)) slot.host = "ordersapiproduction7";
    await route.fulfill({ json });
  });
  await page.locator("#generate-kind").selectOption("pool:orders");
  await button(page, "Generate").click();
  await page.getByRole("cell", { name: "ordersapiproduction7" }).first().waitFor();
  await (await paste(page, DISCORD)).getByLabel("twitter").check();
  await page.locator("#design-result .card").waitFor();
  assert.deepEqual(await page.evaluate(brokenWords), []);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

/** Runs in the page. Bits may break anywhere. */
function brokenWords() {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const broken = [];
  for (let text; (text = texts.nextNode()); ) {
    if (text.parentElement.closest(".run")) continue;
    for (const { 0: word, index } of text.data.matchAll(/\w+/g)) {
      const range = new Range();
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      if (range.getClientRects().length > 1) broken.push(word);
    }
  }
  return broken;
}

test("the page's policy allows nothing inline and nothing from elsewhere", async () => {
  const policy = (await fetch(server.url)).headers.get("content-security-policy");
  assert.match(policy, /default-src 'none'/);
  assert.doesNotMatch(policy, /unsafe|\*|:/);
});
