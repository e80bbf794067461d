//! From a fleet's needs to a layout.

#[cfg(feature = "serde")]
mod json;
mod shortfall;

pub use self::shortfall::Shortfall;
use crate::{Error, Layout, Result, Timestamp};

const DAY_MS: i64 = 86_400_000;
const YEAR_MS: f64 = 365.25 * DAY_MS as f64;
const MAX_YEARS: f64 = 10_000.0;

/// What a layout must allow.
///
/// ```
/// let plan = idwell::plan::Needs::new(200, 50_000, 30.0)?.plan().unwrap();
/// assert!(plan.nodes() >= 200 && plan.ids_per_second() >= 50_000.0 && plan.years() >= 30.0);
///
/// let shortfall = idwell::plan::Needs::new(200, 50_000, 30.0)?.javascript(true).plan().unwrap_err();
/// assert_eq!(shortfall.missing_bits(), 1);
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Needs {
    nodes: u64,
    rate: u64,
    years: f64,
    javascript: bool,
    now: Timestamp,
}

/// The widths of a layout's fields, at one tick.
#[derive(Clone, Copy, Debug)]
struct Widths {
    tick_ms: u64,
    time: u32,
    node: u32,
    sequence: u32,
}

impl Widths {
    fn total(self) -> u32 {
        self.time + self.node + self.sequence
    }
}

impl Needs {
    /// So many `nodes` at once, each making `rate` IDs a second, for `years` from now.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if any is zero, for more than 10,000 years, and if
    /// the clock is outside the years that an epoch may have.
    pub fn new(nodes: u64, rate: u64, years: f64) -> Result<Self> {
        if nodes == 0 || rate == 0 {
            let name = if nodes == 0 { "nodes" } else { "rate" };
            return Err(Error::argument(format!("{name} cannot be 0")).with_help("ask for 1 or more"));
        }
        if !(years > 0.0 && years <= MAX_YEARS) {
            return Err(Error::argument(format!("a layout cannot be planned for {years:?} years"))
                .with_help(format!("ask for more than 0, and up to {MAX_YEARS}")));
        }
        let needs = Self { nodes, rate, years, javascript: false, now: Timestamp::now() };
        needs.layout(Widths { tick_ms: 1, time: 1, node: 1, sequence: 1 })?;
        Ok(needs)
    }

    /// Keeps every ID below 2^53, so that a JavaScript number holds it. Otherwise the limit is a signed bigint's.
    #[must_use]
    pub fn javascript(self, javascript: bool) -> Self {
        Self { javascript, ..self }
    }

    /// A layout that meets the needs, with a tick of 1 ms if that fits. The fields share the spare bits.
    ///
    /// # Errors
    /// If no tick from 1 ms to 1 s gives a layout that fits.
    pub fn plan(&self) -> Result<Plan, Shortfall> {
        let least = self.fitting().ok_or_else(|| Shortfall::of(self))?;
        let spare_bits = self.room() - least.total();
        // Nodes come first, since one that crashed holds its number for a while after its successor starts.
        let widths = Widths {
            node: least.node + spare_bits.div_ceil(3),
            sequence: least.sequence + (spare_bits + 1) / 3,
            time: least.time + spare_bits / 3,
            ..least
        };
        let layout = self.layout(widths).expect("the widths fit, and the epoch was checked");
        Ok(Plan { needs: *self, layout, widths, spare_bits })
    }

    fn room(&self) -> u32 {
        if self.javascript { 53 } else { 63 }
    }

    /// The start of yesterday, which has passed on a slow clock too.
    fn epoch_ms(&self) -> i64 {
        (self.now.split_ms().0.div_euclid(DAY_MS) - 1) * DAY_MS
    }

    /// The least widths at each tick, the round ticks first. An odd one can waste less in rounding up to whole bits.
    fn candidates(&self) -> impl Iterator<Item = Widths> {
        // The extra day covers a leap day that comes early.
        let span_ms =
            (self.now.split_ms().0 - self.epoch_ms() + DAY_MS) as u128 + (self.years * YEAR_MS) as u128;
        let bits_for = |values: u128| values.next_power_of_two().ilog2();
        [1, 10, 100, 1000].into_iter().chain(2..1000).map(move |tick_ms: u64| Widths {
            tick_ms,
            time: bits_for(span_ms.div_ceil(tick_ms.into()) + 1),
            node: bits_for(self.nodes.into()),
            sequence: bits_for((u128::from(self.rate) * u128::from(tick_ms)).div_ceil(1000)).max(1),
        })
    }

    fn fitting(&self) -> Option<Widths> {
        self.candidates().find(|widths| widths.total() <= self.room())
    }

    fn layout(&self, Widths { tick_ms, time, node, sequence }: Widths) -> Result<Layout> {
        let node = if node > 0 { format!("node:{node},") } else { String::new() };
        let epoch = Timestamp::from_unix_ms(self.epoch_ms());
        format!("time:{time},{node}sequence:{sequence},epoch={epoch},tick={tick_ms}ms").parse()
    }
}

/// A layout that meets some [`Needs`]. With the `serde` feature, it serializes as the JSON of `idwell plan`.
#[derive(Clone, Debug)]
pub struct Plan {
    needs: Needs,
    layout: Layout,
    widths: Widths,
    spare_bits: u32,
}

/// How many times over a [`Plan`] meets each need. Each is 1 or more.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Headroom {
    /// For the number of nodes.
    pub nodes: f64,
    /// For each node's rate.
    pub rate: f64,
    /// For the years.
    pub years: f64,
}

impl Plan {
    /// The layout, which can be generated from now on.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// How many nodes it allows.
    pub fn nodes(&self) -> u64 {
        1 << self.widths.node
    }

    /// The most IDs that one node can make in a second.
    pub fn ids_per_second(&self) -> f64 {
        (1_u64 << self.widths.sequence) as f64 * 1000.0 / self.widths.tick_ms as f64
    }

    /// How many years it lasts from now.
    pub fn years(&self) -> f64 {
        self.layout.ends().since(self.needs.now).as_secs_f64() * 1000.0 / YEAR_MS
    }

    /// How many of its bits the needs did not call for.
    pub fn spare_bits(&self) -> u32 {
        self.spare_bits
    }

    /// How far it passes each need.
    pub fn headroom(&self) -> Headroom {
        Headroom {
            nodes: self.nodes() as f64 / self.needs.nodes as f64,
            rate: self.ids_per_second() / self.needs.rate as f64,
            years: (self.years() / self.needs.years).min(f64::MAX),
        }
    }

    /// The command line that creates a pool named `ids` with this layout.
    pub fn command(&self) -> String {
        format!("idwell pool create ids {}", self.layout)
    }
}
