// The rules for counting, with scripted clocks and no I/O.

import assert from "node:assert/strict";
import { test } from "node:test";
import { load, seeded, span } from "./support.mjs";

const { Spans } = await load("spans");
const { Blocks } = await load("blocks");

/** Follows the protocol's rules word for word, for ticks of 1 ms that hold four IDs. */
class Model {
  last = -1;
  used = 0;

  accept(span) {
    if (span.base !== this.span?.base) this.used = 4;
    this.span = span;
  }

  take(clock, monotonic) {
    const { start, end, base, sequence_shift, max_lead } = this.span;
    let tick = Math.max(clock, this.last, start);
    if (tick === this.last && this.used === 4) {
      if (clock === tick || monotonic < this.beganAt + 1) return "exhausted";
      tick++;
    }
    if (tick > clock + max_lead) return "clock";
    if (tick >= end) return "renewal";
    if (tick !== this.last) [this.last, this.used, this.beganAt] = [tick, 0, monotonic];
    return BigInt((tick << 4) + base + (this.used++ << sequence_shift));
  }
}

test("the counter follows the rules through clock steps and new spans", (t) => {
  let monotonic = 0;
  performance.now = () => monotonic;
  t.after(() => delete performance.now);
  const outcomes = { id: 0, exhausted: 0, clock: 0, renewal: 0 };

  for (let seed = 0; seed < 40; seed++) {
    const random = seeded(seed);
    // The node is above the sequence in half of the runs, and below it in the rest.
    const layout = { time_shift: 4, sequence_shift: (seed % 2) * 2, sequence_bits: 2, epoch_ms: 0, max_lead: 4 };
    let [clock, previous] = [1000, -1n];
    const [spans, model] = [new Spans({ now: () => clock }), new Model()];

    for (let step = 0; step < 1000; step++) {
      const event = step === 0 ? 0 : random(20);
      if (event === 0) {
        const start = clock - 5 + random(8);
        const reply = span({ ...layout, start, end: start + random(15), base: random(4) << (2 - (seed % 2) * 2) });
        spans.accept(reply);
        model.accept(reply);
      } else if (event === 1) clock += random(11) - 5;
      else if (event === 2) clock++;
      else if (event < 6) monotonic += 0.5;
      else {
        const result = spans.take();
        const got = typeof result === "bigint" ? result : (result.error?.().code ?? "renewal");
        assert.equal(got, model.take(clock, monotonic), `seed ${seed}, step ${step}`);
        outcomes[got === result ? "id" : got]++;
        if (got !== result) continue;
        assert(got > previous, `seed ${seed}, step ${step}: ${got} came after ${previous}`);
        previous = got;
      }
    }
    assert.equal(spans.release().parameters.last, String(Math.max(model.last, 0)));
  }
  for (const [outcome, count] of Object.entries(outcomes)) assert(count > 500, `${count} calls ended in ${outcome}`);
});

test("an ID's tick holds the clock's time, whatever the epoch and the tick", () => {
  const random = seeded(1);
  for (const tickNs of [100n, 1000n, 999_983n, 1_000_000n, 10_000_000n, 3_600_000_000_000n]) {
    for (let i = 0; i < 200; i++) {
      const epochMs = Date.parse("0001-01-01T00:00Z") + random(6e13);
      const nowMs = epochMs + random(9e13);
      const layout = { time_shift: 1, sequence_bits: 1, base: 0, epoch_ms: epochMs, tick_ns: `${tickNs}` };
      const spans = new Spans({ now: () => nowMs });
      spans.accept(span({ ...layout, start: 0, end: `${1n << 62n}` }));

      const id = spans.take();
      const intoTickNs = BigInt(nowMs - epochMs) * 1_000_000n - (id >> 1n) * tickNs;
      assert(intoTickNs >= 0n && intoTickNs < tickNs);
      assert.equal(spans.timeOf(id).getTime(), nowMs - Math.ceil(Number(intoTickNs) / 1e6));
      for (const wrong of [-1n, 1n << 63n, 5]) assert.throws(() => spans.timeOf(wrong), { code: "invalid_argument" });
    }
  }
});

test("a request gives a wrong clock's own reading, so that the server's message is true", () => {
  for (const [reading, sent] of [
    [-5, "-5"],
    [1798521275000000, "1798521275000000"],
    [1e21, "9007199254740991"],
    [NaN, "0"],
  ]) {
    assert.equal(new Spans({ now: () => reading }).query().parameters.now, sent);
  }
});

test("a span that is incomplete or unsafe is refused, and changes nothing", () => {
  const spans = new Spans({ now: () => 1288834974657 + 2000 });
  spans.accept(span({ end: "2199023255552", added_later: true }));
  let previous = spans.take();
  for (const [name, values] of Object.entries({
    token: ["", 7, "a b"],
    start: ["-1", "31001", "one", "1e3"],
    end: ["2199023255553"],
    base: ["-4096", "1", "4194304"],
    time_shift: [11, 64, 22.5, 23],
    sequence_shift: [11, 1],
    sequence_bits: [23, 11],
    epoch_ms: ["0"],
    tick_ns: ["0", "1000"],
    max_lead: ["-1", 2 ** 53],
    renew_ms: [-1, null],
  })) {
    for (const value of [...values, undefined]) {
      assert.throws(() => spans.accept(span({ [name]: value })), { code: "protocol" }, `${name} = ${value}`);
      assert.equal(spans.take(), ++previous);
    }
  }
});

test("blocks grow with demand, and shrink without it", (t) => {
  let monotonic = 0;
  performance.now = () => monotonic;
  t.after(() => delete performance.now);
  const blocks = new Blocks({});
  let [end, next] = [1, 1n];

  function sizesAt(msPerTicket, count) {
    const sizes = [];
    while (sizes.length < count) {
      if (blocks.isLow()) {
        sizes.push(Number(blocks.query().parameters.n));
        blocks.accept({ start: end, end: (end += sizes.at(-1)) });
      }
      assert.equal(blocks.take(), next++);
      monotonic += msPerTicket;
    }
    return sizes;
  }
  assert.deepEqual(sizesAt(10, 5), [32, 256, 2048, 4000, 4000]);
  assert.deepEqual(sizesAt(10_000, 8), [2000, 1000, 500, 250, 125, 63, 32, 32]);
  assert.throws(() => blocks.accept({ start: end - 1, end: end + 1 }), { code: "protocol" });
  assert.throws(() => blocks.accept({ start: end, end: end + 33 }), { code: "protocol" });
});
