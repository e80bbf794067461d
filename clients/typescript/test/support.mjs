// The built package, and servers for it to talk to.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";

export const PACKAGE = new URL("../../../target/clients/node/package/", import.meta.url);
export const EPOCH_MS = 1288834974657;

export const load = (name) => import(new URL(`dist/${name}.js`, PACKAGE));

/** A good reply for the Twitter layout, with some members changed. */
export function span(changes) {
  return {
    token: "span-secret",
    start: "1000",
    end: "31000",
    base: "20480",
    time_shift: 22,
    sequence_shift: 0,
    sequence_bits: 12,
    epoch_ms: String(EPOCH_MS),
    tick_ns: "1000000",
    max_lead: "10000",
    renew_ms: 10000,
    ...changes,
  };
}

/** Returns a function that gives seeded integers from 0 to below its argument. */
export function seeded(seed) {
  return (below) => Math.floor(((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32) * below);
}

/** Answers as a server would, with no network. Each span is on a lower node than the one before. */
export class Fake {
  requests = [];
  /** Answers instead, if it is set. */
  fault;
  renewMs = 10000;
  #tickets = 0;
  #node = 1024;

  options(changes) {
    const limits = { waitMs: 60_000, requestTimeoutMs: 60_000 };
    return { servers: ["http://a.test"], token: "bearer-secret", fetch: this.fetch, ...limits, ...changes };
  }

  fetch = async (url, init) => {
    const query = Object.fromEntries(new URL(url).searchParams);
    this.requests.push({ method: init.method, ...query });
    // As with a real reply, the event loop has to turn first.
    await new Promise(setImmediate);
    if (this.fault) return this.fault(url, init);
    if (init.method === "DELETE") return new Response(null, { status: 204 });
    if (query.n) return Response.json({ start: `${this.#tickets + 1}`, end: `${(this.#tickets += +query.n) + 1}` });
    const start = query.now - EPOCH_MS;
    const base = `${--this.#node << 12}`;
    return Response.json(span({ start: `${start}`, end: `${start + 600_000}`, base, renew_ms: this.renewMs }));
  };

  /** Serves on loopback until the test ends, with an empty page and the package's files too. Returns the URL. */
  async listen(t) {
    const server = createServer(async ({ url, method }, response) => {
      if (url.includes("/v1/")) {
        const reply = await this.fetch(`http://a.test${url}`, { method });
        response.writeHead(reply.status).end(await reply.text());
      } else if (/^\/dist\/\w+\.js$/.test(url)) {
        response.writeHead(200, { "content-type": "text/javascript" }).end(await readFile(new URL(`.${url}`, PACKAGE)));
      } else {
        const page = '<script type="importmap">{"imports": {"idwell": "/dist/index.js"}}</script>';
        response.writeHead(200, { "content-type": "text/html" }).end(page);
      }
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    t.after(() => server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}`;
  }
}

export const hang = () => new Promise(() => {});

/** The README's blocks of JavaScript: those for Node, and the one for a browser. */
export async function readmeCode() {
  const text = await readFile(new URL("README.md", PACKAGE), "utf8");
  const blocks = [...text.matchAll(/```js\n(.*?)```/gs)].map((match) => match[1]);
  const isForBrowser = (block) => block.includes("location.origin");
  return { node: blocks.filter((block) => !isForBrowser(block)).join(""), browser: blocks.find(isForBrowser) };
}
