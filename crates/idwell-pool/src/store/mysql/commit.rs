//! One write, and whether a semi-synchronous replica has it.
//!
//! A commit whose wait for a replica is killed or times out still answers with a plain OK. The server does count
//! such commits, so a write is acknowledged only if that count stood still. It counts every session's: another's
//! can cost us a retry.

use idwell::{Error, Result};
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Row};

use super::faults::{DUPLICATE_KEY, code, explain};
use super::features::Shown;
use super::{MySqlSession, decode, hex};
use crate::store::net::failed;

const IS_ON: [&str; 2] = ["rpl_semi_sync_master_status", "rpl_semi_sync_source_status"];
const REPLICAS: [&str; 2] = ["rpl_semi_sync_master_clients", "rpl_semi_sync_source_clients"];
const UNCONFIRMED: [&str; 2] = ["rpl_semi_sync_master_no_tx", "rpl_semi_sync_source_no_tx"];

const INTERRUPTED: u16 = 1317;

pub(super) struct Swap<'a> {
    pub key: &'a str,
    pub old: Option<&'a str>,
    pub new: &'a str,
}

impl Swap<'_> {
    pub async fn commit(&self, session: &mut MySqlSession, is_lossless: bool) -> Result<bool> {
        let MySqlSession { db, features } = session;
        let Some(semi_sync) = features.semi_sync else { return self.plain(db).await };
        let before = Shown::read(db, "STATUS", &[IS_ON, REPLICAS, UNCONFIRMED].concat()).await?;
        let will_wait = before.is_on(&IS_ON) && (semi_sync.waits_alone || before.get(&REPLICAS) != Some("0"));
        if !will_wait && !is_lossless {
            // It is an asynchronous primary for now, and the rules for a change of history cover those.
            return self.plain(db).await;
        }
        if !will_wait && semi_sync.is_enabled {
            return Err(failed("the server has stopped waiting for a semi-synchronous replica")
                .with_help("bring a replica back, or take failover=lossless out of every node's URL"));
        }
        let happened = if features.is_mariadb { self.in_block(db).await? } else { self.plain(db).await? };
        if happened
            && Shown::read(db, "STATUS", &UNCONFIRMED).await?.get(&UNCONFIRMED) != before.get(&UNCONFIRMED)
        {
            return Err(unconfirmed("the server gave up waiting for a semi-synchronous replica"));
        }
        Ok(happened)
    }

    fn statement(&self) -> String {
        let (key, new) = (hex(self.key), hex(self.new));
        match self.old.map(hex) {
            Some(old) => format!("UPDATE idwell SET `value` = {new} WHERE `key` = {key} AND `value` = {old}"),
            // INSERT IGNORE would also turn real errors into warnings.
            None => format!("INSERT INTO idwell (`key`, `value`) VALUES ({key}, {new})"),
        }
    }

    /// Changes the value and changes it back, in one statement. It may be on the primary alone, and an update that
    /// changes nothing need not be logged, and so would wait for no replica.
    fn rewrite(&self) -> String {
        let (key, value) = (hex(self.key), hex(self.new));
        format!(
            "INSERT INTO idwell (`key`, `value`) \
             SELECT {key}, {value} FROM idwell AS stored_row, (SELECT 1 UNION SELECT 2) AS twice \
             WHERE stored_row.`key` = {key} AND stored_row.`value` = {value} FOR UPDATE \
             ON DUPLICATE KEY UPDATE idwell.`value` = IF(idwell.`value` = {value}, CONCAT({value}, X'20'), {value})"
        )
    }

    async fn plain(&self, db: &mut Conn) -> Result<bool> {
        match db.query_drop(self.statement()).await {
            Ok(()) => Ok(db.affected_rows() == 1),
            Err(cause) => self.refused(&cause, db),
        }
    }

    /// Older MariaDB counts a killed wait as confirmed. But in a block, the kill fails the next statement.
    async fn in_block(&self, db: &mut Conn) -> Result<bool> {
        let write = if self.old == Some(self.new) { self.rewrite() } else { self.statement() };
        let block = format!("BEGIN NOT ATOMIC {write}; SELECT ROW_COUNT() > 0; END");
        match db.query_first::<Row, _>(block).await {
            Ok(row) => decode(row),
            Err(cause) => self.refused(&cause, db),
        }
    }

    fn refused(&self, cause: &mysql_async::Error, db: &Conn) -> Result<bool> {
        match code(cause) {
            Some(DUPLICATE_KEY) if self.old.is_none() => Ok(false),
            Some(INTERRUPTED) => Err(unconfirmed("its statement was killed")),
            _ => Err(explain(cause, db.opts())),
        }
    }
}

fn unconfirmed(reason: &str) -> Error {
    failed(format!("the write is not acknowledged, as {reason}"))
        .with_help("check the semi-synchronous replicas, and the server's log")
}
