package idwell;

import static idwell.IdwellException.PROTOCOL;

/** The block of tickets in use, and the one fetched ahead. Its caller holds the lock. */
final class Blocks implements Fetcher.Job {
  static final long MAX_SIZE = 1L << 30;

  private static final long MIN_SIZE = 32;
  private static final double BLOCK_NANOS = 40e9;

  private final boolean followsDemand;
  private long size;
  private boolean wanted = true;

  private long next;
  private long left;
  private long fetchAtLeft;
  private long spareStart;
  private long spareCount;
  private long highest = -1;

  // What has been issued since the last block was sized.
  private long issued;
  private long sizedAt = System.nanoTime();

  Blocks(Options options) {
    followsDemand = options.blockSize == 0;
    size = followsDemand ? MIN_SIZE : options.blockSize;
  }

  /** Sizes a block to last 40 s, if {@code issued} tickets went in {@code nanos}. */
  static long nextSize(long lastSize, long issued, long nanos) {
    long wanted = (long) (issued * BLOCK_NANOS / Math.max(nanos, 1));
    // A burst or a lull says little about the next 40 s, so one step is limited.
    long step = Math.max(lastSize / 2, Math.min(wanted, lastSize * 8));
    return Math.max(MIN_SIZE, Math.min(step, MAX_SIZE));
  }

  boolean hasNext() {
    return left > 0 || spareCount > 0;
  }

  /** Issues a ticket. There must be one. */
  long next() {
    if (left == 0) {
      next = spareStart;
      left = spareCount;
      fetchAtLeft = left / 2;
      spareCount = 0;
    }
    left--;
    issued++;
    return next++;
  }

  /** Orders the next block if the last ticket used up half of this one, and says whether it did. */
  boolean orderIfDue() {
    if (left != fetchAtLeft) {
      return false;
    }
    if (followsDemand) {
      long now = System.nanoTime();
      size = nextSize(size, issued, now - sizedAt);
      issued = 0;
      sizedAt = now;
    }
    wanted = true;
    return true;
  }

  @Override
  public long dueInNanos() {
    return wanted ? 0 : Long.MAX_VALUE;
  }

  @Override
  public String query() {
    return "n=" + size;
  }

  @Override
  public void take(Reply reply) {
    long start = reply.number("start", 0, Long.MAX_VALUE);
    long last = reply.last(start, Long.MAX_VALUE);
    if (last - start >= size) {
      throw new IdwellException(PROTOCOL, "the block has more than the " + size + " asked for");
    }
    if (start <= highest) {
      throw new IdwellException(
          PROTOCOL, "the block starts at " + start + ", but an earlier one reached " + highest);
    }
    spareStart = start;
    spareCount = last - start + 1;
    highest = last;
    wanted = false;
  }
}
