package idwell;

/** A failure to open a pool or to issue an ID. A call that throws it has issued nothing. */
public final class IdwellException extends RuntimeException {
  static final String CLOCK = "clock";
  static final String CLOSED = "closed";
  static final String EXHAUSTED = "exhausted";
  static final String INTERRUPTED = "interrupted";
  static final String INVALID_ARGUMENT = "invalid_argument";
  static final String PROTOCOL = "protocol";
  static final String UNREACHABLE = "unreachable";

  private static final long serialVersionUID = 1L;

  /** The cause, as a word for programs. */
  private final String code;

  IdwellException(String code, String message) {
    super(message);
    this.code = code;
  }

  /**
   * Names the cause, for programs. It is a server's {@code cause}, such as {@code busy}, {@code
   * store}, {@code not_found} or {@code unauthorized}, or one of the client's own:
   *
   * <ul>
   *   <li>{@code unreachable}: no server answered.
   *   <li>{@code protocol}: a reply was not idwell's, or was out of range.
   *   <li>{@code clock}: the clock is too far from the next ID's time.
   *   <li>{@code exhausted}: other calls took every ID that became free during the wait.
   *   <li>{@code closed}: the object was closed.
   *   <li>{@code interrupted}: the thread was interrupted as it waited, and keeps its flag.
   *   <li>{@code invalid_argument}: an option or an argument is wrong.
   * </ul>
   *
   * @return the code; later servers may add others
   */
  public String code() {
    return code;
  }
}
