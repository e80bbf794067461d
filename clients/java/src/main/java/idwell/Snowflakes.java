package idwell;

import static idwell.IdwellException.CLOCK;
import static idwell.IdwellException.EXHAUSTED;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Clock;
import java.time.Instant;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Issues a pool's Snowflakes, from spans of time that a server reserves on one node number.
 *
 * <pre>{@code
 * Options options = Options.builder().servers("http://127.0.0.1:7480").build();
 * try (Snowflakes orders = Snowflakes.open("orders", options)) {
 *   long id = orders.next();
 * }
 * }</pre>
 *
 * <p>It is thread-safe. It holds one of the pool's slots until it is closed, so open one for each
 * pool and share it. A daemon thread renews the span.
 */
public final class Snowflakes implements AutoCloseable {
  /** Nothing announces a step of the clock, so a waiting call reads it this often. */
  private static final long POLL_NANOS = MILLISECONDS.toNanos(20);

  private static final long PAUSE_NANOS = 2_000;
  private static final int TRIES_BEFORE_PARKING = 8;

  private final ReentrantLock lock = new ReentrantLock();
  private final Clock clock;
  private final Lease lease;
  private final Fetcher fetcher;
  private final Counter counter;
  private final Layout layout;

  private Snowflakes(String pool, Options options) {
    clock = options.clock;
    lease = new Lease(options);
    fetcher = new Fetcher("/v1/spans/", pool, options, lock, lease);
    fetcher.open(() -> lease.counter() != null);
    counter = lease.counter();
    layout = counter.layout();
  }

  /**
   * Claims a slot of a pool, waiting up to {@link Options.Builder#maxWait} for it.
   *
   * @param pool the pool's name, as {@code orders} or {@code pool:orders}
   * @throws IdwellException if no server granted a span in time; at once if the request is wrong,
   *     or if every server refuses the token or does not know the pool
   */
  public static Snowflakes open(String pool, Options options) {
    return new Snowflakes(pool, options);
  }

  /**
   * Issues an ID. It waits only if the tick is full, the clock is far behind or the span has run
   * out, and then up to {@link Options.Builder#maxWait}.
   *
   * @return a positive ID, above all that this object has issued in any thread
   * @throws IdwellException if none can be issued now; a later call works once the cause has passed
   */
  public long next() {
    if (!lock.tryLock()) {
      lockAfterOthers();
    }
    try {
      fetcher.checkOpen();
      long id = counter.next(layout.tick(clock));
      return id >= 0 ? id : awaitNext(id);
    } finally {
      lock.unlock();
    }
  }

  /**
   * Reads the time in an ID. It asks no server, and works after closing too.
   *
   * @param id an ID with this pool's layout
   * @return the start of the ID's tick
   * @throws IdwellException with {@code invalid_argument} if the ID is negative, or its time is
   *     beyond the range of an {@link Instant}
   */
  public Instant timeOf(long id) {
    return layout.timeOf(id);
  }

  /**
   * Stops issuing, fails the calls that wait, and gives the slot back. It takes at most one {@link
   * Options.Builder#requestTimeout} for each server, and one more. If no server answers, the slot
   * is free when its span ends. An interrupted thread does not wait for the servers. Closing again
   * has no further effect.
   */
  @Override
  public void close() {
    fetcher.stop();
    fetcher.join();
  }

  /**
   * The lock is held for tens of nanoseconds, and waking a parked thread takes microseconds. So a
   * thread that finds it taken stands back a few times first, without touching it. Once others are
   * parked it joins them, or a crowd of spinners would keep them waiting for seconds.
   */
  private void lockAfterOthers() {
    for (int tries = 0; tries < TRIES_BEFORE_PARKING && !lock.hasQueuedThreads(); tries++) {
      long began = System.nanoTime();
      while (System.nanoTime() - began < PAUSE_NANOS) {
        Thread.onSpinWait();
      }
      if (lock.tryLock()) {
        return;
      }
    }
    lock.lock();
  }

  private long awaitNext(long obstacle) {
    long began = System.nanoTime();
    long result = obstacle;
    while (result < 0) {
      long nanos = POLL_NANOS;
      if (result == Counter.TICK_FULL) {
        nanos = Math.min(nanos, counter.nanosToNextTick(clock));
      } else if (result == Counter.SPAN_OVER) {
        if (fetcher.refusedSince(began)) {
          throw fetcher.failure();
        }
        lease.renewSoon();
        fetcher.wake();
      }
      if (!fetcher.await(began, nanos)) {
        throw timedOut(result, began);
      }
      result = counter.next(layout.tick(clock));
    }
    return result;
  }

  private IdwellException timedOut(long obstacle, long began) {
    if (obstacle == Counter.TICK_FULL) {
      long ids = layout.maxSequence() + 1;
      return fetcher.error(EXHAUSTED, "the wait ran out in a tick whose " + ids + " IDs are used");
    }
    String reading = "the clock reads " + clock.instant();
    if (obstacle == Counter.CLOCK_BEHIND) {
      String text =
          ", over the pool's max_drift behind the next ID; correct it, or let it catch up";
      return fetcher.error(CLOCK, reading + text);
    }
    if (fetcher.succeededSince(began)) {
      return fetcher.error(CLOCK, reading + ", and the span just granted is already over");
    }
    return fetcher.failure();
  }
}
