import idwell.IdwellException;
import idwell.Options;
import idwell.Snowflakes;
import idwell.Tickets;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

/**
 * Lets the tests work the Java client. tests/spans/harness/client.py has its options and commands.
 */
final class Driver {
  private final List<String> settings;
  private final FalseClock clock = new FalseClock();
  private final AtomicLong highest = new AtomicLong();
  private final List<Thread> threads = new ArrayList<>();
  private volatile boolean running;
  private AutoCloseable client;
  private LongSupplier next;

  private Driver(List<String> settings) {
    this.settings = settings;
  }

  public static void main(String[] args) throws Exception {
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, error) -> {
          error.printStackTrace();
          System.exit(1);
        });
    var driver = new Driver(List.of(args));
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      List<String> words = List.of(line.split(" "));
      try {
        System.out.println("ok " + driver.obey(words.get(0), words.subList(1, words.size())));
      } catch (IdwellException error) {
        System.out.println("error " + explain(error));
      }
    }
  }

  private String obey(String command, List<String> args) throws Exception {
    switch (command) {
      case "open" -> open(args.get(0), args.get(1), options(args.subList(2, args.size())));
      case "take" -> {
        start(number(args, 0), () -> take(number(args, 1)));
        join();
      }
      case "run" -> {
        running = true;
        start(number(args, 0), () -> run(number(args, 1), Duration.ofMillis(number(args, 2))));
      }
      case "stop" -> {
        running = false;
        join();
      }
      case "race" -> {
        start(number(args, 0), this::takeUntilFailure);
        take(number(args, 1));
        client.close();
        join();
      }
      case "shift" -> clock.shift(number(args, 0));
      case "freeze" -> clock.freeze(number(args, 0));
      case "time" -> {
        return Long.toString(((Snowflakes) client).timeOf(number(args, 0)).toEpochMilli());
      }
      case "describe" -> {
        return options(List.of()) + " " + client;
      }
      case "close" -> client.close();
      default -> throw new IllegalArgumentException("unknown command " + command);
    }
    return "";
  }

  private Options options(List<String> fields) {
    var builder = Options.builder();
    for (String setting : settings) {
      String[] pair = setting.split("=", 2);
      switch (pair[0]) {
        case "servers" -> builder.servers(pair[1].split(","));
        case "token" -> builder.token(pair[1]);
        case "wait_ms" -> builder.maxWait(Duration.ofMillis(Long.parseLong(pair[1])));
        case "timeout_ms" -> builder.requestTimeout(Duration.ofMillis(Long.parseLong(pair[1])));
        case "block" -> builder.blockSize(Long.parseLong(pair[1]));
        case "clock" -> builder.clock(clock);
        default -> throw new IllegalArgumentException("unknown option " + pair[0]);
      }
    }
    for (String field : fields) {
      String[] pair = field.split("=", 2);
      builder.field(pair[0], Long.parseLong(pair[1]));
    }
    return builder.build();
  }

  private void open(String kind, String pool, Options options) {
    highest.set(-1);
    if ("tickets".equals(kind)) {
      Tickets tickets = Tickets.open(pool, options);
      client = tickets;
      next = tickets::next;
    } else {
      Snowflakes snowflakes = Snowflakes.open(pool, options);
      client = snowflakes;
      next = snowflakes::next;
    }
  }

  private void start(long count, Runnable work) {
    for (long i = 0; i < count; i++) {
      var thread = new Thread(work);
      thread.setDaemon(true);
      thread.start();
      threads.add(thread);
    }
  }

  private void join() throws InterruptedException {
    for (Thread thread : threads) {
      thread.join();
    }
    threads.clear();
  }

  private void run(long count, Duration pause) {
    while (running) {
      take(count);
      LockSupport.parkNanos(pause.toNanos());
    }
  }

  private void take(long count) {
    var report = new StringBuilder();
    try {
      for (long i = 0; i < count; i++) {
        long before = highest.get();
        long id = next.getAsLong();
        highest.accumulateAndGet(id, Math::max);
        report.append("id ").append(id).append(' ').append(before).append('\n');
      }
    } catch (IdwellException error) {
      report.append("failed ").append(explain(error)).append('\n');
    }
    System.out.print(report);
  }

  private void takeUntilFailure() {
    long last = -1;
    try {
      while (true) {
        last = next.getAsLong();
      }
    } catch (IdwellException error) {
      if (last >= 0) {
        System.out.println("id " + last + " -1");
      }
      System.out.println("failed " + explain(error));
    }
  }

  private static String explain(IdwellException error) {
    var text = new StringBuilder(error.code());
    for (Throwable cause = error; cause != null; cause = cause.getCause()) {
      text.append(' ').append(cause.getMessage());
    }
    return text.toString();
  }

  private static long number(List<String> args, int index) {
    return Long.parseLong(args.get(index));
  }
}
