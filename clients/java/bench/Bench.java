import idwell.Options;
import idwell.Snowflakes;
import java.util.Arrays;
import java.util.Collections;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.DoubleFunction;
import java.util.function.LongSupplier;

/**
 * Times the client beside a plain generator, and prints the rows of a Markdown table. The wide pool
 * needs 20 sequence bits and a tick of 1 ms, so that no tick fills.
 */
final class Bench {
  private static final int WARM_UP_ROUNDS = 3;
  private static final int ROUNDS = 11;
  private static final int IDS_PER_ROUND = 1 << 20;

  private record Work(
      String name, String pool, int sequenceBits, int threads, DoubleFunction<String> format) {}

  /** The usual generator. It spins through a full tick, and fails if the clock steps back. */
  private static final class Plain {
    private static final long EPOCH_MILLIS = 1288834974657L;
    private static final long NODE = 1;

    private final int sequenceBits;
    private long last;
    private long sequence;

    Plain(int sequenceBits) {
      this.sequenceBits = sequenceBits;
    }

    synchronized long next() {
      long now = System.currentTimeMillis();
      if (now < last) {
        throw new IllegalStateException("the clock stepped back");
      }
      sequence = now > last ? 0 : (sequence + 1) & ((1L << sequenceBits) - 1);
      while (sequence == 0 && now <= last) {
        now = System.currentTimeMillis();
      }
      last = now;
      return (now - EPOCH_MILLIS) << 22 | NODE << sequenceBits | sequence;
    }
  }

  private Bench() {}

  public static void main(String[] args) throws InterruptedException, ExecutionException {
    Options options =
        Options.builder().servers(args[0].split(",")).token(System.getenv("IDWELL_TOKEN")).build();
    Locale.setDefault(Locale.ROOT);
    DoubleFunction<String> rate = nanos -> "%.2f million/s".formatted(1000 / nanos);
    DoubleFunction<String> cost = "%.1f ns"::formatted;
    compare(new Work("Fill a Twitter slot", args[1], 12, 1, rate), options);
    compare(new Work("An ID below the cap", args[2], 20, 1, cost), options);
    compare(new Work("The same on two threads", args[2], 20, 2, cost), options);
  }

  private static void compare(Work work, Options options)
      throws InterruptedException, ExecutionException {
    ExecutorService threads = Executors.newFixedThreadPool(work.threads());
    try (Snowflakes snowflakes = Snowflakes.open(work.pool(), options)) {
      LongSupplier[] generators = {snowflakes::next, new Plain(work.sequenceBits())::next};
      double[][] nanos = new double[2][WARM_UP_ROUNDS + ROUNDS];
      // The two take turns, so that a change in the machine's load falls on both.
      for (int round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
        for (int i = 0; i < generators.length; i++) {
          nanos[i][round] = measure(generators[i], threads, work.threads());
        }
      }
      double ours = median(nanos[0]);
      double peers = median(nanos[1]);
      System.out.printf(
          "| Java | %s | %s | `synchronized` and a stated node | %s | %.2f× |%n",
          work.name(), work.format().apply(ours), work.format().apply(peers), peers / ours);
    } finally {
      threads.shutdown();
    }
  }

  /** Gives the wall time for each ID, in nanoseconds. */
  private static double measure(LongSupplier generator, ExecutorService threads, int count)
      throws InterruptedException, ExecutionException {
    Callable<Long> task = () -> draw(generator, IDS_PER_ROUND / count);
    long began = System.nanoTime();
    for (Future<Long> result : threads.invokeAll(Collections.nCopies(count, task))) {
      result.get();
    }
    return (double) (System.nanoTime() - began) / IDS_PER_ROUND;
  }

  private static long draw(LongSupplier generator, int count) {
    long previous = -1;
    for (int i = 0; i < count; i++) {
      long id = generator.getAsLong();
      if (id <= previous) {
        throw new IllegalStateException(id + " came after " + previous);
      }
      previous = id;
    }
    return previous;
  }

  private static double median(double[] rounds) {
    return Arrays.stream(rounds).skip(WARM_UP_ROUNDS).sorted().toArray()[ROUNDS / 2];
  }
}
