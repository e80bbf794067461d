package idwell;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import idwell.FakeServer.Answer;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;

/** What only Java has, or only a test in the same JVM can see: interrupts and threads. */
@Timeout(60)
class FetcherTest {
  private static final int TRIES = 10;

  private final FakeServer server = new FakeServer();
  private final Options.Builder options =
      Options.builder()
          .servers(server.url())
          .maxWait(Duration.ofSeconds(30))
          .requestTimeout(Duration.ofSeconds(30));

  FetcherTest() throws IOException {}

  @AfterEach
  void stopServer() {
    server.close();
  }

  @Test
  void anInterruptFailsOnlyACallThatWaitsAndKeepsItsFlag() {
    options.clock(Clock.fixed(Instant.now().plusSeconds(20), ZoneOffset.UTC));
    try (Snowflakes ids = Snowflakes.open("orders", options.build())) {
      Thread.currentThread().interrupt();
      for (int sequence = 0; sequence < 4096; sequence++) {
        assertEquals(sequence, ids.next() & 4095);
      }
      assertEquals("interrupted", assertThrows(IdwellException.class, ids::next).code());
      assertTrue(Thread.interrupted());
    }
  }

  @Test
  void anInterruptedCloseStillGivesTheSpanBack() throws InterruptedException {
    Snowflakes ids = Snowflakes.open("orders", options.build());
    long id = ids.next();
    Thread.currentThread().interrupt();
    ids.close();
    assertTrue(Thread.interrupted());
    assertEquals("last=" + (id >> 22) + "&token=span-token", server.releases.poll(30, SECONDS));
  }

  @Test
  void aSpanThatComesAfterOpeningFailedIsGivenBack() throws InterruptedException {
    Thread opener = Thread.currentThread();
    Semaphore failed = new Semaphore(0);
    server.answer =
        request -> {
          opener.interrupt();
          failed.acquireUninterruptibly();
          return server.grant(request);
        };
    try {
      assertEquals(
          "interrupted",
          assertThrows(IdwellException.class, () -> Snowflakes.open("orders", options.build()))
              .code());
    } finally {
      failed.release();
    }
    assertTrue(Thread.interrupted());
    assertEquals("last=0&token=span-token", server.releases.poll(30, SECONDS));
  }

  @Test
  void itsThreadsAreDaemonsAndItsOwnOutlastsAnInterruptButNotClosing() throws InterruptedException {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    Thread own;
    try (Tickets tickets = Tickets.open("invoices", options.blockSize(1).build())) {
      List<Thread> started =
          Thread.getAllStackTraces().keySet().stream().filter(t -> !before.contains(t)).toList();
      assertEquals(List.of(), started.stream().filter(t -> !t.isDaemon()).toList());
      own =
          started.stream()
              .filter(t -> t.getName().equals("idwell pool:invoices"))
              .findAny()
              .orElseThrow();
      own.interrupt();
      assertTrue(tickets.next() < tickets.next());
    }
    own.join();
    assertEquals(Thread.State.TERMINATED, own.getState());
  }

  @Test
  void closingEndsTheHttpThreadAlthoughTheObjectIsKept() throws InterruptedException {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    Tickets tickets = Tickets.open("invoices", options.build());
    Thread selector = httpThreadSince(before);
    tickets.close();
    while (selector.isAlive()) {
      System.gc();
      selector.join(500);
    }
    assertEquals("closed", assertThrows(IdwellException.class, tickets::next).code());
  }

  @Test
  void anHttpClientThatGetsNoRepliesIsReplaced() {
    try (Tickets tickets = Tickets.open("invoices", options.blockSize(1).build())) {
      Set<Thread> before = Thread.getAllStackTraces().keySet();
      AtomicInteger requests = new AtomicInteger();
      server.answer =
          request -> {
            if (requests.incrementAndGet() <= 2) {
              throw new IllegalStateException("this drops the connection");
            }
            return server.grant(request);
          };
      assertTrue(tickets.next() < tickets.next());
      assertTrue(httpThreadSince(before).isAlive());
    }
  }

  @Test
  void anErrorInItsThreadIsNamedAndRenewalsGoOn() {
    Thread caller = Thread.currentThread();
    AtomicReference<Error> error = new AtomicReference<>();
    InstantSource clock =
        () -> {
          Error thrown = error.get();
          if (thrown != null && Thread.currentThread() != caller) {
            throw thrown;
          }
          return Instant.now();
        };
    server.answer = request -> new Answer(200, FakeServer.span(1, 2, 1288834974657L));
    options.clock(clock.withZone(ZoneOffset.UTC)).maxWait(Duration.ofSeconds(3));
    try (Snowflakes ids = patiently(() -> Snowflakes.open("orders", options.build()))) {
      error.set(new OutOfMemoryError());
      awaitFailure(
          "pool:orders: the client's own thread met java.lang.OutOfMemoryError",
          IdwellException::getMessage,
          ids::next);
      server.answer = server::grant;
      error.set(null);
      assertTrue(patiently(ids::next) > 0);
    }
  }

  @Test
  void aClockThatThrowsIsTheCause() {
    InstantSource clock =
        () -> {
          throw new IllegalStateException();
        };
    options.clock(clock.withZone(ZoneOffset.UTC)).maxWait(Duration.ofSeconds(1));
    awaitFailure("clock", IdwellException::code, () -> Snowflakes.open("orders", options.build()));
  }

  @Test
  void aProxysNotFoundIsWaitedOut() {
    AtomicInteger requests = new AtomicInteger();
    server.answer =
        request ->
            requests.getAndIncrement() == 0 ? new Answer(404, "no route") : server.grant(request);
    try (Tickets tickets = Tickets.open("invoices", options.build())) {
      assertEquals(1, tickets.next());
    }
  }

  @Test
  void tokensThatAServerEchoesAreNotShown() {
    server.answer =
        request -> {
          String query = request.getRequestURI().getQuery();
          if (!query.contains("token=")) {
            return new Answer(200, FakeServer.span(1, 2, 0));
          }
          String echo = request.getRequestHeaders().getFirst("Authorization") + "\\n" + query;
          return new Answer(401, "{\"cause\":\"unauthorized\",\"detail\":\"" + echo + "\"}");
        };
    try (Snowflakes ids = Snowflakes.open("orders", options.token("sesame").build())) {
      IdwellException e = assertThrows(IdwellException.class, ids::next);
      assertEquals("unauthorized", e.code());
      assertTrue(
          e.getMessage().matches(".*Bearer \\[token] now=.*&token=\\[token]&.*"), e.getMessage());
      assertNull(e.getCause());
    }
  }

  /** On a busy machine a short wait can run out although nothing is wrong. */
  private static <T> T patiently(Supplier<T> call) {
    for (int tries = 1; tries < TRIES; tries++) {
      try {
        return call.get();
      } catch (IdwellException e) {
        // The last try reports it.
      }
    }
    return call.get();
  }

  /** The call must fail. If its wait ends before the cause is known, it is repeated. */
  private static void awaitFailure(
      String expected, Function<IdwellException, String> part, Executable call) {
    String actual = "";
    for (int tries = 0; tries < TRIES && !actual.equals(expected); tries++) {
      actual = part.apply(assertThrows(IdwellException.class, call));
    }
    assertEquals(expected, actual);
  }

  private static Thread httpThreadSince(Set<Thread> before) {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(t -> !before.contains(t) && t.getName().endsWith("SelectorManager"))
        .findAny()
        .orElseThrow();
  }
}
