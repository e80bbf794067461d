# promtool test rules deploy/alerts.test.yaml
# Each series is healthy for ten minutes, and then is not.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="idwell", instance="a"}', values: 1x10 0x20}
    alert_rule_test:
      - {alertname: IdwellDown, eval_time: 10m, exp_alerts: []}
      - alertname: IdwellDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: idwell, instance: a}
            exp_annotations:
              summary: "a does not answer scrapes."
  - interval: 1m
    input_series:
      - {series: 'idwell_ready{instance="a", kind="pool:orders"}', values: 1x10 0x20}
    alert_rule_test:
      - {alertname: IdwellCannotIssue, eval_time: 10m, exp_alerts: []}
      - alertname: IdwellCannotIssue
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, kind: "pool:orders"}
            exp_annotations:
              summary: "a cannot issue pool:orders; asking for an ID gives the cause."
  - interval: 1m
    input_series:
      - {series: 'idwell_reserving{instance="a", kind="pool:orders"}', values: 1x10 0x20}
    alert_rule_test:
      - {alertname: IdwellCannotReserve, eval_time: 10m, exp_alerts: []}
      - alertname: IdwellCannotReserve
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, kind: "pool:orders"}
            exp_annotations:
              summary: "a cannot reserve pool:orders, and will stop when its reservation ends."
  - interval: 1m
    input_series:
      - {series: 'idwell_span_left_seconds{instance="a", kind="pool:orders", node="7"}', values: 20x10 9x20}
    alert_rule_test:
      - {alertname: IdwellSpanEnding, eval_time: 10m, exp_alerts: []}
      - alertname: IdwellSpanEnding
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, kind: "pool:orders"}
            exp_annotations:
              summary: "a has under 10 s of pool:orders left."
  - interval: 1m
    input_series:
      - {series: 'idwell_clock_offset_seconds{instance="a", kind="pool:orders"}', values: 1x10 -6x20}
    alert_rule_test:
      - {alertname: IdwellClockOffset, eval_time: 10m, exp_alerts: []}
      - alertname: IdwellClockOffset
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, kind: "pool:orders"}
            exp_annotations:
              summary: "The clock of a is over 5 s from its store's."
  - interval: 1m
    input_series:
      - {series: 'idwell_layout_left_seconds{instance="a", kind="pool:orders"}', values: 64000000x10 63000000x20}
    alert_rule_test:
      - {alertname: IdwellLayoutEnding, eval_time: 10m, exp_alerts: []}
      - alertname: IdwellLayoutEnding
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, kind: "pool:orders"}
            exp_annotations:
              summary: "The layout of pool:orders runs out within two years."
  - interval: 1m
    input_series:
      - {series: 'idwell_refusals_total{instance="a", cause="busy"}', values: 1x10 2+1x20}
      - {series: 'idwell_refusals_total{instance="a", cause="not_found"}', values: 1+1x30}
    alert_rule_test:
      - {alertname: IdwellRefusing, eval_time: 10m, exp_alerts: []}
      - alertname: IdwellRefusing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, cause: busy}
            exp_annotations:
              summary: "a is refusing callers, with the cause busy."
  - interval: 1m
    input_series:
      - {series: 'idwell_stopped{instance="a", kind="pool:invoices"}', values: 0x10 1x20}
    alert_rule_test:
      - {alertname: IdwellPoolStopped, eval_time: 10m, exp_alerts: []}
      - alertname: IdwellPoolStopped
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, kind: "pool:invoices"}
            exp_annotations:
              summary: "pool:invoices may have lost tickets, and issues none until you run idwell pool advance --skip N."
  - interval: 1m
    input_series:
      - {series: 'idwell_history_changed_timestamp_seconds{instance="a", kind="pool:orders"}', values: -9000x10 660x80}
    alert_rule_test:
      - {alertname: IdwellHistoryChanged, eval_time: 10m, exp_alerts: []}
      - alertname: IdwellHistoryChanged
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "The store failed over or was restored in the last hour; run idwell pool check."
      - {alertname: IdwellHistoryChanged, eval_time: 80m, exp_alerts: []}
