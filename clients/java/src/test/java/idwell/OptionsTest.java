package idwell;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.net.http.HttpClient;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class OptionsTest {
  @Test
  void aWrongValueIsRefusedWithoutShowingASecret() {
    Options.Builder builder = Options.builder();
    List<Executable> wrongs =
        List.of(
            builder::build,
            () -> builder.servers("127.0.0.1:7480"),
            () -> builder.servers("ftp://127.0.0.1"),
            () -> builder.servers("http://me:secret@127.0.0.1"),
            () -> builder.servers("http://127.0.0.1?token=secret"),
            () -> builder.servers("http://127.0.0.1/a secret"),
            () -> builder.token("secret\r\nHost: other"),
            () -> builder.field("worker", -1),
            () -> builder.maxWait(Duration.ZERO),
            () -> builder.requestTimeout(Duration.ofSeconds(-1)),
            () -> builder.blockSize((1 << 30) + 1),
            () ->
                builder.httpClient(
                    HttpClient.newBuilder().followRedirects(HttpClient.Redirect.NORMAL).build()));
    for (Executable wrong : wrongs) {
      IdwellException e = assertThrows(IdwellException.class, wrong);
      assertEquals("invalid_argument", e.code());
      assertFalse(e.getMessage().contains("secret"), e.getMessage());
      assertNull(e.getCause());
    }
  }

  @Test
  void valuesAreTidiedAndOutliveChangesToTheBuilder() {
    Options.Builder builder =
        Options.builder().servers("https://127.0.0.1/ids/").token("abc\n").field("shard", 1);
    Options options = builder.maxWait(ChronoUnit.FOREVER.getDuration()).build();
    builder.field("shard", 2);

    assertEquals(List.of("https://127.0.0.1/ids"), options.servers);
    assertEquals("abc", options.token);
    assertEquals(Map.of("shard", 1L), options.fields);
    assertEquals(Long.MAX_VALUE, options.maxWaitNanos);
  }
}
