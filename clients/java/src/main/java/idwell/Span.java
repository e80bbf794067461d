package idwell;

/** The ticks from {@code first} to {@code last}, inclusive, on the node whose bits are in base. */
record Span(Layout layout, long first, long last, long base, long maxLead) {
  static Span of(Reply reply) {
    Layout layout = Layout.of(reply);
    long maxTick = Long.MAX_VALUE >> layout.timeShift();
    long first = reply.number("start", 0, maxTick);
    long base = reply.number("base", 0, (1L << layout.timeShift()) - 1);
    if ((base & layout.maxSequence() << layout.sequenceShift()) != 0) {
      throw Reply.outOfRange("base");
    }
    return new Span(
        layout,
        first,
        reply.last(first - 1, maxTick),
        base,
        reply.number("max_lead", 0, Long.MAX_VALUE));
  }
}
