// Measures the client beside two other generators, and prints the rows of a Markdown table.

import { setTimeout as sleep } from "node:timers/promises";
import { Snowflake } from "@sapphire/snowflake";
import { Snowflakes } from "../../target/clients/node/package/dist/index.js";

const ROUNDS = 61;
const ROUND_MS = 25;
const BATCH = 4096;
const EPOCH_MS = 1288834974657;

/** The usual generator, with a stated node. Its 20 sequence bits keep it below its cap. */
class Plain {
  #node = 1n << 20n;
  #lastMs = 0;
  #sequence = 0;

  next() {
    let now = Date.now();
    if (now < this.#lastMs) throw new Error("the clock went back");
    this.#sequence = now === this.#lastMs ? (this.#sequence + 1) & 0xfffff : 0;
    while (this.#sequence === 0 && now === this.#lastMs) now = Date.now();
    this.#lastMs = now;
    return (BigInt(now - EPOCH_MS) << 22n) | this.#node | BigInt(this.#sequence);
  }
}

const plain = new Plain();
const sapphire = new Snowflake(BigInt(EPOCH_MS));
// Every ID is stored here, so that making it cannot be optimised away.
const sink = [0n];

// Each loop is its own function, so that the compiler treats it as it would a caller's.
async function awaitNext(ids) {
  for (let i = 0; i < BATCH; i++) sink[0] = await ids.next();
}

function tryNext(ids) {
  for (let i = 0; i < BATCH; i++) {
    // Only a full tick is worth spinning through. A longer wait needs the event loop.
    for (let tries = 0; (sink[0] = ids.tryNext()) === undefined; tries++) if (tries > 1e6) throw new Error("no span");
  }
}

function plainNext() {
  for (let i = 0; i < BATCH; i++) sink[0] = plain.next();
}

async function awaitPlainNext() {
  for (let i = 0; i < BATCH; i++) sink[0] = await plain.next();
}

function sapphireNext() {
  for (let i = 0; i < BATCH; i++) sink[0] = sapphire.generate();
}

async function nsPerId(batch) {
  // Renewals get their turn between rounds.
  await sleep(1);
  // A round starts and ends just after a batch, so that a tick at either end does not count for more than its time.
  await batch();
  await batch();
  const start = performance.now();
  let count = 0;
  for (; performance.now() - start < ROUND_MS; count += BATCH) await batch();
  return ((performance.now() - start) * 1e6) / count;
}

/** Runs the batches in turns, and gives each one's time at `rank` among its rounds, from the fastest. */
async function measure(rank, ...batches) {
  const times = batches.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, batch] of batches.entries()) times[index].push(await nsPerId(batch));
  }
  return times.map((each) => each.sort((a, b) => a - b)[rank]);
}

function row(work, ours, peerName, theirs, format) {
  console.log(
    `| Node | ${work} | ${format(ours)} | ${peerName} | ${format(theirs)} | ${(theirs / ours).toFixed(2)}× |`,
  );
}

const rate = (ns) => `${(1000 / ns).toFixed(2)} million/s`;
const cost = (ns) => `${ns.toFixed(1)} ns`;

const [urls, twitterPool, widePool] = process.argv.slice(2);
const options = { servers: urls.split(","), token: process.env.IDWELL_TOKEN };

const wide = await Snowflakes.open(widePool, options);
const [tried, awaited, plainNs, awaitedPlainNs, sapphireNs] = await measure(
  ROUNDS >> 1,
  () => tryNext(wide),
  () => awaitNext(wide),
  plainNext,
  awaitPlainNext,
  sapphireNext,
);
await wide.close();
row("`tryNext()`, below the cap", tried, "a plain generator", plainNs, cost);
row("`tryNext()`, below the cap", tried, "`@sapphire/snowflake`", sapphireNs, cost);
row("`await next()`, below the cap", awaited, "a plain generator", plainNs, cost);
row("`await next()`, below the cap", awaited, "a plain generator, awaited", awaitedPlainNs, cost);
row("`await next()`, below the cap", awaited, "`@sapphire/snowflake`", sapphireNs, cost);

// Sapphire does not stop at a full tick, but repeats its IDs, so here the layout's cap takes its place.
// A tick that passes while another process has the core is lost for good, so the best round counts.
const twitter = await Snowflakes.open(twitterPool, options);
const [triedFull, awaitedFull] = await measure(
  0,
  () => tryNext(twitter),
  () => awaitNext(twitter),
);
await twitter.close();
row("`tryNext()`, filling a Twitter slot, best round", triedFull, "the layout's cap", 1e6 / 4096, rate);
row("`await next()`, filling a Twitter slot, best round", awaitedFull, "the layout's cap", 1e6 / 4096, rate);
