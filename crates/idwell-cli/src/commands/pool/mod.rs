//! `idwell pool`

mod display;
mod lifecycle;
mod recovery;

use std::ops::RangeInclusive;
use std::time::Duration;

use idwell::{Id64, Kind};
use idwell_pool::PoolOptions;

use self::lifecycle::Change;
use self::recovery::{Advance, Check};
use crate::args::{self, Parsed};
use crate::failure::{self, Failure, Result, Status};
use crate::output;
use crate::store::StoreFlags;

const EXAMPLES: &str = "\
Examples:
  idwell pool create orders twitter
  idwell gen pool:orders -n 5
  idwell pool create invoices ticket --past 999
  idwell pool create receipts ticket --template 'R-{year}-{n:6}' --tz Asia/Seoul
  idwell pool show orders";

/// Create, look at and change pools: the named ID spaces in a store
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
    store: StoreFlags,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Create a pool, and the store's file or table if need be
    ///
    /// Creating the same pool again is fine. With other settings it is an error. A name that was retired can be
    /// created again, and starts above all that it reserved.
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
    /// Say whether a new process could issue from each pool now; exit 3 if not
    ///
    /// It uses up no ID and holds no slot. It also tells of a failover or a restore that the store has been through.
    Check(Check),
    /// Make pools safe again after their store was restored from a backup, or lost writes
    ///
    /// A Snowflake pool skips every tick that a lost reservation could cover. New Snowflakes are then refused for its
    /// window plus twice its drift: about 50s with the default settings. Tickets need --skip or --past.
    Advance(Advance),
    #[command(flatten)]
    Change(Change),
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
    /// For tickets: stop after every failover or restore, until the pool is advanced
    #[arg(long)]
    strict: bool,
    /// For tickets: make a series, whose numbers look like this and count for each scope and period
    ///
    /// It has text, one {n:WIDTH} or the same without :WIDTH, and any of {year}, {yy}, {month}, {day} and {scope}.
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    template: Option<String>,
    /// The zone of the template's dates, such as Asia/Seoul or +09:00 [default: UTC]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true, requires = "template")]
    tz: Option<String>,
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
        let options = PoolOptions::new().independent(self.independent).strict(self.strict);
        let options = self.past.map(u64::from).into_iter().fold(options, PoolOptions::past);
        let options = self.node_range.clone().into_iter().fold(options, PoolOptions::node_range);
        let options = self.template.iter().fold(options, PoolOptions::template);
        let options = self.tz.iter().fold(options, PoolOptions::time_zone);
        let options = self.window.into_iter().fold(options, PoolOptions::window);
        self.max_drift.into_iter().fold(options, PoolOptions::max_drift)
    }
}

impl Args {
    pub fn run(self) -> Result {
        let pool = match &self.action {
            Action::List => return self.list(),
            Action::Check(check) => return check.run(&self.store.connect()?, self.json),
            Action::Advance(advance) => return advance.run(&self.store.connect()?, self.json),
            Action::Change(change) => return change.run(&self.store.connect()?, self.json),
            Action::Show { name } => self.store.connect()?.pool(name)?,
            Action::Create(create) => self.store.with(|store| {
                if !store.create_noting(&create.name, &create.kind, &create.options(), &mut failure::note)? {
                    failure::note("the pool was already there, with these settings");
                } else if store.local_path().is_some() && create.kind.integer_layout().is_some() {
                    failure::note(&format!(
                        "ask for pool:{}; a bare {} is a pool of its own, whose IDs may equal these",
                        create.name, create.kind
                    ));
                }
                store.pool(&create.name)
            })?,
        };
        display::show(&pool, self.json)
    }

    fn list(&self) -> Result {
        let each = self.store.connect()?.each_pool()?;
        if each.is_empty() {
            if !self.json {
                failure::note("the store has no pools; make one with: idwell pool create NAME KIND");
            }
            return Ok(());
        }
        // A record that cannot be read spoils its own pool alone.
        let pools: Vec<_> =
            each.into_iter().filter_map(|pool| pool.inspect_err(failure::complain).ok()).collect();
        if pools.is_empty() {
            return Err(Failure::quiet(Status::Unavailable));
        }
        if self.json {
            return pools.iter().try_for_each(output::show_json);
        }
        pools.iter().filter_map(|pool| Some((pool.name.as_ref()?, pool.notice.as_ref()?))).for_each(
            |(name, notice)| {
                failure::note(&format!("pool:{name}: {notice}"));
            },
        );
        output::show(&display::table(&pools))
    }
}
