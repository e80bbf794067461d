package idwell;

import static idwell.IdwellException.UNREACHABLE;

import idwell.Fault.Kind;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;

/** Whose turn it is, and how each server has failed since the last success. */
final class Servers {
  private final List<String> urls;
  private final Fault[] faults;
  private int current;
  private long failures;

  Servers(List<String> urls) {
    this.urls = urls;
    faults = new Fault[urls.size()];
  }

  String current() {
    return urls.get(current);
  }

  void succeeded() {
    Arrays.fill(faults, null);
    failures = 0;
  }

  void failed(Fault fault) {
    faults[current] = fault;
    failures++;
    skip();
  }

  void skip() {
    current = (current + 1) % faults.length;
  }

  boolean failing() {
    return failures > 0;
  }

  /** Says whether the last failure ended a round of all the servers. */
  boolean roundFailed() {
    return failing() && failures % faults.length == 0;
  }

  /** Says whether the faults show that trying again is of no use. */
  boolean refuse() {
    Fault latest = faults[Math.floorMod(current - 1, faults.length)];
    return (latest != null && latest.kind() == Kind.BAD_REQUEST)
        || Arrays.stream(faults).allMatch(f -> f != null && f.kind() == Kind.TURNED_AWAY);
  }

  /** Names each server's fault, and takes its code from the one that tells most. */
  IdwellException error(String subject) {
    StringJoiner message = new StringJoiner("; ", subject + ": ", "");
    Fault worst = new Fault(Kind.NO_REPLY, UNREACHABLE, "no reply yet");
    if (faults[current] == null) {
      message.add(current() + ": " + worst.text());
    }
    for (int i = 0; i < faults.length; i++) {
      if (faults[i] != null) {
        message.add(urls.get(i) + ": " + faults[i].text());
        worst = faults[i].kind().compareTo(worst.kind()) >= 0 ? faults[i] : worst;
      }
    }
    return new IdwellException(worst.code(), message.toString());
  }
}
