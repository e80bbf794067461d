package idwell;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.math.BigInteger;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LayoutTest {
  private static final long YEAR_MILLIS = 365 * 86_400_000L;

  @Test
  void ticksAndTimesAgreeWithExactArithmeticFor2000Years() {
    Random random = new Random(1);
    long[] lengths = {1000, 999_983, 1_000_000, 10_000_000, 1_000_000_000, 3_600_000_000_000L};
    for (int i = 0; i < 5000; i++) {
      long epoch = random.nextLong(-1900 * YEAR_MILLIS, 100 * YEAR_MILLIS);
      long length = lengths[i % lengths.length];
      Layout layout = new Layout(3, 0, 1, epoch, length);
      long millis = random.nextLong(random.nextBoolean() ? 2000 * YEAR_MILLIS : 50 * YEAR_MILLIS);
      long nanos = random.nextInt(1_000_000);
      Instant now = Instant.ofEpochMilli(epoch + millis).plusNanos(nanos);
      BigInteger[] exact =
          big(millis).multiply(big(1_000_000)).add(big(nanos)).divideAndRemainder(big(length));
      long tick = exact[0].longValueExact();
      long into = exact[1].longValueExact();

      String where = layout + " at " + now;
      assertEquals(tick, layout.tick(at(now)), where);
      assertEquals(length - into, layout.nanosUntil(tick + 1, at(now)), where);
      assertEquals(now.minusNanos(into), layout.timeOf(tick << 3 | 7), where);
    }
  }

  @Test
  void aClockBeforeTheEpochHasANegativeTick() {
    for (long length : new long[] {1, 1_000_000, 1_000_000_000}) {
      Layout layout = new Layout(22, 0, 12, 0, length);
      assertEquals(-1, layout.tick(at(Instant.EPOCH.minusNanos(1))));
      assertTrue(layout.tick(at(Instant.ofEpochMilli(-600 * YEAR_MILLIS))) < 0);
    }
  }

  @Test
  void aTickBeyondALongDoesNotWrap() {
    Clock late = at(Instant.ofEpochMilli(600 * YEAR_MILLIS));
    assertEquals(Long.MAX_VALUE, new Layout(2, 0, 1, 0, 1).tick(late));
  }

  @Test
  void anIdWithNoTimeIsRefused() {
    Layout layout = new Layout(1, 0, 1, 0, Long.MAX_VALUE);
    for (long id : new long[] {-1, 1 << 24, Long.MAX_VALUE}) {
      assertEquals(
          "invalid_argument", assertThrows(IdwellException.class, () -> layout.timeOf(id)).code());
    }
  }

  private static Clock at(Instant time) {
    return Clock.fixed(time, ZoneOffset.UTC);
  }

  private static BigInteger big(long number) {
    return BigInteger.valueOf(number);
  }
}
