//! The Prometheus metrics. Labels come only from kinds and pools that exist, so callers cannot multiply them.

use std::sync::atomic::AtomicU64;

use idwell::{Kind, Timestamp};
use idwell_pool::Health;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

type By<M, const N: usize = 1> = Family<[(&'static str, String); N], M>;
type Level = Gauge<f64, AtomicU64>;

/// One open generator, as it stands at a scrape.
pub(crate) struct Sample {
    /// What callers ask for, which is the label `kind`.
    pub name: String,
    pub issues: Kind,
    pub health: Health,
}

#[derive(Default)]
pub(crate) struct Metrics {
    issued: By<Counter>,
    waits: By<Counter>,
    refusals: By<Counter>,
}

impl Metrics {
    /// The causes that alerts watch start at zero, or a rate would miss the first of them.
    pub fn new() -> Self {
        let metrics = Self::default();
        for cause in ["busy", "clock", "connections", "damaged", "exhausted", "newer_format", "store"] {
            drop(metrics.refusals.get_or_create(&[("cause", cause.into())]));
        }
        metrics
    }

    pub fn issued(&self, kind: &str) -> Counter {
        self.issued.get_or_create(&[("kind", kind.into())]).clone()
    }

    pub fn waits(&self, kind: &str) -> Counter {
        self.waits.get_or_create(&[("kind", kind.into())]).clone()
    }

    pub fn refuse(&self, cause: &str) {
        self.refusals.get_or_create(&[("cause", cause.into())]).inc();
    }

    /// The text of a scrape. Gauges are made afresh each time, so that a span which is gone leaves no trace.
    pub fn encode(&self, samples: Vec<Sample>) -> String {
        let [ready, reserving, offset, life, tickets, changed, stopped] =
            std::array::from_fn(|_| By::<Level>::default());
        let spans = By::<Level, 2>::default();
        let mut verdicts = std::collections::BTreeMap::new();
        for Sample { name, issues, health } in samples {
            let kind = [("kind", name)];
            let (is_ready, is_reserving) = verdicts.entry(kind.clone()).or_insert((true, true));
            *is_ready &= health.ready.is_ok();
            *is_reserving &= health.fault.is_none();
            for span in &health.spans {
                spans
                    .get_or_create(&[kind[0].clone(), ("node", span.node.to_string())])
                    .set(span.time_left.as_secs_f64());
            }
            if let Some(ms) = health.clock_offset_ms {
                offset.get_or_create(&kind).set(ms as f64 / 1e3);
            }
            if let Some(count) = health.tickets_in_hand {
                tickets.get_or_create(&kind).set(count as f64);
                stopped.get_or_create(&kind).set(f64::from(u8::from(health.is_stopped)));
            }
            if let Some(time) = health.history_changed {
                changed.get_or_create(&kind).set(time.unix_ns() as f64 / 1e9);
            }
            if let Kind::Layout(layout) = issues {
                life.get_or_create(&kind).set(layout.ends().since(Timestamp::now()).as_secs_f64());
            }
        }
        for (kind, (is_ready, is_reserving)) in verdicts {
            ready.get_or_create(&kind).set(f64::from(u8::from(is_ready)));
            reserving.get_or_create(&kind).set(f64::from(u8::from(is_reserving)));
        }

        let mut registry = Registry::with_prefix("idwell");
        registry.register("ids_issued", "IDs issued", self.issued.clone());
        registry.register("waits", "Calls that waited for a tick or a reservation", self.waits.clone());
        registry.register("refusals", "Requests and connections refused", self.refusals.clone());
        registry.register("ready", "Whether an ID could be issued now", ready);
        registry.register("reserving", "Whether the last reservation or renewal succeeded", reserving);
        registry.register("span_left_seconds", "How long a span lasts without a renewal", spans);
        registry.register("tickets_in_hand", "Tickets reserved and not yet issued", tickets);
        registry.register("clock_offset_seconds", "How far this clock is ahead of the store's", offset);
        registry.register("layout_left_seconds", "How long until the layout runs out", life);
        registry.register(
            "history_changed_timestamp_seconds",
            "When the store's history last changed, as at a failover; idwell pool check says what to do",
            changed,
        );
        registry.register(
            "stopped",
            "Whether a ticket pool may have lost reservations, and waits for idwell pool advance",
            stopped,
        );
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry).expect("a String takes any text");
        text
    }
}
