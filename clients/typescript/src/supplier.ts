import { IdwellError } from "./error.js";
import type { Settings } from "./options.js";
import { type Cancel, inBackground } from "./platform.js";
import { Servers } from "./servers.js";
import type { Reply, Source } from "./source.js";

/** The pause once every server has failed. */
const PAUSE_MS = 250;
/**
 * With no calls, the pause grows to this. Node goes on connecting for 10 s after a request is aborted, so with shorter
 * pauses a server that drops packets would keep the process alive for good.
 */
const LONGEST_PAUSE_MS = 15_000;

/** Keeps a source supplied, with one request at a time. All times are by the monotonic clock. */
export class Supplier {
  readonly #source: Source;
  readonly #servers: Servers;
  readonly #onOutcome: (isRefused: boolean) => void;
  #request: Promise<void> | undefined;
  #cancelTimer: Cancel | undefined;
  /** When the next request goes by itself, and the earliest that a call can bring it forward to. */
  #dueAt = Infinity;
  #earliestAt = 0;
  /** Since the last good reply: when the latest call wanted more, or else when the first request failed. */
  #idleSince: number | undefined;
  /** When the latest good reply came. */
  #deliveredAt = -Infinity;
  #isStopped = false;

  constructor(settings: Settings, source: Source, onOutcome: (isRefused: boolean) => void) {
    this.#source = source;
    this.#servers = new Servers(settings);
    this.#onOutcome = onOutcome;
  }

  /** Whether any request has worked. */
  get hasDelivered(): boolean {
    return this.#deliveredAt > -Infinity;
  }

  /** Whether a request is under way. */
  get isBusy(): boolean {
    return this.#request !== undefined;
  }

  /** Asks for more as soon as it may. Calls do this because a busy loop or a freeze can keep the timer from firing. */
  demand(): void {
    const now = (this.#idleSince = performance.now());
    if (this.#request) this.#servers.expire(now);
    else if (now >= this.#earliestAt) this.#start();
    else if (this.#earliestAt < this.#dueAt) this.#schedule(this.#earliestAt);
  }

  /** Why the source had nothing to issue to a call that began to wait at `since`. */
  error(since: number): IdwellError {
    if (this.#deliveredAt > since && !this.#servers.isFailing) return this.#source.shortage();
    return this.#servers.error() ?? new IdwellError("unreachable", "no answer yet");
  }

  /** Stops, and gives back what the source has left. That takes at most one time limit, and one for each server. */
  async close(): Promise<void> {
    this.#isStopped = true;
    this.#cancelTimer?.();
    if (!this.#source.release || !this.hasDelivered) return this.#servers.expire(Infinity);
    // A renewal that arrived after the release would claim a slot that nobody uses.
    this.#servers.expire(performance.now());
    await this.#request;
    await this.#servers.sendToAny(this.#source.release());
  }

  #schedule(at: number): void {
    this.#cancelTimer?.();
    this.#dueAt = at;
    if (at < Infinity) this.#cancelTimer = inBackground(at - performance.now(), () => this.#start());
  }

  #start(): void {
    this.#cancelTimer?.();
    // Synchronous code may run for a long time yet, and the request must carry the time at which it leaves.
    this.#request = Promise.resolve().then(() => (this.#isStopped ? undefined : this.#ask()));
  }

  async #ask(): Promise<void> {
    const sentAt = performance.now();
    let renewMs = Infinity;
    const accept = (reply: Reply) => (renewMs = this.#source.accept(reply));
    const outcome = await this.#servers.send(() => this.#source.query(), accept);
    this.#request = undefined;
    if (this.#isStopped) return;

    const now = performance.now();
    if (outcome === "done") {
      this.#deliveredAt = now;
      this.#idleSince = undefined;
      this.#earliestAt = now + this.#source.restMs;
      this.#schedule(Math.max(now + renewMs, this.#earliestAt));
    } else if (outcome === "failed") {
      this.#schedule((this.#earliestAt = now));
    } else {
      this.#idleSince ??= now;
      // A request that timed out, as one does on a thaw, has been pause enough for a call that waits.
      this.#earliestAt = sentAt + PAUSE_MS;
      this.#schedule(now + Math.min(Math.max((now - this.#idleSince) / 4, PAUSE_MS), LONGEST_PAUSE_MS));
    }
    this.#onOutcome(outcome === "refused");
  }
}
