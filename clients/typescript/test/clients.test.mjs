// Waiting, ordering and errors, against a fake `fetch`.

import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { Fake, hang, load } from "./support.mjs";

const { Snowflakes, Tickets } = await load("index");

/** Tickets whose next call must wait until `resume` lets the server answer. */
async function drained(t) {
  const fake = new Fake();
  const { promise, resolve } = withResolvers();
  const fetch = async (url, init) => (fake.requests.length > 0 && (await promise), fake.fetch(url, init));
  const tickets = await Tickets.open("invoices", fake.options({ blockSize: 1, fetch }));
  t.after(() => tickets.close());
  assert.equal(await tickets.next(), 1n);
  return { tickets, resume: resolve };
}

function withResolvers() {
  let resolve;
  return { promise: new Promise((it) => (resolve = it)), resolve };
}

test("a tight loop of awaits goes on renewing, and its IDs rise on each lower node", async () => {
  const fake = new Fake();
  fake.renewMs = 0;
  // A clock that runs fast fills no tick, and a full tick would give the event loop a turn.
  let clock = Date.now();
  const ids = await Snowflakes.open("orders", fake.options({ now: () => (clock += 0.01) }));
  const nodes = new Set();
  let previous = -1n;
  const loop = async () => {
    for (const deadline = Date.now() + 60_000; nodes.size < 4;) {
      assert(Date.now() < deadline, "the renewals stopped");
      const before = previous;
      const id = await ids.next();
      assert(id > before && id > previous, `${id} came after ${previous}`);
      nodes.add(((previous = id) >> 12n) & 1023n);
    }
  };
  await Promise.all([loop(), loop(), loop()]);
  await ids.close();
  assert.deepEqual(fake.requests.at(-1), { method: "DELETE", token: "span-secret", last: `${previous >> 22n}` });
});

test("calls that wait get their IDs in order, and `tryNext` does not pass them", async (t) => {
  const { tickets, resume } = await drained(t);
  const calls = Array.from({ length: 50 }, () => tickets.next());
  resume();
  await calls[0];
  assert.equal(tickets.tryNext(), undefined);
  assert.deepEqual(
    await Promise.all(calls),
    Array.from(calls, (_, index) => BigInt(index + 2)),
  );
});

test("a wait that runs out blames the servers only if none answered during it", async (t) => {
  const fake = new Fake();
  const fetch = async (url, init) => (await sleep(20), fake.fetch(url, init));
  const options = fake.options({ blockSize: 1, waitMs: 1000, fetch });
  const tickets = await Tickets.open("invoices", options);
  t.after(() => tickets.close());
  const calls = await Promise.allSettled(Array.from({ length: 500 }, () => tickets.next()));
  assert.equal(calls.at(-1).reason.code, "exhausted");

  fake.fault = hang;
  await sleep(100);
  while (tickets.tryNext() !== undefined);
  await assert.rejects(tickets.next(), { code: "unreachable" });
});

test("a signal ends its own calls alone, takes no ID and keeps no listener", async (t) => {
  const { tickets, resume } = await drained(t);
  const [ending, lasting] = [new AbortController(), new AbortController()];
  const calls = [ending, lasting, ending, lasting].map(({ signal }) => tickets.next({ signal }));
  assert.equal(getEventListeners(ending.signal, "abort").length, 1);
  ending.abort("enough");
  await Promise.all([calls[0], calls[2]].map((call) => assert.rejects(call, /^enough$/)));

  resume();
  assert.deepEqual(await Promise.all([calls[1], calls[3]]), [2n, 3n]);
  await assert.rejects(tickets.next(ending), /^enough$/);
  assert.equal(await tickets.next(), 4n);
  for (const { signal } of [ending, lasting]) assert.deepEqual(getEventListeners(signal, "abort"), []);
});

test("a signal ends the opening and its request, but not an open client", async () => {
  const fake = new Fake();
  let controller = new AbortController();
  const ids = await Snowflakes.open("orders", fake.options({ signal: controller.signal }));
  controller.abort();
  assert((await ids.next()) > 0n);
  await ids.close();
  await assert.rejects(Snowflakes.open("orders", fake.options({ signal: controller.signal })), { name: "AbortError" });
  assert.equal(fake.requests.length, 2);

  let request;
  controller = new AbortController();
  fake.fault = (_, init) => ((request = init), controller.abort(), hang());
  await assert.rejects(Snowflakes.open("orders", fake.options({ signal: controller.signal })), { name: "AbortError" });
  await sleep(1);
  assert(request.signal.aborted);
});

test("a call that is frozen for longer than its wait still gets an ID", async () => {
  const fake = new Fake();
  let shiftMs = 0;
  const ids = await Snowflakes.open("orders", fake.options({ waitMs: 2000, now: () => Date.now() + shiftMs }));
  const before = await ids.next();
  shiftMs = 3_600_000;
  const call = ids.next();
  const now = performance.now.bind(performance);
  performance.now = () => now() + shiftMs;
  try {
    assert(ids.timeOf(await call) - ids.timeOf(before) >= shiftMs);
    await ids.close();
  } finally {
    delete performance.now;
  }
});

test("closing fails the calls that wait, and later ones", async (t) => {
  const { tickets } = await drained(t);
  const failed = assert.rejects(tickets.next(), { name: "IdwellError", code: "closed" });
  await tickets[Symbol.asyncDispose]();
  await failed;
  assert.throws(() => tickets.tryNext(), { code: "closed" });
});

test("neither an echo nor a printed client shows a token", async () => {
  const fake = new Fake();
  let shiftMs = 0;
  const ids = await Snowflakes.open("orders", fake.options({ now: () => Date.now() + shiftMs }));
  fake.fault = (url, { headers }) =>
    Response.json({ cause: "unauthorized", detail: `not ${url} with ${headers.authorization}` }, { status: 401 });
  shiftMs = 3_600_000;
  const error = await ids.next().catch((error) => error);
  assert.equal(error.code, "unauthorized");
  assert.match(error.message, /token=.* with Bearer/);
  assert.doesNotMatch(inspect([error, ids], { showHidden: true, depth: null }) + JSON.stringify(ids), /secret/);
  await ids.close();
});

test("a wrong option is refused without a request or its secrets", async () => {
  const fake = new Fake();
  for (const wrong of [
    { servers: [] },
    { servers: "http://a.test" },
    { servers: ["a.test:7480"] },
    { servers: ["http://user:secret@a.test"] },
    { servers: ["http://a.test?token=secret"] },
    { token: "secret\nsecret" },
    { fields: { shard: -1 } },
    { fields: new Map() },
    { blockSize: 2 ** 30 + 1 },
    { waitMs: 0 },
    { requestTimeoutMs: Infinity },
    { now: () => new Date() },
  ]) {
    const isRefusal = (error) => error.code === "invalid_argument" && !error.message.includes("secret");
    await assert.rejects(Snowflakes.open("orders", fake.options(wrong)), isRefusal, inspect(wrong));
  }
  assert.deepEqual(fake.requests, []);
});
