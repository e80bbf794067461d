package idwell;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ReplyTest {
  @Test
  void readsWhatJacksonWritesAndNothingThatIsCutShort() throws IOException {
    ObjectWriter plain = new ObjectMapper().writer();
    ObjectWriter ascii = plain.withDefaultPrettyPrinter().with(JsonWriteFeature.ESCAPE_NON_ASCII);
    Random random = new Random(1);
    for (int i = 0; i < 300; i++) {
      String name = text(random);
      String value = text(random);
      long number = random.nextLong();
      Map<String, Object> object = new HashMap<>(Map.of(name, value, "number", number));
      object.put("nested", List.of(text(random), Map.of("number", 1, name, "other"), 1.5));
      object.put("inner", Map.of("number", 2));
      object.put("flag", true);
      object.put("nothing", null);
      String json = (i % 2 == 0 ? plain : ascii).writeValueAsString(object);

      assertEquals(Map.of(name, value, "number", "" + number), members(json), json);
      assertEquals(Map.of(), members(json.substring(0, random.nextInt(json.length()))), json);
    }
  }

  @Test
  void otherTextHasNoMembers() {
    for (String text :
        List.of(
            "",
            "<p>{\"a\":1}</p>",
            "[{\"a\":1}]",
            "{\"a\":1}{",
            "{\"a\":1,\"}",
            "{".repeat(65_536))) {
      assertEquals(Map.of(), members(text));
    }
  }

  @Test
  void aLongStringNeedsNoDeepStack() {
    assertEquals(
        Map.of("a", "x\"".repeat(20_000)), members("{\"a\":\"" + "x\\\"".repeat(20_000) + "\"}"));
  }

  @Test
  void aSpanMayEndAfterTheLastTick() {
    Span span = Span.of(spanWith("end", "" + (1L << 41)));
    assertEquals(
        new Span(new Layout(22, 0, 12, -5, 1_000_000), 100, (1L << 41) - 1, 20480, 10_000), span);
  }

  @Test
  void aSpanThatCouldOverflowOrOverlapIsRefused() {
    List<String> wrongs =
        List.of(
            "start=-1",
            "start=1e3",
            "start=1.0",
            "end=99",
            "end=" + ((1L << 41) + 1),
            "end=9999999999999999999",
            "base=1",
            "base=4194304",
            "time_shift=63",
            "sequence_shift=23",
            "sequence_bits=23",
            "tick_ns=0",
            "max_lead=-1",
            "epoch_ms=");
    for (String wrong : wrongs) {
      String[] pair = wrong.split("=", 2);
      IdwellException e =
          assertThrows(IdwellException.class, () -> Span.of(spanWith(pair[0], pair[1])), wrong);
      assertEquals("protocol", e.code());
      assertTrue(e.getMessage().contains(pair[0]), e.getMessage());
    }
  }

  private static Reply spanWith(String name, String value) {
    Map<String, String> members = new HashMap<>(members(FakeServer.span(100, 200, -5)));
    members.put(name, value);
    return new Reply(200, members);
  }

  private static Map<String, String> members(String json) {
    return Reply.parse(200, json).members();
  }

  private static String text(Random random) {
    int[] awkward = "{}[]\":,\\/$u0 é😀".codePoints().toArray();
    int[] chosen =
        random.ints(random.nextInt(12), 0, awkward.length).map(i -> awkward[i]).toArray();
    return new String(chosen, 0, chosen.length);
  }
}
