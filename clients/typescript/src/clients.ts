import { Blocks } from "./blocks.js";
import { IdwellError } from "./error.js";
import { type Options, type Settings, settingsOf } from "./options.js";
import { Queue } from "./queue.js";
import { FOR_A_REPLY, type Source, type Wait } from "./source.js";
import { Spans } from "./spans.js";
import { Supplier } from "./supplier.js";

/** While a request is under way, `next` gives the event loop a turn this often. */
const TURN_MS = 1;

/** What `Snowflakes` and `Tickets` share. */
abstract class Client {
  readonly #source: Source;
  readonly #supplier: Supplier;
  readonly #queue: Queue;
  /** Whether the newest call in the queue has no ID yet. Those that have one wait only for a turn, and come first. */
  #isBlocked = false;
  #closing: Promise<void> | undefined;

  protected constructor(settings: Settings, source: Source) {
    this.#source = source;
    this.#supplier = new Supplier(settings, source, (isRefused) => this.#queue.serve(isRefused));
    this.#queue = new Queue(settings.waitMs, (since) => this.#supplier.error(since));
  }

  /** Waits for the first reply, as a call would, but takes no ID. */
  protected async opened(signal: AbortSignal | undefined): Promise<this> {
    try {
      signal?.throwIfAborted();
      await this.#queue.join(() => {
        if (this.#supplier.hasDelivered) return 0n;
        this.#supplier.demand();
        return FOR_A_REPLY;
      }, signal);
      return this;
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  /**
   * Gives the next ID. If there is none now, it waits up to `waitMs`, and then rejects with an `IdwellError`. Calls get
   * their IDs in the order in which they were made. If `signal` aborts first, this call alone rejects, with its reason.
   */
  next(options?: { signal?: AbortSignal | undefined }): Promise<bigint> {
    // Not `async`: that would settle a queued call's promise later than a newer call's.
    try {
      options?.signal?.throwIfAborted();
      const id = this.tryNext();
      // A loop that awaits only settled promises never lets the event loop turn, and `fetch` needs it to.
      const mustQueue = !this.#queue.isEmpty || (this.#supplier.isBusy && this.#queue.msSinceTurn >= TURN_MS);
      return id === undefined || mustQueue ? this.#join(id, options?.signal) : Promise.resolve(id);
    } catch (error) {
      return Promise.reject(error as Error);
    }
  }

  /**
   * Gives the next ID, or `undefined` if that would take a wait or pass a call that is waiting. Reserving more needs
   * the event loop, so do not spin on this: write `ids.tryNext() ?? (await ids.next())`.
   *
   * @throws An `IdwellError` with the code `closed`, after `close`.
   */
  tryNext(): bigint | undefined {
    if (this.#isBlocked && !this.#queue.isEmpty) return undefined;
    const result = this.#take();
    return typeof result === "bigint" ? result : undefined;
  }

  /**
   * Stops issuing, fails waiting calls with `closed`, and gives a slot back. Unused tickets become a gap. It may be
   * called again, and never rejects: a slot that no server takes back is free once its span ends.
   */
  close(): Promise<void> {
    // `#take` refuses from here on, so no ID can lie in the ticks that are given back.
    this.#closing ??= this.#supplier.close();
    this.#queue.serve();
    return this.#closing;
  }

  /** Calls `close`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #join(id: bigint | undefined, signal: AbortSignal | undefined): Promise<bigint> {
    this.#isBlocked = id === undefined;
    return this.#queue.join(() => id ?? this.#take(), this.#isBlocked ? signal : undefined);
  }

  #take(): bigint | Wait {
    if (this.#closing) throw new IdwellError("closed", "this client is closed; open a new one");
    const result = this.#source.take();
    if ((typeof result !== "bigint" && !result.error) || this.#source.isLow()) this.#supplier.demand();
    return result;
  }
}

/**
 * Makes a pool's Snowflake IDs in this process, inside spans of time that a server has reserved for it. Each instance
 * holds one of the pool's slots, so open one and share it. Its IDs strictly rise.
 */
export class Snowflakes extends Client {
  readonly #spans: Spans;

  private constructor(settings: Settings, spans: Spans) {
    super(settings, spans);
    this.#spans = spans;
  }

  /** Claims a slot of `pool`. It rejects with an `IdwellError` if the servers refuse, or give none within `waitMs`. */
  static async open(pool: string, options: Options): Promise<Snowflakes> {
    const settings = settingsOf(pool, options);
    return new Snowflakes(settings, new Spans(settings)).opened(options.signal);
  }

  /**
   * Reads the time of any ID from this pool: the start of its tick, rounded down to a millisecond.
   *
   * @throws An `IdwellError` with the code `invalid_argument`, unless `id` is a bigint from 0 to 2^63 - 1.
   */
  timeOf(id: bigint): Date {
    return this.#spans.timeOf(id);
  }
}

/** Issues a pool's tickets, which are plain rising numbers, from blocks that it fetches ahead. */
export class Tickets extends Client {
  /** Reserves a block of `pool`. It rejects with an `IdwellError` if the servers refuse, or give none within `waitMs`. */
  static async open(pool: string, options: Options): Promise<Tickets> {
    const settings = settingsOf(pool, options);
    return new Tickets(settings, new Blocks(settings)).opened(options.signal);
  }
}
