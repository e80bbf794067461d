//! The server's clock and history, in one statement.

use std::time::Duration;

use idwell::{Result, Timestamp};

use super::{MySqlSession, one_row};
use crate::record::History;
use crate::store::StoreTime;
use crate::store::net::failed;

/// `UNIX_TIMESTAMP(NOW(6))` would depend on the session's time zone.
const CLOCK: &str = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6))";

/// When this server made the table, in seconds. MariaDB gives the time at which the table's `.frm` file last
/// changed, so a copy of the files has another, even under the same `server_id`.
const MADE: &str = "(SELECT FLOOR(UNIX_TIMESTAMP(create_time)) FROM information_schema.tables \
     WHERE table_schema = DATABASE() AND table_name = 'idwell')";

/// Tells the nodes of one Galera cluster apart.
const NODE: &str =
    "LPAD(HEX(CRC32(CONCAT_WS(' ', @@global.wsrep_node_name, @@global.hostname, @@global.port))), 8, '0')";

/// For a store that keeps every write. Nothing would use its history, so a server that fails on that is not asked.
pub(super) async fn clock(session: &mut MySqlSession) -> Result<StoreTime> {
    let micros = one_row(&mut session.db, &format!("SELECT {CLOCK}")).await?;
    Ok(store_time(micros, None))
}

pub(super) async fn reading(session: &mut MySqlSession) -> Result<StoreTime> {
    let MySqlSession { db, features } = session;
    // MariaDB's `server_uid` and the host's name are left out: both change when a container restarts.
    let own = if features.has_uuid { "@@global.server_uuid" } else { "CONCAT(@@global.server_id)" };
    let identity = if features.has_galera {
        let schema = if features.is_mariadb { "information_schema" } else { "performance_schema" };
        // Percona XtraDB Cluster has `wsrep_on` only for a session.
        format!(
            "IF(@@session.wsrep_on, (SELECT variable_value FROM {schema}.global_status \
             WHERE variable_name = 'wsrep_cluster_state_uuid'), {own}), IF(@@session.wsrep_on, {NODE}, NULL)"
        )
    } else {
        format!("{own}, NULL")
    };
    let (micros, made, server, node): (u64, Option<u64>, Option<String>, Option<String>) =
        one_row(db, &format!("SELECT {CLOCK}, {MADE}, {identity}")).await?;

    let mut history = History::new();
    if let Some(server) = server.filter(|server| !server.is_empty()) {
        history.insert("server".into(), server);
    } else if node.is_some() {
        return Err(failed("the server has not joined its Galera cluster"));
    }
    if let Some(made) = made {
        // Each node of a cluster made the table at a time of its own, which compares only with that node's.
        history.insert(node.map_or("table".into(), |node| format!("table.{node}")), made.to_string());
    }
    Ok(store_time(micros, Some(history)))
}

fn store_time(micros: u64, history: Option<History>) -> StoreTime {
    let time = Timestamp::from_unix_ns(i128::from(micros) * 1000);
    StoreTime { time, resolution: Duration::from_micros(1), history }
}
