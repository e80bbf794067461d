package idwell;

import static idwell.IdwellException.INVALID_ARGUMENT;
import static java.util.Objects.requireNonNull;

import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/** Where the servers are, and how to use them. It is immutable, and can open many pools. */
public final class Options {
  final List<String> servers;
  final String token;
  final Map<String, Long> fields;
  final long maxWaitNanos;
  final long requestTimeoutNanos;
  final Clock clock;
  final long blockSize;
  final HttpClient httpClient;

  private Options(Builder builder) {
    servers = builder.servers;
    token = builder.token;
    fields = new TreeMap<>(builder.fields);
    maxWaitNanos = TimeUnit.NANOSECONDS.convert(builder.maxWait);
    requestTimeoutNanos = TimeUnit.NANOSECONDS.convert(builder.requestTimeout);
    clock = builder.clock;
    blockSize = builder.blockSize;
    httpClient = builder.httpClient;
  }

  /** Starts from the defaults. Only {@link Builder#servers} must be set. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Collects options. Each method refuses a wrong value with an {@link IdwellException} whose code
   * is {@code invalid_argument}.
   */
  public static final class Builder {
    private final Map<String, Long> fields = new TreeMap<>();
    private List<String> servers = List.of();
    private String token = "";
    private Duration maxWait = Duration.ofSeconds(5);
    private Duration requestTimeout = Duration.ofSeconds(2);
    private Clock clock = Clock.systemUTC();
    private long blockSize;
    private HttpClient httpClient;

    private Builder() {}

    /**
     * Sets the base URLs of servers on one store, as {@code http://HOST:PORT} or {@code
     * https://HOST/PATH}. The client tries them in turn, and stays with one that works.
     */
    public Builder servers(String... urls) {
      List<String> checked = new ArrayList<>();
      for (String url : urls) {
        checked.add(baseUrl(url, "server " + (checked.size() + 1)));
      }
      servers = List.copyOf(checked);
      return this;
    }

    /** Sets the bearer token, less any white space around it. Null or empty means none. */
    public Builder token(String token) {
      String stripped = token == null ? "" : token.strip();
      require(stripped.matches("[ -~]*"), "the token must be one line of printable ASCII");
      this.token = stripped;
      return this;
    }

    /** Pins a node field, such as {@code datacenter}, to a value. {@link Tickets} ignore it. */
    public Builder field(String name, long value) {
      require(!name.isEmpty(), "a field needs a name");
      require(value >= 0, "field " + name + " cannot be negative: " + value);
      fields.put(name, value);
      return this;
    }

    /** Sets the longest that opening, or a call for an ID, waits. The default is 5 s. */
    public Builder maxWait(Duration maxWait) {
      this.maxWait = positive(maxWait, "maxWait");
      return this;
    }

    /** Limits each request, from connecting to the last byte. The default is 2 s. */
    public Builder requestTimeout(Duration requestTimeout) {
      this.requestTimeout = positive(requestTimeout, "requestTimeout");
      return this;
    }

    /** Replaces the wall clock. A wrong clock can stop IDs, but cannot repeat one. */
    public Builder clock(Clock clock) {
      this.clock = requireNonNull(clock, "clock");
      return this;
    }

    /**
     * Fixes how many tickets each request reserves, from 1 to 2<sup>30</sup>. By default the first
     * block has 32, and later ones are sized to last 40 s. {@link Snowflakes} ignore it.
     */
    public Builder blockSize(long blockSize) {
      require(
          blockSize >= 1 && blockSize <= Blocks.MAX_SIZE,
          "blockSize must be from 1 to 2^30, not " + blockSize);
      this.blockSize = blockSize;
      return this;
    }

    /** Replaces the HTTP client, as for a private CA or a proxy. It must follow no redirect. */
    public Builder httpClient(HttpClient httpClient) {
      require(
          httpClient.followRedirects() == HttpClient.Redirect.NEVER,
          "the HTTP client must have Redirect.NEVER, since a redirect could give a token away");
      this.httpClient = httpClient;
      return this;
    }

    /** Finishes the options, which later changes to this builder do not affect. */
    public Options build() {
      require(!servers.isEmpty(), "no server is set; give servers() at least one URL");
      return new Options(this);
    }

    // A wrong URL may hold a password anywhere, so messages give its position and never its text.
    private static String baseUrl(String url, String name) {
      String form = name + " is not a URL like http://HOST:PORT or https://HOST/PATH";
      URI uri;
      try {
        uri = new URI(url.strip());
      } catch (URISyntaxException e) {
        throw new IdwellException(INVALID_ARGUMENT, form);
      }
      require(
          "http".equalsIgnoreCase(uri.getScheme()) || "https".equalsIgnoreCase(uri.getScheme()),
          form);
      require(
          uri.getHost() != null && uri.getPort() <= 65535,
          form + "; Java allows only letters, digits, dots and hyphens in a host's name");
      require(
          uri.getUserInfo() == null && uri.getQuery() == null && uri.getFragment() == null,
          name + " must have no user, password, query or fragment; give a token to token()");
      return uri.toString().replaceFirst("/+$", "");
    }

    private static Duration positive(Duration time, String name) {
      require(time.compareTo(Duration.ZERO) > 0, name + " must be positive, not " + time);
      return time;
    }

    private static void require(boolean condition, String message) {
      if (!condition) {
        throw new IdwellException(INVALID_ARGUMENT, message);
      }
    }
  }
}
