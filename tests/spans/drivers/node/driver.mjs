// Lets the tests work the TypeScript client. tests/spans/harness/client.py has its options and commands.

import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { IdwellError, Snowflakes, Tickets } from "idwell";

let client;
let highest = -1n;
let shiftMs = 0;
let frozenMs = 0;
let running = false;
let tasks = [];

const settings = {
  servers: (value) => ({ servers: value.split(",") }),
  token: (token) => ({ token }),
  wait_ms: (value) => ({ waitMs: Number(value) }),
  timeout_ms: (value) => ({ requestTimeoutMs: Number(value) }),
  block: (value) => ({ blockSize: Number(value) }),
  clock: () => ({ now: () => frozenMs || Date.now() + shiftMs }),
};

const commands = {
  async open(kind, pool, ...pins) {
    const fields = Object.fromEntries(pins.map(split).map(([name, value]) => [name, Number(value)]));
    highest = -1n;
    client = await (kind === "tickets" ? Tickets.open(pool, options) : Snowflakes.open(pool, { ...options, fields }));
  },
  async take(threads, count) {
    await Promise.all(start(threads, () => take(Number(count))));
  },
  run(threads, count, pauseMs) {
    running = true;
    tasks = start(threads, async () => {
      while (running) {
        await take(Number(count));
        await sleep(Number(pauseMs));
      }
    });
  },
  async stop() {
    running = false;
    await Promise.all(tasks);
  },
  async race(threads, count) {
    const racers = start(threads, takeUntilFailure);
    await take(Number(count));
    await client.close();
    await Promise.all(racers);
  },
  shift(ms) {
    shiftMs = Number(ms);
    frozenMs = 0;
  },
  freeze(unixMs) {
    frozenMs = Number(unixMs);
  },
  time: (id) => client.timeOf(BigInt(id)).getTime(),
  describe: () => inspect(client, { showHidden: true, depth: null }).replaceAll("\n", " "),
  close: () => client.close(),
};

function split(pair) {
  const at = pair.indexOf("=");
  return [pair.slice(0, at), pair.slice(at + 1)];
}

function start(threads, work) {
  return Array.from({ length: Number(threads) }, work);
}

async function take(count) {
  const report = [];
  try {
    for (let i = 0; i < count; i++) {
      const before = highest;
      // Every other call tries the way that never waits, so that the two are checked against each other.
      const id = (i % 2 === 1 ? client.tryNext() : undefined) ?? (await client.next());
      if (id > highest) highest = id;
      report.push(`id ${id} ${before}`);
    }
  } catch (error) {
    report.push(`failed ${explain(error)}`);
  }
  console.log(report.join("\n"));
}

async function takeUntilFailure() {
  let last;
  try {
    for (;;) last = await client.next();
  } catch (error) {
    if (last !== undefined) console.log(`id ${last} -1`);
    console.log(`failed ${explain(error)}`);
  }
}

function explain(error) {
  if (!(error instanceof IdwellError)) throw error;
  let text = error.code;
  for (let cause = error; cause; cause = cause.cause) text += ` ${cause.message}`;
  return text;
}

const options = {};
for (const [name, value] of process.argv.slice(2).map(split)) Object.assign(options, settings[name](value));

for await (const line of createInterface({ input: process.stdin })) {
  const [command, ...args] = line.split(" ");
  try {
    console.log(`ok ${(await commands[command](...args)) ?? ""}`);
  } catch (error) {
    console.log(`error ${explain(error)}`);
  }
}
