package idwell;

import static idwell.IdwellException.INVALID_ARGUMENT;

import java.time.Clock;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;

/** Where an ID's parts lie, and how ticks map to time. */
record Layout(
    int timeShift, int sequenceShift, int sequenceBits, long epochMillis, long tickNanos) {
  private static final long MILLION = 1_000_000;

  static Layout of(Reply reply) {
    int timeShift = (int) reply.number("time_shift", 1, 62);
    int sequenceShift = (int) reply.number("sequence_shift", 0, timeShift);
    return new Layout(
        timeShift,
        sequenceShift,
        (int) reply.number("sequence_bits", 0, timeShift - sequenceShift),
        reply.number("epoch_ms", Long.MIN_VALUE / 2, Long.MAX_VALUE / 2),
        reply.number("tick_ns", 1, Long.MAX_VALUE));
  }

  long maxSequence() {
    return (1L << sequenceBits) - 1;
  }

  /** Reads the clock's tick, which is negative before the epoch. */
  long tick(Clock clock) {
    if (tickNanos == MILLION) {
      // The usual tick needs no division, and the JVM reads milliseconds faster than an Instant.
      return clock.millis() - epochMillis;
    }
    Instant now = clock.instant();
    long millis = now.toEpochMilli() - epochMillis;
    if (Math.abs(millis) < Long.MAX_VALUE / MILLION) {
      return Math.floorDiv(nanosSinceEpoch(now), tickNanos);
    }
    // Nanoseconds fill a long in 292 years.
    try {
      Duration elapsed = Duration.ofMillis(millis).plusNanos(now.getNano() % MILLION);
      return elapsed.dividedBy(Duration.ofNanos(tickNanos));
    } catch (ArithmeticException e) {
      return Long.signum(millis) * Long.MAX_VALUE;
    }
  }

  /** Says how far off a tick is. Both terms may wrap, which leaves a near tick's result exact. */
  long nanosUntil(long tick, Clock clock) {
    return tick * tickNanos - nanosSinceEpoch(clock.instant());
  }

  Instant timeOf(long id) {
    if (id < 0) {
      throw new IdwellException(INVALID_ARGUMENT, "an ID cannot be negative: " + id);
    }
    try {
      Duration elapsed = Duration.ofNanos(tickNanos).multipliedBy(id >> timeShift);
      return Instant.ofEpochMilli(epochMillis).plus(elapsed);
    } catch (ArithmeticException | DateTimeException e) {
      throw new IdwellException(INVALID_ARGUMENT, "the time of " + id + " is beyond an Instant");
    }
  }

  private long nanosSinceEpoch(Instant time) {
    return (time.toEpochMilli() - epochMillis) * MILLION + time.getNano() % MILLION;
  }
}
