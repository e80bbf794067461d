package idwell;

import java.util.concurrent.locks.ReentrantLock;

/**
 * Issues a ticket pool's numbers, from blocks that a server reserves.
 *
 * <pre>{@code
 * Options options = Options.builder().servers("http://127.0.0.1:7480").build();
 * try (Tickets invoices = Tickets.open("invoices", options)) {
 *   long number = invoices.next();
 * }
 * }</pre>
 *
 * <p>It is thread-safe. A daemon thread fetches the next block when half of one is used. Blocks are
 * not given back, so the tickets that are left at closing become a gap.
 */
public final class Tickets implements AutoCloseable {
  private final ReentrantLock lock = new ReentrantLock();
  private final Blocks blocks;
  private final Fetcher fetcher;

  private Tickets(String pool, Options options) {
    blocks = new Blocks(options);
    fetcher = new Fetcher("/v1/blocks/", pool, options, lock, blocks);
    fetcher.open(blocks::hasNext);
  }

  /**
   * Reserves the first block of a pool, waiting up to {@link Options.Builder#maxWait} for it.
   *
   * @param pool the pool's name, as {@code invoices} or {@code pool:invoices}
   * @throws IdwellException if no server granted a block in time; at once if the request is wrong,
   *     or if every server refuses the token or does not know the pool
   */
  public static Tickets open(String pool, Options options) {
    return new Tickets(pool, options);
  }

  /**
   * Issues a ticket. It waits only if the next block has not come, and then up to {@link
   * Options.Builder#maxWait}.
   *
   * @return a ticket above all that this object has issued in any thread
   * @throws IdwellException if none can be issued now; a later call works once the cause has passed
   */
  public long next() {
    lock.lock();
    try {
      fetcher.checkOpen();
      if (!blocks.hasNext()) {
        fetcher.awaitReply(blocks::hasNext);
      }
      long ticket = blocks.next();
      if (blocks.orderIfDue()) {
        fetcher.wake();
      }
      return ticket;
    } finally {
      lock.unlock();
    }
  }

  /** Stops issuing, and fails the calls that wait. It waits for no server, and may be repeated. */
  @Override
  public void close() {
    fetcher.stop();
  }
}
