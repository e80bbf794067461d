import type { IdwellError } from "./error.js";
import { type Cancel, after } from "./platform.js";
import type { Wait } from "./source.js";

/** The longest sleep. A clock can be corrected at any moment, and a freeze shows only as a sleep that ran over. */
const LONGEST_SLEEP_MS = 50;
/** For this long after an ID, a short wait polls instead of sleeping, since a timer would miss most of the next tick. */
const POLL_MS = 2;

interface Waiter {
  attempt: () => bigint | Wait;
  resolve: (id: bigint) => void;
  reject: (error: unknown) => void;
  /** By the monotonic clock. */
  joinedAt: number;
  deadline: number;
  signal: AbortSignal | undefined;
}

/**
 * The calls that wait, first come first served, with one timer for them all.
 *
 * Deadlines are in *awake time*, which leaves out most of any stretch in which the event loop did not turn. A call that
 * was frozen, or held up by synchronous code, has had no chance to reach a server, and so keeps the rest of its wait.
 */
export class Queue {
  readonly #waitMs: number;
  /** The most that the time between two rounds of serving adds to the awake time. */
  readonly #longestGapMs: number;
  readonly #supplyError: (since: number) => IdwellError;
  readonly #waiters = new Set<Waiter>();
  /** Calls that share a signal share one listener, since Node warns of a leak at the eleventh. */
  readonly #bySignal = new Map<AbortSignal, Set<Waiter>>();
  #cancelTimer: Cancel | undefined;
  #awakeMs = 0;
  /** By the monotonic clock: the latest round of serving, the latest that gave an ID, and the timer's setting. */
  #servedAt = 0;
  #issuedAt = 0;
  #sleptAt = 0;

  constructor(waitMs: number, supplyError: (since: number) => IdwellError) {
    this.#waitMs = waitMs;
    this.#longestGapMs = Math.min(waitMs / 4, 5 * LONGEST_SLEEP_MS);
    this.#supplyError = supplyError;
  }

  get isEmpty(): boolean {
    return this.#waiters.size === 0;
  }

  /** The time since the event loop is last known to have turned. */
  get msSinceTurn(): number {
    return performance.now() - this.#servedAt;
  }

  /** Tries `attempt` from the event loop's next turn on, until it gives an ID, the wait runs out or `signal` aborts. */
  join(attempt: Waiter["attempt"], signal: AbortSignal | undefined): Promise<bigint> {
    const now = performance.now();
    if (this.isEmpty) this.#servedAt = this.#issuedAt = now;
    // A timer this late may have been dropped in a freeze.
    if (this.isEmpty || now - this.#sleptAt > 2 * LONGEST_SLEEP_MS) this.#sleep(0, now);
    const deadline = this.#awakeAt(now) + this.#waitMs;
    return new Promise((resolve, reject) => {
      const waiter = { attempt, resolve, reject, joinedAt: now, deadline, signal };
      if (signal) {
        signal.addEventListener("abort", this.#onAbort);
        this.#bySignal.set(signal, (this.#bySignal.get(signal) ?? new Set<Waiter>()).add(waiter));
      }
      this.#waiters.add(waiter);
    });
  }

  /** Serves the calls that can be served, and fails those out of time. With `isRefused`, none waits for a reply. */
  serve(isRefused = false): void {
    const now = performance.now();
    this.#awakeMs = this.#awakeAt(now);
    this.#servedAt = now;
    this.#cancelTimer?.();
    for (const waiter of this.#waiters) {
      const { attempt, resolve, reject, joinedAt, deadline } = waiter;
      try {
        const result = attempt();
        if (typeof result === "bigint") {
          resolve(result);
          this.#issuedAt = now;
        } else if (deadline <= this.#awakeMs || (isRefused && !result.error)) {
          reject(result.error?.() ?? this.#supplyError(joinedAt));
        } else {
          const ms = Math.min(result.ms, LONGEST_SLEEP_MS, this.#longestGapMs / 2, deadline - this.#awakeMs);
          this.#sleep(result.ms <= 1 && now - this.#issuedAt < POLL_MS ? 0 : Math.max(ms, 1), now);
          break;
        }
      } catch (thrown) {
        reject(thrown);
      }
      this.#remove(waiter);
    }
  }

  readonly #onAbort = (event: Event): void => {
    const signal = event.target as AbortSignal;
    for (const waiter of this.#bySignal.get(signal) ?? []) {
      waiter.reject(signal.reason);
      this.#remove(waiter);
    }
    if (this.isEmpty) this.#cancelTimer?.();
  };

  #remove(waiter: Waiter): void {
    this.#waiters.delete(waiter);
    const { signal } = waiter;
    const sharers = signal && this.#bySignal.get(signal);
    if (signal && sharers?.delete(waiter) && sharers.size === 0) {
      this.#bySignal.delete(signal);
      signal.removeEventListener("abort", this.#onAbort);
    }
  }

  #awakeAt(now: number): number {
    return this.#awakeMs + Math.min(now - this.#servedAt, this.#longestGapMs);
  }

  #sleep(ms: number, now: number): void {
    this.#cancelTimer?.();
    this.#cancelTimer = after(ms, () => this.serve());
    this.#sleptAt = now;
  }
}
