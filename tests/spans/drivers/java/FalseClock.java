import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.function.Supplier;

/** A clock that the tests shift and freeze. */
final class FalseClock extends Clock {
  private volatile Supplier<Instant> reading = Instant::now;

  void shift(long millis) {
    reading = () -> Instant.now().plusMillis(millis);
  }

  void freeze(long unixMillis) {
    reading = () -> Instant.ofEpochMilli(unixMillis);
  }

  @Override
  public Instant instant() {
    return reading.get();
  }

  @Override
  public ZoneId getZone() {
    return ZoneOffset.UTC;
  }

  @Override
  public Clock withZone(ZoneId zone) {
    throw new UnsupportedOperationException("an ID has no zone");
  }
}
