// One browser and one server for all the tests of a file.

import { after, before } from "node:test";
import { startBrowser, startServer } from "./support.mjs";

export let browser, server;

/** Starts both before the file's tests, with a Twitter pool of each name, and stops them afterwards. */
export function runBrowserAndServer(...pools) {
  before(async () => {
    browser = await startBrowser();
    server = await startServer();
    for (const pool of pools) server.run("pool", "create", pool, "twitter");
  });
  after(() => Promise.all([browser?.close(), server?.stop()]));
}
