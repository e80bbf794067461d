//! `idwell pool`

use std::ops::RangeInclusive;
use std::time::Duration;

use idwell::internal::{printable, rough};
use idwell::{Id64, Kind};
use idwell_pool::{PoolInfo, PoolOptions};

use crate::args::{self, Parsed};
use crate::failure::{self, Result};
use crate::output::{self, FAINT, STRONG, labelled};
use crate::store::Store;

const EXAMPLES: &str = "\
Examples:
  idwell pool create orders twitter
  idwell gen pool:orders -n 5
  idwell pool create invoices ticket --past 999
  idwell pool show orders";

/// Create and look at pools: the named ID spaces in a store
///
/// A pool keeps its layout and limits in the store, so the processes that share it cannot disagree, and no two of
/// its IDs are ever equal.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Print one JSON object for each pool
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    store: Store,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Create a pool, and the store's file or table if need be
    ///
    /// Creating the same pool again is fine. With other settings it is an error.
    #[command(after_help = EXAMPLES)]
    Create(Create),
    /// List the pools
    List,
    /// Show a pool's settings, its remaining life, and who holds which slot until when
    Show {
        /// The pool's name
        #[arg(value_parser = name)]
        name: String,
    },
    /// Make a pool safe again after its store was restored from a backup, or lost writes
    ///
    /// Without --past, a Snowflake pool skips every tick that a lost reservation could cover, and so issues nothing
    /// for its window plus its drift. Tickets need --past.
    Advance {
        /// The pool's name
        #[arg(value_parser = name)]
        name: String,
        /// Reserve only above this ID from now on
        #[arg(long, value_name = "ID", value_parser = args::parsed::<Id64>)]
        past: Option<Id64>,
    },
}

#[derive(Debug, clap::Args)]
struct Create {
    /// 1 to 64 of a-z, 0-9, _ and -
    #[arg(value_parser = name)]
    name: String,
    /// A preset such as twitter or discord, a layout, or ticket for numbers that count up
    #[arg(value_parser = args::kind)]
    kind: Kind,
    /// Take over from an older generator: every ID will be above this one
    #[arg(long, value_name = "ID", value_parser = args::parsed::<Id64>)]
    past: Option<Id64>,
    /// Lease only these node numbers [default: all]
    #[arg(long, value_name = "LOW-HIGH", value_parser = node_range)]
    node_range: Option<RangeInclusive<u64>>,
    /// How far ahead a generator reserves; it rides out a store outage of half this [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = args::duration)]
    window: Option<Duration>,
    /// How far an ID may be ahead of its clock, and a clock from the store's [default: 10s]
    #[arg(long, value_name = "DURATION", value_parser = args::duration)]
    max_drift: Option<Duration>,
    /// Allow it although another pool has the same layout and nodes, and so can issue equal IDs
    #[arg(long)]
    independent: bool,
}

fn name(text: &str) -> Parsed<String> {
    let name = text.strip_prefix("pool:").unwrap_or(text);
    args::kind(&format!("pool:{name}")).map(|_| name.into())
}

fn node_range(text: &str) -> Parsed<RangeInclusive<u64>> {
    let (low, high) = text.split_once('-').unwrap_or((text, text));
    let range = low.trim().parse().and_then(|low| Ok(low..=high.trim().parse()?));
    range.map_err(|_| "write the first and last node number, like 512-1023".into())
}

impl Create {
    fn options(&self) -> PoolOptions {
        let options = PoolOptions::new().independent(self.independent);
        let options = self.past.map(u64::from).into_iter().fold(options, PoolOptions::past);
        let options = self.node_range.clone().into_iter().fold(options, PoolOptions::node_range);
        let options = self.window.into_iter().fold(options, PoolOptions::window);
        self.max_drift.into_iter().fold(options, PoolOptions::max_drift)
    }
}

impl Args {
    pub fn run(self) -> Result {
        let pool = match &self.action {
            Action::List => return self.list(),
            Action::Show { name } => self.store.connect()?.pool(name)?,
            Action::Create(create) => self.store.with(|store| {
                if !store.create(&create.name, &create.kind, &create.options())? {
                    failure::note("the pool was already there, with these settings");
                } else if store.local_path().is_some() && create.kind.integer_layout().is_some() {
                    failure::note(&format!(
                        "ask for pool:{}; a bare {} is a pool of its own, whose IDs may equal these",
                        create.name, create.kind
                    ));
                }
                store.pool(&create.name)
            })?,
            Action::Advance { name, past } => self
                .store
                .with(|store| store.advance(name, past.map(u64::from)).and_then(|()| store.pool(name)))?,
        };
        if self.json { output::show_json(&pool) } else { output::show(&card(&pool)) }
    }

    fn list(&self) -> Result {
        let pools = self.store.connect()?.pools()?;
        if self.json {
            return pools.iter().try_for_each(output::show_json);
        }
        if pools.is_empty() {
            failure::note("the store has no pools; make one with: idwell pool create NAME KIND");
            return Ok(());
        }
        let row = |pool: &PoolInfo| {
            let (slots, left) = match (pool.life_left, pool.tickets_left()) {
                (Some(life), _) => (slots_held(pool), rough(life)),
                (_, tickets) => ("-".into(), format!("{} tickets", tickets.unwrap_or(0))),
            };
            vec![printable(pool.name.as_deref().unwrap_or("(unnamed)")), pool.kind.to_string(), slots, left]
        };
        let heading = ["NAME", "KIND", "SLOTS HELD", "LEFT"].map(String::from).to_vec();
        output::show(&output::table(
            &std::iter::once(heading).chain(pools.iter().map(row)).collect::<Vec<_>>(),
        ))
    }
}

fn slots_held(pool: &PoolInfo) -> String {
    format!("{} of {}", pool.slots.len(), pool.node_range.end() - pool.node_range.start() + 1)
}

fn card(pool: &PoolInfo) -> String {
    let mut card =
        format!("{STRONG}pool:{}{STRONG:#}  {}\n", pool.name.as_deref().unwrap_or_default(), pool.kind);
    let mut line = |label, value: String| card += &labelled(label, FAINT, value);
    if let (Kind::Layout(layout), Some(floor), Some(life)) = (&pool.kind, pool.floor, pool.life_left) {
        line("layout", layout.to_string());
        line("nodes", format!("{}-{}", pool.node_range.start(), pool.node_range.end()));
        line("window", rough(pool.window));
        line("max drift", rough(pool.max_drift));
        line("floor", floor.to_string());
        line("ends", format!("{}, in {}", layout.ends(), rough(life)));
        line("slots held", slots_held(pool));
    }
    if let (Some(next), Some(left)) = (pool.next_ticket, pool.tickets_left()) {
        line("next block", format!("from {next}"));
        line("left", left.to_string());
    }
    if !pool.slots.is_empty() {
        let mut rows = vec![["NODE", "FIELDS", "HOST", "PID", "UNTIL"].map(String::from).to_vec()];
        rows.extend(pool.slots.iter().map(|slot| {
            let fields: Vec<_> = slot.fields.iter().map(|(name, value)| format!("{name}={value}")).collect();
            let until = format!("{:.0}, in {}", slot.until, rough(slot.time_left));
            vec![slot.node.to_string(), fields.join(" "), printable(&slot.host), slot.pid.to_string(), until]
        }));
        card += &format!("\n{}", output::table(&rows));
    }
    card
}
