# Prometheus rules, for a scrape job named idwell that runs every 10 s or so.
groups:
  - name: idwell
    interval: 10s
    rules:
      - alert: IdwellDown
        expr: up{job="idwell"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."
      - alert: IdwellCannotIssue
        expr: idwell_ready == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot issue {{ $labels.kind }}; asking for an ID gives the cause."
      # A span lasts one window, so there is no time to wait for a second sample.
      - alert: IdwellCannotReserve
        expr: idwell_reserving == 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reserve {{ $labels.kind }}, and will stop when its reservation ends."
      - alert: IdwellPoolStopped
        expr: max by (kind) (idwell_stopped) == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.kind }} may have lost tickets, and issues none until you run idwell pool advance --skip N."
      - alert: IdwellHistoryChanged
        expr: time() - max(idwell_history_changed_timestamp_seconds) < 3600
        labels: {severity: warning}
        annotations:
          summary: "The store failed over or was restored in the last hour; run idwell pool check."
      # A third of the default window. A span that is being renewed keeps two thirds.
      - alert: IdwellSpanEnding
        expr: min without (node) (idwell_span_left_seconds) < 10
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has under 10 s of {{ $labels.kind }} left."
      # Half of the default --max-drift, past which nothing is reserved.
      - alert: IdwellClockOffset
        expr: abs(idwell_clock_offset_seconds) > 5
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The clock of {{ $labels.instance }} is over 5 s from its store's."
      - alert: IdwellLayoutEnding
        expr: min by (kind) (idwell_layout_left_seconds) < 2 * 365 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The layout of {{ $labels.kind }} runs out within two years."
      # Callers' own mistakes are left out.
      - alert: IdwellRefusing
        expr: rate(idwell_refusals_total{cause=~"busy|clock|connections|damaged|exhausted|newer_format|store"}[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is refusing callers, with the cause {{ $labels.cause }}."
