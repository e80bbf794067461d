import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { makeCertificates } from "./certificates.mjs";
import { startPostgres } from "./postgres.mjs";
import { button, factsIn, paste, skipTo, startBrowser, startServer, visit } from "./support.mjs";

let browser, certificates, postgres;
before(async () => {
  certificates = makeCertificates();
  postgres = await startPostgres(certificates);
  browser = await startBrowser(`--ignore-certificate-errors-spki-list=${certificates.pin}`);
});
after(async () => {
  await Promise.all([browser?.close(), postgres?.stop()]);
  certificates?.remove();
});

/** Serves the page over HTTPS, from a store that the authority `ca` must vouch for. */
async function serve(t, ca, more) {
  const tls = { IDWELL_TLS_CERT: certificates.certificate, IDWELL_TLS_KEY: certificates.key };
  const server = await startServer({ settings: { IDWELL_STORE: postgres.url(ca), ...tls, ...more } });
  t.after(server.stop);
  return server;
}

test("over HTTPS, a pool in PostgreSQL issues IDs and lists its slot, with the store on TLS", async (t) => {
  const server = await serve(t, certificates.ca);
  server.run("pool", "create", "orders", "twitter");
  const page = await visit(t, browser, server);
  assert.match(page.url(), /^https:/);
  await page.locator("#generate-kind").selectOption("pool:orders");
  await page.getByLabel("Count").fill("50");
  await button(page, "Generate").click();
  await page.getByText("Made 50 IDs.").waitFor();
  assert.equal(new Set((await page.getByLabel("New IDs").inputValue()).split("\n")).size, 50);

  await button(page, "Inspect the first").click();
  await page.getByText("Read 1 line.").waitFor();
  const { datacenter, worker } = await factsIn(page.locator("#inspect-results"));
  const slot = page.getByRole("row", { name: `datacenter=${datacenter} worker=${worker} ` });
  assert.match(await slot.innerText(), new RegExp(`process ${server.pid}\\b`));
  const encrypted = "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE usename = 'ids'";
  assert.equal(postgres.sql(encrypted), "t");
});

test("a store that another authority vouches for is refused, and the page says why", async (t) => {
  const other = makeCertificates();
  t.after(other.remove);
  const page = await visit(t, browser, await serve(t, other.ca));
  assert.match(await page.locator("#pools .problem").textContent(), /certificate/);
  assert.match(await (await paste(page, "507f1f77bcf86cd799439011")).locator("h4").textContent(), /^objectid/);
});

test("the errors of a store's outage go when it is back", async (t) => {
  const server = await serve(t, certificates.ca, { IDWELL_WAIT: "1s" });
  server.run("pool", "create", "invoices", "ticket");
  const page = await visit(t, browser, server);
  await page.locator("#generate-kind").selectOption("pool:invoices");
  await postgres.halt();
  await button(page, "Generate").click();
  await page.locator("#generate .problem").waitFor();
  await page.locator("#pools .problem").waitFor();
  assert.equal(await page.locator("#pools .card").count(), 0);

  await postgres.resume();
  await skipTo(page.locator("#pools .card", { hasText: "invoices" }));
  assert.deepEqual(await page.locator("main .problem").allTextContents(), []);
});
