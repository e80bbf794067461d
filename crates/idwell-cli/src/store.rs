//! Choosing the store, and the flags of a generator that leases from it.

use std::time::Duration;

use idwell::{Error, Kind, Result};
use idwell_pool::{Connection, OpenOptions};

use crate::{args, failure};

#[derive(Debug, clap::Args)]
pub struct StoreFlags {
    /// Where reservations are kept: local, sqlite:PATH, postgres://, mysql:// or etcd:// [default: local]
    ///
    /// A fleet shares one of postgres://USER@HOST/DATABASE?schema=idwell, mysql://USER@HOST/DATABASE and
    /// etcd://HOST:PORT,HOST:PORT (etcds:// for TLS). A schema of its own keeps PostgreSQL's table from migration
    /// tools, which may drop it. Each schema is a separate store, so do not change it on a live fleet.
    ///
    /// local is a SQLite file in your state folder. Its IDs are unique on this host alone.
    #[arg(long = "store", value_name = "URL", env = "IDWELL_STORE", hide_env_values = true, global = true)]
    url: Option<String>,
}

impl StoreFlags {
    pub fn connect(&self) -> Result<Connection> {
        if std::env::var_os("KUBERNETES_SERVICE_HOST").is_some() {
            self.require_stated("in Kubernetes")?;
        }
        idwell_pool::connect(self.url.as_deref().unwrap_or("local"))
    }

    pub fn is_stated(&self) -> bool {
        self.url.is_some()
    }

    /// Fails unless the user named a store. `situation` says where the default, `local`, is not enough.
    pub fn require_stated(&self, situation: &str) -> Result<()> {
        if self.is_stated() {
            return Ok(());
        }
        Err(Error::argument(format!("the default store keeps IDs unique on one host only, which is not enough {situation}"))
            .with_help("name a shared store with --store or IDWELL_STORE, or pass --store local if one host is all there is"))
    }

    /// Connects and runs `work`. If that created the file of the store `local`, it prints a note.
    pub fn with<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let store = self.connect()?;
        let absent = store.local_path().filter(|path| !path.exists());
        let outcome = work(&store);
        if let Some(path) = absent.filter(|path| path.exists()) {
            failure::note(&format!(
                "created {}; its IDs are unique on this host alone, so give a fleet one --store",
                path.display()
            ));
        }
        outcome
    }

    /// For `pool:NAME`, the kind that the pool issues. Any other kind is returned as it is, without connecting.
    pub fn resolve(&self, kind: &Kind) -> Result<Kind> {
        if matches!(kind, Kind::Pool(_)) { self.connect()?.resolve(kind) } else { Ok(kind.clone()) }
    }
}

#[derive(Debug, clap::Args)]
pub struct Leasing {
    /// Start each tick's sequence at random, so that id % shards is even
    #[arg(long)]
    pub spread: bool,
    /// Lease N slots, to pass one slot's cap; order then holds only within each
    #[arg(long, value_name = "N")]
    pub slots: Option<usize>,
    /// The longest wait to reach the store, and then for a slot or a block [default: 5s]
    #[arg(long, value_name = "DURATION", value_parser = args::duration)]
    pub wait: Option<Duration>,
    /// Reserve tickets N at a time; 1 keeps the whole fleet in order [default: sized to the demand; 1 for a series]
    #[arg(long, value_name = "N", value_parser = args::count)]
    pub block: Option<u64>,
}

impl Leasing {
    pub fn options(&self) -> OpenOptions {
        let options = OpenOptions::new().spread(self.spread).slots(self.slots.unwrap_or(1));
        self.block
            .into_iter()
            .fold(self.wait.into_iter().fold(options, OpenOptions::wait), OpenOptions::block)
    }
}
