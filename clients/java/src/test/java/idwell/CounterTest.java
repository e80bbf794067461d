package idwell;

import static idwell.Counter.CLOCK_BEHIND;
import static idwell.Counter.SPAN_OVER;
import static idwell.Counter.TICK_FULL;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class CounterTest {
  private static final long TICK_NANOS = 1000;
  private static final long MAX_LEAD = 5;

  /** Two IDs in a tick, under three bits of node. */
  private static final Layout LAYOUT = new Layout(4, 0, 1, 0, TICK_NANOS);

  private long nanoTime;

  /** The protocol's rules for issuing, taken a step at a time. */
  private final class Model {
    Span span;
    long last;
    long used = 2;
    Long fullSince;

    void take(Span next) {
      used = span == null || next.base() == span.base() ? used : 2;
      span = next;
    }

    long next(long now) {
      long tick = Math.max(Math.max(now, last), span.first());
      boolean countsOn = tick == last && used == 2;
      if (countsOn && now == last) {
        return TICK_FULL;
      }
      tick += countsOn ? 1 : 0;
      if (tick - now > MAX_LEAD) {
        return CLOCK_BEHIND;
      }
      if (tick >= span.last() + 1) {
        return SPAN_OVER;
      }
      if (countsOn) {
        fullSince = fullSince == null ? nanoTime : fullSince;
        if (nanoTime < fullSince + TICK_NANOS) {
          return TICK_FULL;
        }
      }
      if (tick != last) {
        last = tick;
        used = 0;
        fullSince = null;
      }
      return tick * 16 + span.base() + used++;
    }
  }

  @Test
  void followsTheModelAndRisesThroughClockStepsAndNewSpans() {
    Set<Long> outcomes = new HashSet<>();
    for (int seed = 0; seed < 200; seed++) {
      Random random = new Random(seed);
      long now = 100;
      long highest = 0;
      Model model = new Model();
      model.take(span(now, now + 10, 3));
      Counter counter = new Counter(model.span, () -> nanoTime);
      for (int step = 0; step < 500; step++) {
        nanoTime += random.nextInt(600);
        switch (random.nextInt(16)) {
          case 0, 1, 2 -> now++;
          case 3 -> now += random.nextInt(-8, 9);
          case 4 -> {
            long first = now + random.nextInt(-10, 4);
            model.take(span(first, first + random.nextInt(-1, 25), random.nextInt(3)));
            counter.take(model.span);
          }
          default -> {
            long id = counter.next(now);
            String where = "seed " + seed + ", step " + step;
            assertEquals(model.next(now), id, where);
            outcomes.add(Math.min(id, 0));
            if (id >= 0) {
              assertTrue(id > highest, where);
              assertTrue(model.span.first() <= id / 16 && id / 16 <= model.span.last(), where);
              assertEquals(id / 16, counter.lastTick(), where);
              highest = id;
            }
          }
        }
      }
    }
    assertEquals(Set.of(0L, TICK_FULL, CLOCK_BEHIND, SPAN_OVER), outcomes);
  }

  @Test
  void tickZeroIsNeverUsed() {
    Counter counter = new Counter(span(0, 9, 0), () -> 0);
    assertEquals(TICK_FULL, counter.next(0));
    assertEquals(16, counter.next(1));
  }

  @Test
  void theLastTickEndsAtTheHighestLong() {
    long top = Long.MAX_VALUE >> 4;
    Counter counter = new Counter(span(top, top, 7), () -> 0);
    assertEquals(Long.MAX_VALUE - 1, counter.next(top));
    assertEquals(Long.MAX_VALUE, counter.next(top));
    assertEquals(SPAN_OVER, counter.next(top - 1));
    assertEquals(SPAN_OVER, counter.next(Long.MAX_VALUE));
    assertEquals(CLOCK_BEHIND, counter.next(Long.MIN_VALUE));
  }

  @Test
  void anotherLayoutIsRefusedAndTheSpanIsKept() {
    Counter counter = new Counter(span(10, 20, 1), () -> 0);
    Span other = new Span(new Layout(4, 0, 1, 1, TICK_NANOS), 30, 40, 0, MAX_LEAD);
    assertEquals("protocol", assertThrows(IdwellException.class, () -> counter.take(other)).code());
    assertEquals(10 * 16 + 2, counter.next(10));
  }

  private static Span span(long first, long last, long node) {
    return new Span(LAYOUT, first, last, node << 1, MAX_LEAD);
  }
}
