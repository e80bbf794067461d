//! What one server has that others lack. Naming a variable that is absent would fail the whole statement.

use std::collections::BTreeMap;

use idwell::Result;
use mysql_async::Conn;
use mysql_async::prelude::Queryable;

use super::decode;
use super::faults::explain;

/// Some of a server's variables or counters, by their names in lower case. Those that it lacks are absent.
pub(super) struct Shown(BTreeMap<String, String>);

impl Shown {
    /// `what` is `VARIABLES` or `STATUS`, neither of which needs a right.
    pub async fn read(db: &mut Conn, what: &str, names: &[&str]) -> Result<Self> {
        let query = format!("SHOW GLOBAL {what} WHERE Variable_name IN ('{}')", names.join("', '"));
        let rows = db.query(query).await.map_err(|cause| explain(&cause, db.opts()))?;
        let pairs = rows.into_iter().map(|row| decode::<(String, String)>(Some(row)));
        let pairs = pairs.map(|pair| pair.map(|(name, value)| (name.to_ascii_lowercase(), value)));
        pairs.collect::<Result<_>>().map(Self)
    }

    /// The value under the first of `names` that the server has.
    pub fn get(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|&name| self.0.get(name)).map(String::as_str)
    }

    pub fn is_on(&self, names: &[&str]) -> bool {
        self.get(names) == Some("ON")
    }
}

// MySQL 8.0.26 gave these new names.
const SEMI_SYNC: [&str; 2] = ["rpl_semi_sync_master_enabled", "rpl_semi_sync_source_enabled"];
const WAITS_ALONE: [&str; 2] = ["rpl_semi_sync_master_wait_no_slave", "rpl_semi_sync_source_wait_no_replica"];

/// As they were when the connection was made.
pub(super) struct Features {
    pub is_mariadb: bool,
    pub has_uuid: bool,
    /// Whether it is given Galera's library, which may still be off. Without one, `wsrep_on` means nothing.
    pub has_galera: bool,
    /// None if semi-synchronous replication cannot be turned on without a restart or a plugin.
    pub semi_sync: Option<SemiSync>,
}

#[derive(Clone, Copy)]
pub(super) struct SemiSync {
    pub is_enabled: bool,
    /// Whether a commit waits even while no replica is connected.
    pub waits_alone: bool,
}

impl Features {
    pub async fn read(db: &mut Conn) -> Result<Self> {
        let names = [&["version", "server_uuid", "wsrep_provider", "log_bin"], &SEMI_SYNC[..], &WAITS_ALONE];
        let shown = Shown::read(db, "VARIABLES", &names.concat()).await?;
        let semi_sync =
            SemiSync { is_enabled: shown.is_on(&SEMI_SYNC), waits_alone: shown.is_on(&WAITS_ALONE) };
        Ok(Self {
            is_mariadb: shown.get(&["version"]).is_some_and(|version| version.contains("MariaDB")),
            has_uuid: shown.get(&["server_uuid"]).is_some(),
            has_galera: shown
                .get(&["wsrep_provider"])
                .is_some_and(|path| !path.is_empty() && !path.eq_ignore_ascii_case("none")),
            semi_sync: (shown.is_on(&["log_bin"]) && shown.get(&SEMI_SYNC).is_some()).then_some(semi_sync),
        })
    }
}
