//! `idwell sql generator`

use idwell::{Error, Kind};

use crate::args::{self, NodeFlags};
use crate::failure::{self, Result};
use crate::output;
use crate::store::StoreFlags;

/// Print a PostgreSQL script that makes a function for a pool's Snowflakes, or for UUID v7
///
/// It needs PostgreSQL 13 or later, and no extension or superuser. It can be run again without harm. For a pool, the
/// label is assigned a node: run its script in one database only.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  idwell sql generator pool:orders --function order_id --label main | psql -v ON_ERROR_STOP=1
  idwell sql generator uuid7 --function app.new_key | psql -v ON_ERROR_STOP=1")]
pub struct Args {
    /// pool:NAME, or uuid7
    #[arg(value_parser = args::kind)]
    kind: Kind,
    /// The function to make, as NAME or SCHEMA.NAME
    #[arg(long, value_name = "NAME")]
    function: String,
    /// For a pool: a name for the database, which is assigned a node under it
    #[arg(long)]
    label: Option<String>,
    #[command(flatten)]
    node: NodeFlags,
    #[command(flatten)]
    store: StoreFlags,
}

impl Args {
    pub fn run(self) -> Result {
        let script = match (&self.kind, &self.label) {
            (Kind::Pool(name), Some(label)) => self.store.with(|store| {
                let script = store.sql_generator(name, &self.function, label, &self.node.options())?;
                if store.local_path().is_some() {
                    failure::note(
                        "the node is assigned in this host's store, local, so another host can give it out too; \
                         name a shared store with --store",
                    );
                }
                Ok(script)
            }),
            (Kind::Pool(_), None) => Err(Error::argument("a pool's function needs a node of its own")
                .with_help("name the database with --label, such as --label main")),
            (Kind::Uuid | Kind::Uuid7, None) if !self.node.is_stated() => {
                idwell_pool::sql_uuid7_generator(&self.function)
            }
            (Kind::Uuid | Kind::Uuid7, _) => {
                Err(Error::argument("a UUID v7 has no node, so it takes no --label, --field or --node"))
            }
            (kind, _) => {
                Err(Error::argument(format!("a function can make pool:NAME or uuid7, and not {kind}"))
                    .with_help("for Snowflakes, first run: idwell pool create NAME LAYOUT"))
            }
        }?;
        output::flush(&mut script.into_bytes())
    }
}
