import idwell.IdwellException;
import idwell.Options;
import idwell.Snowflakes;
import idwell.Tickets;
import java.io.PrintWriter;
import java.util.function.LongSupplier;

/** Prints a pool's IDs, one a line. The token, if one is needed, comes from IDWELL_TOKEN. */
final class Example {
  private Example() {}

  public static void main(String[] args) {
    if (args.length != 3 || !args[2].matches("[0-9]{1,18}")) {
      System.err.println("error: expected URL[,URL...] POOL COUNT, with COUNT a whole number");
      System.exit(2);
    }
    try {
      Options options =
          Options.builder()
              .servers(args[0].split(","))
              .token(System.getenv("IDWELL_TOKEN"))
              .build();
      if (!printPool(args[1], options, Long.parseLong(args[2]))) {
        System.err.println("error: could not write to standard output");
        System.exit(1);
      }
    } catch (IdwellException e) {
      System.err.println("error: " + e.code() + ": " + e.getMessage());
      System.exit(1);
    }
  }

  private static boolean printPool(String pool, Options options, long count) {
    Snowflakes snowflakes;
    try {
      snowflakes = Snowflakes.open(pool, options);
    } catch (IdwellException e) {
      if (!e.code().equals("invalid_argument")) {
        throw e;
      }
      // That is how a server refuses a span of a ticket pool.
      try (Tickets tickets = Tickets.open(pool, options)) {
        return print(tickets::next, count);
      } catch (IdwellException second) {
        throw second.code().equals(e.code()) ? e : second;
      }
    }
    try (snowflakes) {
      return print(snowflakes::next, count);
    }
  }

  private static boolean print(LongSupplier ids, long count) {
    PrintWriter out = new PrintWriter(System.out);
    try {
      for (long i = 1; i <= count; i++) {
        out.println(ids.getAsLong());
        if (i % 1024 == 0 && out.checkError()) {
          return false;
        }
      }
      return !out.checkError();
    } finally {
      out.flush();
    }
  }
}
