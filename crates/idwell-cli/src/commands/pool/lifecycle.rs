//! `idwell pool alter`, `retire`, `move`, `assign` and `unassign`

use std::ops::RangeInclusive;
use std::time::Duration;

use idwell::internal::words::quoted;
use idwell_pool::{AlterOptions, Connection, MoveOptions};

use super::{display, name, node_range};
use crate::failure::{self, Result};
use crate::{args, output};

#[derive(Debug, clap::Subcommand)]
pub enum Change {
    /// Change a pool's window, drift, node range or strictness
    ///
    /// Running generators take the change up at their next renewal.
    #[command(after_help = "Example:\n  idwell pool alter orders --window 2m --node-range 0-511")]
    Alter(Alter),
    /// End a pool, and remember how far it got
    ///
    /// Running generators stop at their next renewal, or for tickets within 10s. The name can be created again.
    Retire {
        /// The pool's name
        #[arg(value_parser = name)]
        name: String,
    },
    /// Retire a pool here, and create it in another store above all that it reserved
    ///
    /// If it fails halfway, run it again. Point your processes at the other store once it has succeeded.
    #[command(
        name = "move",
        after_help = "Example:\n  idwell pool move orders --to 'postgres://ids@db/app?schema=idwell'"
    )]
    Relocate(Relocate),
    /// Give a node for good to something that cannot lease one, such as a backfill or an older generator
    ///
    /// The same label gets the same node again. Its owner may use times from the start that is printed.
    #[command(after_help = "Example:\n  idwell pool assign orders backfill")]
    Assign(Assign),
    /// Take an assigned node back; its owner must have stopped
    Unassign {
        /// The pool's name
        #[arg(value_parser = name)]
        name: String,
        /// The label that the node was assigned to
        label: String,
    },
}

#[derive(Debug, clap::Args)]
pub struct Alter {
    /// The pool's name
    #[arg(value_parser = name)]
    name: String,
    /// How far ahead a generator reserves
    #[arg(long, value_name = "DURATION", value_parser = args::duration)]
    window: Option<Duration>,
    /// How far an ID may be ahead of its clock, and a clock from the store's
    #[arg(long, value_name = "DURATION", value_parser = args::duration)]
    max_drift: Option<Duration>,
    /// Lease only these node numbers; another pool may have those that leave
    #[arg(long, value_name = "LOW-HIGH", value_parser = node_range)]
    node_range: Option<RangeInclusive<u64>>,
    /// For tickets: stop after every failover or restore, until the pool is advanced
    #[arg(long)]
    strict: bool,
    /// For tickets: stop only when a running process finds that the store lost some
    #[arg(long, conflicts_with = "strict")]
    no_strict: bool,
    /// Allow it to gain nodes that another pool of the same layout has
    #[arg(long)]
    independent: bool,
}

#[derive(Debug, clap::Args)]
pub struct Relocate {
    /// The pool's name
    #[arg(value_parser = name)]
    name: String,
    /// The other store, in the forms of --store
    #[arg(long, value_name = "URL")]
    to: String,
    /// Allow it although a pool there has the same layout and nodes, and so can issue equal IDs
    #[arg(long)]
    independent: bool,
}

#[derive(Debug, clap::Args)]
pub struct Assign {
    /// The pool's name
    #[arg(value_parser = name)]
    name: String,
    /// What the node is for, in up to 64 bytes
    label: String,
    #[command(flatten)]
    node: args::NodeFlags,
}

impl Change {
    pub fn run(&self, store: &Connection, json: bool) -> Result {
        let tell = |has_changed: bool, done: String, already: &str| {
            failure::note(&if has_changed { done } else { format!("nothing changed: {already}") });
        };
        match self {
            Self::Alter(alter @ Alter { name, .. }) => {
                let has_changed = store.alter_noting(name, &alter.options(), &mut failure::note)?;
                let done = format!("altered pool:{name}; give the same settings wherever pool create runs");
                tell(has_changed, done, "the pool had these settings");
                display::show(&store.pool(name)?, json)
            }
            Self::Retire { name } => {
                tell(store.retire(name)?, format!("retired pool:{name}"), "the pool was retired already");
                Ok(())
            }
            Self::Relocate(Relocate { name, to, independent }) => {
                let to = idwell_pool::connect(to).map_err(|error| error.within("--to"))?;
                let options = MoveOptions::new().independent(*independent);
                let has_changed = store.move_noting(name, &to, &options, &mut failure::note)?;
                tell(has_changed, format!("moved pool:{name} to {to}"), "the pool was moved there already");
                display::show(&to.pool(name)?, json)
            }
            Self::Assign(Assign { name, label, node }) => {
                let assignment = store.assign(name, label, &node.options())?;
                if json {
                    output::show_json(&assignment)
                } else {
                    output::show(&display::assignments(&[assignment]))
                }
            }
            Self::Unassign { name, label } => {
                let done =
                    format!("took the node of {} back; it frees in a window and a drift", quoted(label));
                tell(store.unassign(name, label)?, done, "the node was taken back already");
                Ok(())
            }
        }
    }
}

impl Alter {
    fn options(&self) -> AlterOptions {
        let options = AlterOptions::new().independent(self.independent);
        let options = if self.strict || self.no_strict { options.strict(self.strict) } else { options };
        let options = self.node_range.clone().into_iter().fold(options, AlterOptions::node_range);
        let options = self.window.into_iter().fold(options, AlterOptions::window);
        self.max_drift.into_iter().fold(options, AlterOptions::max_drift)
    }
}
