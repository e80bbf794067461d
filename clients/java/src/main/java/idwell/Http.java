package idwell;

import static idwell.IdwellException.PROTOCOL;
import static idwell.IdwellException.UNREACHABLE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.ByteArrayOutputStream;
import java.net.ConnectException;
import java.net.ProtocolException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodySubscriber;
import java.net.http.HttpResponse.BodySubscribers;
import java.nio.channels.UnresolvedAddressException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** Sends requests, with limits on each one's whole time and on its reply's size. */
final class Http {
  private static final int MAX_BODY_BYTES = 64 * 1024;

  private final boolean ownsClient;
  private final String token;
  private final long timeoutNanos;
  private HttpClient client;
  private long unanswered;

  Http(Options options) {
    ownsClient = options.httpClient == null;
    client = ownsClient ? HttpClient.newHttpClient() : options.httpClient;
    token = options.token;
    timeoutNanos = options.requestTimeoutNanos;
  }

  static String escape(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  Reply send(String method, String url) {
    // A full heap can kill an HttpClient's thread for good, which looks like servers that hang.
    // So it is replaced after 2, 4, 8... requests with no reply: seldom, in a long outage.
    if (ownsClient && unanswered > 1 && Long.bitCount(unanswered) == 1) {
      client = HttpClient.newHttpClient();
    }
    unanswered++;
    Reply reply = exchange(method, url);
    unanswered = 0;
    return reply;
  }

  private Reply exchange(String method, String url) {
    // HttpRequest.timeout ends with the headers, so the limit is on this future. The one from
    // sendAsync will not do: it completes in the common pool, whose threads may all be in next().
    CompletableFuture<Reply> reply = new CompletableFuture<>();
    CompletableFuture<?> exchange = reply;
    try {
      exchange = client.sendAsync(request(method, url), head -> collect(head.statusCode(), reply));
      exchange.handle((done, failure) -> failure != null && reply.completeExceptionally(failure));
      return reply.get(timeoutNanos, NANOSECONDS);
    } catch (TimeoutException | InterruptedException e) {
      // Only the library's own thread sends, and it has no use for an interrupt.
      exchange.cancel(true);
      throw new IdwellException(
          UNREACHABLE, "no reply within " + NANOSECONDS.toMillis(timeoutNanos) + " ms");
    } catch (ExecutionException | RuntimeException e) {
      exchange.cancel(true);
      throw describe(e);
    }
  }

  /** Ends the client's threads and connections. Before Java 21, only collecting it does that. */
  void close() {
    if (ownsClient && client instanceof AutoCloseable closeable) {
      try {
        closeable.close();
      } catch (Exception e) {
        // HttpClient.close declares none.
      }
    }
    client = null;
  }

  private HttpRequest request(String method, String url) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(url))
            .version(HttpClient.Version.HTTP_1_1)
            .method(method, HttpRequest.BodyPublishers.noBody())
            .header("Accept", "application/json");
    if (!token.isEmpty()) {
      request.header("Authorization", "Bearer " + token);
    }
    return request.build();
  }

  // The exception is not kept as a cause, since its text can quote the request.
  private static IdwellException describe(Throwable failure) {
    String text = failure.toString();
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof ProtocolException) {
        return new IdwellException(PROTOCOL, "the reply is not idwell's: " + cause.getMessage());
      } else if (cause instanceof UnresolvedAddressException) {
        text = "the host's name is unknown";
      } else if (cause instanceof ConnectException && cause.getMessage() == null) {
        text = "could not connect";
      } else if (cause.getMessage() != null) {
        text = cause.toString();
      }
    }
    return new IdwellException(UNREACHABLE, text);
  }

  private static BodySubscriber<Void> collect(int status, CompletableFuture<Reply> reply) {
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    return BodySubscribers.ofByteArrayConsumer(
        chunk -> {
          if (chunk.isEmpty()) {
            reply.complete(Reply.parse(status, body.toString(UTF_8)));
          } else if (chunk.get().length > MAX_BODY_BYTES - body.size()) {
            reply.completeExceptionally(new ProtocolException("it is over 64 KiB"));
          } else {
            body.writeBytes(chunk.get());
          }
        });
  }
}
