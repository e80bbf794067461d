//! Choosing the store, and the flags of a generator that leases from it.

use std::ffi::OsString;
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

    /// Refuses the default where a store for one host would mislead.
    pub fn require_stated(&self, situation: &str) -> Result<()> {
        match self.url {
            Some(_) => Ok(()),
            None => Err(Error::argument(format!("the default store keeps IDs unique on one host only, which is not enough {situation}"))
                .with_help("name a shared store with --store or IDWELL_STORE, or pass --store local if one host is all there is")),
        }
    }

    /// Runs `work`, and says so if it made the file of the store `local`.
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

    /// What `kind` issues. Only a pool opens the store.
    pub fn resolve(&self, kind: &Kind) -> Result<Kind> {
        if matches!(kind, Kind::Pool(_)) { self.connect()?.resolve(kind) } else { Ok(kind.clone()) }
    }
}

/// Refuses a database's URL in the place of an ID, a file or any other value, whose error would echo its password.
pub fn check_no_stray_url(arguments: impl Iterator<Item = OsString>) -> Result<()> {
    // A name to hash may be any URL, and is never echoed.
    let takes_url = |flag: &str| matches!(flag, "--store" | "--name");
    let mut previous = String::new();
    for argument in arguments.map(|argument| argument.to_string_lossy().to_ascii_lowercase()) {
        let flag = argument
            .split_once('=')
            .filter(|_| argument.starts_with("--"))
            .map_or(&*previous, |(flag, _)| flag);
        if !takes_url(flag) && holds_url(&argument) {
            return Err(Error::argument("a store's URL stands where something else belongs")
                .with_help("pass it with --store"));
        }
        previous = argument;
    }
    Ok(())
}

/// Whether `text` has a database's scheme, with or without a driver after a `+`.
fn holds_url(text: &str) -> bool {
    const SCHEMES: [&str; 10] = [
        "postgres",
        "postgresql",
        "postgis",
        "mysql",
        "mysql2",
        "mariadb",
        "etcd",
        "etcds",
        "redis",
        "rediss",
    ];
    text.match_indices("://").any(|(end, _)| {
        let before = &text[..end];
        let scheme = before.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"+_-".contains(c)).next();
        scheme.unwrap_or(before).split('+').any(|part| SCHEMES.iter().any(|known| part.ends_with(known)))
    })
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
    /// Reserve tickets N at a time; 1 keeps the whole fleet in order [default: sized to the demand]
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stray_url_is_known_with_any_driver() {
        let check = |arguments: &[&str]| check_no_stray_url(arguments.iter().map(OsString::from));
        for scheme in
            ["postgresql+psycopg_async", "MySQL+PyMySQL", "mysql+x", "mysql2", "postgis", "jdbc:mariadb"]
        {
            let url = format!("{scheme}://me:hunter2@db/ids");
            assert!(check(&["inspect", &url]).is_err(), "{scheme}");
            assert!(check(&["gen", &format!("--wait={url}")]).is_err(), "{scheme}");
            assert!(check(&["gen", "--store", &url]).is_ok(), "{scheme}");
        }
        assert!(check(&["inspect", "https://example.com/mysql+x/1?next=https://example.com"]).is_ok());
    }
}
