//! The Prometheus metrics. Labels come only from kinds and pools that exist, and from only so many of those.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

use idwell::{Kind, Timestamp};
use idwell_pool::Health;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

/// How many leased kinds and pools get a label of their own. The rest share [`OTHER`].
const NAMED: usize = 500;
const OTHER: &str = "other";

type By<M, const N: usize = 1> = Family<[(&'static str, String); N], M>;
type Level = Gauge<f64, AtomicU64>;

/// One open generator, as it stands at a scrape.
pub(crate) struct Sample {
    /// Its [label](Metrics::label).
    pub name: String,
    pub issues: Kind,
    pub health: Health,
}

#[derive(Default)]
pub(crate) struct Metrics {
    issued: By<Counter>,
    waits: By<Counter>,
    refusals: By<Counter>,
    lent: By<Counter, 2>,
    named: Mutex<HashSet<String>>,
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

    /// The label of a leased kind or a pool. The first to be asked for keep their names for good, so no series moves.
    pub fn label(&self, kind: &str) -> String {
        let mut named = crate::lock(&self.named);
        if named.len() < NAMED {
            named.insert(kind.into());
        }
        if named.contains(kind) { kind } else { OTHER }.into()
    }

    pub fn issued(&self, kind: &str) -> Counter {
        self.issued.get_or_create(&[("kind", kind.into())]).clone()
    }

    pub fn waits(&self, kind: &str) -> Counter {
        self.waits.get_or_create(&[("kind", kind.into())]).clone()
    }

    /// Counts a client's claim, renewal, release or block, in a pool that exists.
    pub fn lend(&self, pool: &str, event: &str) {
        let kind = self.label(&Kind::Pool(pool.into()).to_string());
        self.lent.get_or_create(&[("kind", kind), ("event", event.into())]).inc();
    }

    pub fn refuse(&self, cause: &str) {
        self.refusals.get_or_create(&[("cause", cause.into())]).inc();
    }

    /// The text of a scrape. Gauges are made afresh each time, so that a span which is gone leaves no trace.
    pub fn encode(&self, samples: Vec<Sample>) -> String {
        let [ready, reserving, offset, life, tickets, changed, stopped] =
            std::array::from_fn(|_| By::<Level>::default());
        let spans = By::<Level, 2>::default();
        for Sample { name, issues, health } in samples {
            let is_other = name == OTHER;
            let kind = [("kind", name)];
            let flag = |is_so: bool| f64::from(u8::from(is_so));
            worst(&ready, &kind, flag(health.ready.is_ok()), f64::min);
            worst(&reserving, &kind, flag(health.fault.is_none()), f64::min);
            for span in &health.spans {
                let node = if is_other { OTHER.into() } else { span.node.to_string() };
                worst(&spans, &[kind[0].clone(), ("node", node)], span.time_left.as_secs_f64(), f64::min);
            }
            if let Some(ms) = health.clock_offset_ms {
                worst(&offset, &kind, ms as f64 / 1e3, |a, b| if a.abs() > b.abs() { a } else { b });
            }
            if let Some(count) = health.tickets_in_hand {
                worst(&tickets, &kind, count as f64, f64::min);
                worst(&stopped, &kind, flag(health.is_stopped), f64::max);
            }
            if let Some(time) = health.history_changed {
                worst(&changed, &kind, time.unix_ns() as f64 / 1e9, f64::max);
            }
            if let Kind::Layout(layout) = issues {
                worst(&life, &kind, layout.ends().since(Timestamp::now()).as_secs_f64(), f64::min);
            }
        }

        let mut registry = Registry::with_prefix("idwell");
        registry.register("ids_issued", "IDs issued", self.issued.clone());
        registry.register("waits", "Calls that waited for a tick or a reservation", self.waits.clone());
        registry.register("refusals", "Requests and connections refused", self.refusals.clone());
        registry.register(
            "spans",
            "Claims, renewals and releases of spans for clients, and their blocks",
            self.lent.clone(),
        );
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

/// Sets a gauge. Where generators share its labels, it shows the one that an alert should see.
fn worst<const N: usize>(
    gauges: &By<Level, N>,
    labels: &[(&'static str, String); N],
    value: f64,
    worse: fn(f64, f64) -> f64,
) {
    let earlier = gauges.get(labels).map(|gauge| gauge.get());
    gauges.get_or_create(labels).set(earlier.map_or(value, |earlier| worse(earlier, value)));
}
