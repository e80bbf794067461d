package idwell;

import static idwell.IdwellException.PROTOCOL;

import java.time.Clock;
import java.util.function.LongSupplier;

/** The rules for counting inside spans. It never waits, and its caller holds the lock. */
final class Counter {
  /** In place of an ID: the tick's sequence numbers are used up. */
  static final long TICK_FULL = -1;

  /** In place of an ID: it would be too far ahead of the clock. */
  static final long CLOCK_BEHIND = -2;

  /** In place of an ID: it would lie after the span. */
  static final long SPAN_OVER = -3;

  private final Layout layout;
  private final long maxSequence;
  private final LongSupplier nanoTime;
  private Span span;
  private long lastTick;
  private long lastSequence;

  // The tick that was last found full with the clock behind it, and when.
  private long stalledTick = -1;
  private long stalledAt;

  Counter(Span span, LongSupplier nanoTime) {
    this.span = span;
    this.nanoTime = nanoTime;
    layout = span.layout();
    maxSequence = layout.maxSequence();
    // A last tick of 0 tells the server that none was used, so tick 0 must stay unused.
    lastSequence = maxSequence;
  }

  Layout layout() {
    return layout;
  }

  long lastTick() {
    return lastTick;
  }

  void take(Span next) {
    if (!next.layout().equals(layout)) {
      throw new IdwellException(PROTOCOL, "the reply changes the pool's layout");
    }
    if (next.base() != span.base()) {
      // The new node may be a lower one, and IDs must rise.
      lastSequence = maxSequence;
    }
    span = next;
  }

  /** Issues an ID at the clock's tick {@code now}, or returns the negative reason why not. */
  long next(long now) {
    long tick = Math.max(now, Math.max(lastTick, span.first()));
    boolean full = tick == lastTick && lastSequence == maxSequence;
    if (full && now == tick) {
      return TICK_FULL;
    }
    if (full) {
      tick++;
    }
    if (tick - span.maxLead() > now) {
      return CLOCK_BEHIND;
    }
    if (tick > span.last()) {
      return SPAN_OVER;
    }
    if (full && stallLeft() > 0) {
      return TICK_FULL;
    }
    lastSequence = tick == lastTick ? lastSequence + 1 : 0;
    lastTick = tick;
    return tick << layout.timeShift() | span.base() | lastSequence << layout.sequenceShift();
  }

  /** Says how long to wait after {@link #TICK_FULL}. */
  long nanosToNextTick(Clock clock) {
    long byClock = layout.nanosUntil(lastTick + 1, clock);
    return byClock > layout.tickNanos() ? stallLeft() : byClock;
  }

  // Counting on by one tick for each tick of real time keeps the lead over the clock from growing.
  private long stallLeft() {
    long now = nanoTime.getAsLong();
    if (stalledTick != lastTick) {
      stalledTick = lastTick;
      stalledAt = now;
    }
    return layout.tickNanos() - (now - stalledAt);
  }
}
