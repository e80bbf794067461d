package idwell;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class BlocksTest {
  private static final long SECOND = 1_000_000_000;

  @Test
  void issuesEachGrantedTicketInOrderAndNeverRunsOutWithoutAsking() {
    Random random = new Random(1);
    for (int size = 1; size <= 9; size++) {
      Blocks blocks = blocks(size);
      Queue<Long> granted = new ArrayDeque<>();
      long end = 0;
      for (int step = 0; step < 2000; step++) {
        boolean due = blocks.dueInNanos() == 0;
        assertEquals(!granted.isEmpty(), blocks.hasNext());
        assertTrue(due || blocks.hasNext());
        if (due && random.nextInt(3) == 0) {
          long start = end + random.nextInt(3);
          end = start + 1 + random.nextInt(size);
          blocks.take(block("" + start, "" + end));
          LongStream.range(start, end).forEach(granted::add);
        } else if (blocks.hasNext()) {
          assertEquals(granted.remove(), blocks.next());
          blocks.orderIfDue();
        }
      }
    }
  }

  @Test
  void theLastTicketIsTheHighestLong() {
    Blocks blocks = blocks(2);
    blocks.take(block("" + Long.MAX_VALUE, "9223372036854775808"));
    assertEquals(Long.MAX_VALUE, blocks.next());
    assertFalse(blocks.hasNext());
  }

  @Test
  void aBlockIsSizedFor40SecondsWithinLimits() {
    assertEquals(4000, Blocks.nextSize(1000, 100, SECOND));
    assertEquals(8000, Blocks.nextSize(1000, 100, 0));
    assertEquals(500, Blocks.nextSize(1000, 1, 100 * SECOND));
    assertEquals(32, Blocks.nextSize(32, 1, 100 * SECOND));
    assertEquals(1 << 30, Blocks.nextSize(1 << 30, 1 << 30, 1));
  }

  private static Blocks blocks(long size) {
    return new Blocks(Options.builder().servers("http://127.0.0.1").blockSize(size).build());
  }

  private static Reply block(String start, String end) {
    return new Reply(200, Map.of("start", start, "end", end));
  }
}
