/** Unique IDs, made in this process from ranges that an idwell server has reserved. */
module idwell {
  requires transitive java.net.http;

  exports idwell;
}
