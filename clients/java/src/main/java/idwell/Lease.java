package idwell;

import static idwell.IdwellException.CLOCK;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.Optional;

/** Claims a span for a counter, renews it and gives it back. Its caller holds the lock. */
final class Lease implements Fetcher.Job {
  /** Keeps a {@code renew_ms} of 0, or a span that is already over, from causing a flood. */
  private static final long MIN_GAP_NANOS = MILLISECONDS.toNanos(100);

  private final Clock clock;
  private final String identity;
  private Counter counter;
  private String token = "";
  private long takenAt;
  private long renewNanos;

  Lease(Options options) {
    clock = options.clock;
    StringBuilder query = new StringBuilder("&pid=" + ProcessHandle.current().pid());
    hostName().ifPresent(host -> query.append("&host=").append(Http.escape(host)));
    options.fields.forEach(
        (name, value) -> query.append("&field=").append(Http.escape(name + "=" + value)));
    identity = query.toString();
  }

  /** Gives the counter, or null before the first span. */
  Counter counter() {
    return counter;
  }

  void renewSoon() {
    renewNanos = 0;
  }

  @Override
  public long dueInNanos() {
    if (counter == null) {
      return 0;
    }
    return Math.max(renewNanos, MIN_GAP_NANOS) - (System.nanoTime() - takenAt);
  }

  @Override
  public String query() {
    long now;
    try {
      // A time before 1970 is a wrong clock, which the server should not take for a wrong request.
      now = Math.max(0, clock.millis());
    } catch (RuntimeException e) {
      throw new IdwellException(CLOCK, "not asked, since the clock failed: " + e);
    }
    return "now=" + now + "&" + release().orElse("last=0") + identity;
  }

  @Override
  public void take(Reply reply) {
    String nextToken = reply.text("token", "[!-~]{1,512}");
    long renewMillis = reply.number("renew_ms", 0, Long.MAX_VALUE);
    Span span = Span.of(reply);
    if (counter == null) {
      counter = new Counter(span, System::nanoTime);
    } else {
      counter.take(span);
    }
    token = nextToken;
    takenAt = System.nanoTime();
    renewNanos = MILLISECONDS.toNanos(renewMillis);
  }

  @Override
  public Optional<String> release() {
    return Optional.ofNullable(counter)
        .map(held -> "last=" + held.lastTick() + "&token=" + Http.escape(token));
  }

  @Override
  public String secret() {
    return token;
  }

  // InetAddress.getLocalHost can wait for DNS, which is too much for a label in `pool show`.
  private static Optional<String> hostName() {
    String name;
    try {
      name = Files.readString(Path.of("/proc/sys/kernel/hostname"));
    } catch (IOException notLinux) {
      name = System.getenv().getOrDefault("HOSTNAME", System.getenv("COMPUTERNAME"));
    }
    return Optional.ofNullable(name).map(String::strip).filter(host -> host.matches("[!-~]{1,64}"));
  }
}
