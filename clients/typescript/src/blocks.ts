import { IdwellError } from "./error.js";
import { LARGEST_BLOCK, type Settings } from "./options.js";
import { FOR_A_REPLY, ID_LIMIT, type Query, type Reply, type Source, type Wait, badMember, integer } from "./source.js";

const SMALLEST_BLOCK = 32;
/** Half of a block is left when the next is fetched, so this rides out 20 s without a server. */
const BLOCK_LIFE_MS = 40_000;

/** Counts tickets through one block, and holds the block after it. */
export class Blocks implements Source {
  /** Each reply brings a ticket or more, so requests can come no faster than calls. */
  readonly restMs = 0;
  readonly #settings: Settings;
  /** The next ticket, and how many are left in its block of `#size`. */
  #next = 0n;
  #left = 0;
  #size = 0;
  #spare: { start: bigint; size: number } | undefined;
  #asked = 0;
  /** The latest reply: its end, the size asked for, when it came, and how many tickets were then held. */
  #latest: { end: bigint; asked: number; at: number; held: number } | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  take(): bigint | Wait {
    if (this.#left === 0) {
      if (!this.#spare) return FOR_A_REPLY;
      this.#next = this.#spare.start;
      this.#left = this.#size = this.#spare.size;
      this.#spare = undefined;
    }
    this.#left--;
    return this.#next++;
  }

  isLow(): boolean {
    return !this.#spare && this.#left * 2 <= this.#size;
  }

  query(): Query {
    this.#asked = this.#settings.blockSize ?? this.#sizeForDemand();
    return { method: "POST", path: `/v1/blocks/${this.#settings.pool}`, parameters: { n: String(this.#asked) } };
  }

  #sizeForDemand(): number {
    if (!this.#latest) return SMALLEST_BLOCK;
    const { asked, at, held } = this.#latest;
    const wanted = ((held - this.#left) * BLOCK_LIFE_MS) / Math.max(performance.now() - at, 1);
    return Math.ceil(Math.min(Math.max(wanted, asked / 2, SMALLEST_BLOCK), asked * 8, LARGEST_BLOCK));
  }

  accept(reply: Reply): number {
    const start = integer(reply, "start", 0n, ID_LIMIT);
    const end = integer(reply, "end", start + 1n, ID_LIMIT);
    const size = Number(end - start);
    if (size > this.#asked) throw badMember("end");
    if (start < (this.#latest?.end ?? 0n)) throw new IdwellError("protocol", "the block is not above the one before");
    this.#spare = { start, size };
    this.#latest = { end, asked: this.#asked, at: performance.now(), held: this.#left + size };
    return Infinity;
  }

  shortage(): IdwellError {
    return new IdwellError(
      "exhausted",
      "earlier calls took every new ticket; ask for fewer at once, or raise blockSize",
    );
  }
}
