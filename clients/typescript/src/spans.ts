import { IdwellError } from "./error.js";
import { type Settings, check } from "./options.js";
import { PID } from "./platform.js";
import { FOR_A_REPLY, ID_LIMIT, type Query, type Reply, type Source, type Wait, badMember, integer } from "./source.js";

const NS_PER_MS = 1_000_000n;

type Span = ReturnType<typeof readSpan>;

/**
 * Counts Snowflakes inside the latest span.
 *
 * Ticks are bigints, since short ones pass 2^53. That arithmetic is slow, so it is done once for a *run*: the IDs that
 * follow by addition for as long as the clock reads the same.
 */
export class Spans implements Source {
  readonly restMs = 100;
  readonly #settings: Settings;
  readonly #path: string;
  /** Set by the first reply, which `open` waits for. */
  #span!: Span;
  #hasSpan = false;
  /** When to renew by the wall clock, for when the timer cannot fire or the monotonic clock stood still. */
  #renewAtMs = Infinity;

  /** The highest tick used, and when it was first used by the monotonic clock. */
  #last = -1n;
  #lastBeganAt = 0;
  /** The latest ID, and the highest that its tick has room for. */
  #id = 0n;
  #fullId = 0n;
  /** The run: while the clock reads `#clockMs`, `#left` more IDs follow. */
  #clockMs = NaN;
  #left = 0;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#path = `/v1/spans/${settings.pool}`;
  }

  take(): bigint | Wait {
    const clockMs = this.#settings.now();
    if (this.#left === 0 || clockMs !== this.#clockMs) return this.#startRun(clockMs);
    this.#left--;
    return (this.#id += this.#span.stride);
  }

  #startRun(clockMs: number): bigint | Wait {
    if (!Number.isFinite(clockMs)) throw new IdwellError("clock", `the clock reads ${clockMs}`);
    this.#left = 0;
    this.#clockMs = clockMs;
    const span = this.#span;
    const now = BigInt(clockMs);
    const clock = tickAt(span, now);

    let tick = max(max(clock, span.start), this.#last);
    if (tick === this.#last && this.#id === this.#fullId) {
      const ms = this.#msUntilNextTick(now, clock);
      if (ms > 0) return { ms, error: () => fullTick(span) };
      tick++;
    }
    if (tick - clock > span.maxLead) {
      const ms = Number(timeOfTick(span, tick - span.maxLead) - now);
      return { ms, error: () => clockBehind(timeOfTick(span, tick) - now) };
    }
    if (tick >= span.end) return FOR_A_REPLY;

    if (tick === this.#last) {
      this.#id += span.stride;
    } else {
      this.#last = tick;
      this.#lastBeganAt = performance.now();
      this.#id = (tick << span.timeShift) | span.base;
      this.#fullId = this.#id | span.sequenceMask;
    }
    this.#left = Math.min(Number((this.#fullId - this.#id) / span.stride), 2 ** 30 - 1);
    return this.#id;
  }

  /** How long until the tick after `#last` may be used. */
  #msUntilNextTick(now: bigint, clock: bigint): number {
    // The clock shows only whole milliseconds, so every tick that begins inside this one counts as the present.
    const byClock = Number(timeOfTick(this.#span, this.#last + 1n) - now);
    if (byClock <= 0 || clock === this.#last || timeOfTick(this.#span, this.#last) === now) return byClock;
    // The clock is behind. Counting on at the pace of real time keeps the IDs from drawing further ahead of it.
    return this.#lastBeganAt + Number(this.#span.tickNs) / 1e6 - performance.now();
  }

  isLow(): boolean {
    return this.#clockMs >= this.#renewAtMs;
  }

  query(): Query {
    const { now, fields, host } = this.#settings;
    // The server would call NaN or 1e+21 a bad request, and hide that the clock is the cause.
    const clockMs = Math.min(Math.max(now() || 0, Number.MIN_SAFE_INTEGER), Number.MAX_SAFE_INTEGER);
    const claim = this.#hasSpan ? { token: this.#span.token } : { field: fields };
    const parameters = { now: String(clockMs), last: String(max(this.#last, 0n)), ...claim, host, pid: PID };
    return { method: "POST", path: this.#path, parameters };
  }

  accept(reply: Reply): number {
    const span = readSpan(reply);
    if (this.#hasSpan && span.layout !== this.#span.layout) {
      throw new IdwellError("protocol", "the reply changes the pool's layout");
    }
    this.#renewAtMs = this.#settings.now() + span.renewMs;
    // The new node may be a lower one, and IDs must rise.
    if (this.#hasSpan && span.base !== this.#span.base) this.#fullId = this.#id;
    this.#span = span;
    this.#hasSpan = true;
    this.#left = 0;
    return span.renewMs;
  }

  shortage(): IdwellError {
    return new IdwellError("clock", "the latest span is already over by this clock; check the clock");
  }

  release(): Query {
    const parameters = { token: this.#span.token, last: String(max(this.#last, 0n)) };
    return { method: "DELETE", path: this.#path, parameters };
  }

  timeOf(id: bigint): Date {
    check(typeof id === "bigint" && id >= 0n && id < ID_LIMIT, "an ID must be a bigint from 0 to 2^63 - 1");
    const time = new Date(Number(timeOfTick(this.#span, id >> this.#span.timeShift)));
    check(!Number.isNaN(time.getTime()), `the time of ${id} does not fit a Date`);
    return time;
  }
}

/** Believes nothing that could make an ID overflow, or one field run into another. */
function readSpan(reply: Reply) {
  const timeShift = integer(reply, "time_shift", 0n, 63n);
  const sequenceShift = integer(reply, "sequence_shift", 0n, timeShift);
  const sequenceMask = ((1n << integer(reply, "sequence_bits", 0n, timeShift - sequenceShift)) - 1n) << sequenceShift;
  const epochMs = integer(reply, "epoch_ms", -ID_LIMIT, ID_LIMIT);
  const tickNs = integer(reply, "tick_ns", 1n, 2n * ID_LIMIT);
  const end = integer(reply, "end", 0n, ID_LIMIT >> timeShift);
  const base = integer(reply, "base", 0n, (1n << timeShift) - 1n);
  if ((base & sequenceMask) !== 0n) throw badMember("base");
  if (typeof reply.token !== "string" || !/^[!-~]{1,512}$/.test(reply.token)) throw badMember("token");
  return {
    token: reply.token,
    start: integer(reply, "start", 0n, end),
    end,
    base,
    maxLead: integer(reply, "max_lead", 0n, 2n * ID_LIMIT),
    renewMs: Number(integer(reply, "renew_ms", 0n, ID_LIMIT)),
    timeShift,
    sequenceMask,
    stride: 1n << sequenceShift,
    epochMs,
    tickNs,
    /** What must stay the same from one span to the next. */
    layout: [timeShift, sequenceMask, epochMs, tickNs].join(),
  };
}

function tickAt({ epochMs, tickNs }: Span, unixMs: bigint): bigint {
  const ns = (unixMs - epochMs) * NS_PER_MS;
  // Division rounds towards zero, and a tick must round down.
  return (ns < 0n ? ns - tickNs + 1n : ns) / tickNs;
}

/** The Unix millisecond in which `tick` begins. */
function timeOfTick({ epochMs, tickNs }: Span, tick: bigint): bigint {
  return epochMs + (tick * tickNs) / NS_PER_MS;
}

function max(a: bigint, b: bigint): bigint {
  return a > b ? a : b;
}

function fullTick({ sequenceMask, stride }: Span): IdwellError {
  const detail = `the wait ran out in a full tick, which holds ${sequenceMask / stride + 1n} IDs`;
  return new IdwellError("exhausted", `${detail}; ask for fewer at once, or use a layout with more sequence bits`);
}

function clockBehind(ms: bigint): IdwellError {
  return new IdwellError("clock", `the clock is ${ms} ms behind the next ID, more than the pool allows; correct it`);
}
