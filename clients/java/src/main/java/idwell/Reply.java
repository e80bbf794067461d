package idwell;

import static idwell.IdwellException.PROTOCOL;

import java.math.BigInteger;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A reply's status and members. Reading a member that is missing or wrong is a protocol error. */
record Reply(int status, Map<String, String> members) {
  private static final String STRING = "\"((?:[^\"\\\\]|\\\\.)*+)\"";

  /** A string, with its value if it names a string or a number; or any other one character. */
  private static final Pattern PIECE =
      Pattern.compile(STRING + "(?:\\s*+:\\s*+(?:" + STRING + "|(-?[0-9][0-9.eE+-]*+)))?|\\S");

  private static final Pattern ESCAPE = Pattern.compile("\\\\(?:u(\\p{XDigit}{4})|([bfnrt])|(.))");

  /**
   * Picks out a JSON object's own strings and numbers, since the standard library has no parser.
   * Any other text, or an object that is cut short, has no members.
   */
  static Reply parse(int status, String body) {
    Map<String, String> members = new HashMap<>();
    String text = body.strip();
    Matcher piece = PIECE.matcher(text);
    int depth = 0;
    while (text.startsWith("{") && piece.find() && !piece.group().equals("\"")) {
      String value = piece.group(2) != null ? piece.group(2) : piece.group(3);
      if (value != null && depth == 1) {
        members.put(unescape(piece.group(1)), unescape(value));
      } else if ("{[".contains(piece.group())) {
        depth++;
      } else if ("}]".contains(piece.group()) && --depth == 0) {
        return new Reply(status, piece.end() == text.length() ? members : Map.of());
      }
    }
    return new Reply(status, Map.of());
  }

  String text(String name, String pattern) {
    String value = members.get(name);
    if (value == null) {
      throw new IdwellException(PROTOCOL, "the reply is not idwell's: it has no " + name);
    }
    if (!value.matches(pattern)) {
      throw outOfRange(name);
    }
    return value;
  }

  /** Reads a number from {@code min} to {@code max}, inclusive. */
  long number(String name, long min, long max) {
    return within(name, integer(name), min, max);
  }

  /** Reads the number before {@code end}, since {@code end} itself may be 2^63. */
  long last(long min, long max) {
    return within("end", integer("end").subtract(BigInteger.ONE), min, max);
  }

  static IdwellException outOfRange(String name) {
    return new IdwellException(PROTOCOL, "the reply's " + name + " is malformed or out of range");
  }

  private BigInteger integer(String name) {
    return new BigInteger(text(name, "-?[0-9]{1,19}"));
  }

  private static long within(String name, BigInteger value, long min, long max) {
    if (value.bitLength() >= Long.SIZE || value.longValue() < min || value.longValue() > max) {
      throw outOfRange(name);
    }
    return value.longValue();
  }

  // No message may show a control character, so the short escapes for them become spaces.
  private static String unescape(String text) {
    return ESCAPE
        .matcher(text)
        .replaceAll(
            escape -> {
              if (escape.group(1) != null) {
                return Matcher.quoteReplacement(
                    Character.toString(HexFormat.fromHexDigits(escape.group(1))));
              }
              return escape.group(2) != null ? " " : "$3";
            });
  }
}
