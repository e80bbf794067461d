package idwell;

import static idwell.IdwellException.PROTOCOL;

/** Why a request failed. */
record Fault(Kind kind, String code, String text) {
  /**
   * In rising order of what they tell: a full pool matters more than one server's missing route.
   */
  enum Kind {
    NO_REPLY,
    /** Not idwell's. A proxy may answer even 404 while the servers behind it restart. */
    FOREIGN,
    /** Another server may differ, but this one will say the same again. */
    TURNED_AWAY,
    UNAVAILABLE,
    /** Every server would say the same. */
    BAD_REQUEST
  }

  private static final int MAX_TEXT = 1000;

  static Fault of(IdwellException failure) {
    Kind kind = failure.code().equals(PROTOCOL) ? Kind.FOREIGN : Kind.NO_REPLY;
    return new Fault(kind, failure.code(), failure.getMessage());
  }

  static Fault of(Reply reply) {
    String cause = reply.members().getOrDefault("cause", "");
    if (reply.status() < 400 || !cause.matches("[a-z0-9_]{1,64}")) {
      String text = "the reply is not idwell's: its status is " + reply.status();
      return new Fault(Kind.FOREIGN, PROTOCOL, text);
    }
    Kind kind =
        switch (reply.status()) {
          case 400 -> Kind.BAD_REQUEST;
          case 401, 404 -> Kind.TURNED_AWAY;
          default -> Kind.UNAVAILABLE;
        };
    String detail = reply.members().getOrDefault("detail", cause);
    String help = reply.members().get("help");
    return new Fault(kind, cause, help == null ? detail : detail + " (help: " + help + ")");
  }

  /** Makes the text safe for a log, whatever a server or a proxy put in it. */
  Fault without(String... secrets) {
    String safe = text.replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]+", " ");
    for (String secret : secrets) {
      if (!secret.isEmpty()) {
        safe = safe.replace(secret, "[token]").replace(Http.escape(secret), "[token]");
      }
    }
    return new Fault(kind, code, safe.substring(0, Math.min(safe.length(), MAX_TEXT)));
  }
}
