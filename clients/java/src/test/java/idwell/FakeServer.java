package idwell;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Function;

/** Grants spans and blocks on loopback, unless a test gives it another answer. */
final class FakeServer implements AutoCloseable {
  record Answer(int status, String body) {}

  /** The query of each DELETE. */
  final BlockingQueue<String> releases = new LinkedBlockingQueue<>();

  volatile Function<HttpExchange, Answer> answer = this::grant;

  private final HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
  private long nextTicket = 1;

  FakeServer() throws IOException {
    server.createContext("/", this::serve);
    server.start();
  }

  static String span(long start, long end, long epochMillis) {
    return """
    {"token":"span-token","start":"%s","end":"%s","base":"20480","time_shift":22,
     "sequence_shift":0,"sequence_bits":12,"epoch_ms":"%s","tick_ns":"1000000",
     "max_lead":"10000","renew_ms":10000}\
    """
        .formatted(start, end, epochMillis);
  }

  String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  Answer grant(HttpExchange request) {
    if (request.getRequestURI().getPath().startsWith("/v1/blocks/")) {
      long start = nextTicket;
      nextTicket += Long.parseLong(request.getRequestURI().getQuery().substring("n=".length()));
      return new Answer(200, "{\"start\":\"" + start + "\",\"end\":\"" + nextTicket + "\"}");
    }
    long epoch = 1288834974657L;
    long now = System.currentTimeMillis() - epoch;
    return new Answer(200, span(now, now + 30_000, epoch));
  }

  /** A request that a busy machine makes a client repeat then gets the same tickets. */
  Answer grantAsFirst(HttpExchange request) {
    nextTicket = 1;
    return grant(request);
  }

  @Override
  public void close() {
    server.stop(0);
  }

  private void serve(HttpExchange request) throws IOException {
    try (request) {
      if (request.getRequestMethod().equals("DELETE")) {
        releases.add(request.getRequestURI().getQuery());
        request.sendResponseHeaders(204, -1);
      } else {
        Answer reply = answer.apply(request);
        byte[] body = reply.body().getBytes(UTF_8);
        request.sendResponseHeaders(reply.status(), body.length);
        request.getResponseBody().write(body);
      }
    }
  }
}
