//! The server's clock and history, in one statement.

use std::time::{Duration, Instant};

use idwell::{Result, Timestamp};
use postgres_protocol::escape::escape_literal as quote;

use super::Postgres;
use super::explain::explain;
use crate::store::StoreTime;
use crate::store::net::failed;

const CLOCK: &str = "(extract(epoch FROM pg_catalog.clock_timestamp()) * 1000000)::bigint";

/// How long a refusal is believed. Rights can be granted, and a pooler can move to another server; but each
/// refusal is a line in the server's log.
const REFUSAL_LASTS: Duration = Duration::from_secs(600);

/// A part's name, and the expression for its value.
type Part = (&'static str, String);

/// The parts that a server was found to tell, if it refused others.
pub(super) struct Told {
    parts: Vec<Part>,
    found: Instant,
}

fn every_part(table: &str) -> Vec<Part> {
    // The control file's timeline changes only at the first checkpoint after a promotion, which can be minutes late.
    let timeline = "pg_catalog.substr(pg_catalog.pg_walfile_name(pg_catalog.pg_current_wal_lsn()), 1, 8)";
    // A database that is made from a template keeps the OIDs of its tables.
    let database = "(SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database())";
    vec![
        ("system", "(SELECT system_identifier FROM pg_catalog.pg_control_system())".into()),
        ("timeline", timeline.into()),
        ("database", database.into()),
        ("table", format!("pg_catalog.to_regclass({})::oid", quote(table))),
    ]
}

/// Whether the server will never evaluate the statement for us: something in it is absent or forbidden (42),
/// unsupported (0A) or ruled out by a setting (55000). Any other fault may pass.
pub(super) fn is_withheld(cause: &tokio_postgres::Error) -> bool {
    cause.code().is_some_and(|state| ["42", "0A", "55000"].iter().any(|code| state.code().starts_with(code)))
        && !super::is_stale(cause)
}

impl Postgres {
    pub(super) fn reading(&mut self, deadline: Instant) -> Result<StoreTime> {
        let parts = match &self.told {
            // Nothing would use them, so a server that fails on one must not be asked.
            _ if self.settings.is_lossless => Vec::new(),
            Some(told) if told.found.elapsed() < REFUSAL_LASTS => told.parts.clone(),
            _ => every_part(&self.settings.table),
        };
        if let Some(reading) = self.read_parts(&parts, deadline)? {
            return Ok(reading);
        }
        let mut parts = Vec::new();
        for part in every_part(&self.settings.table) {
            if self.read_parts(std::slice::from_ref(&part), deadline)?.is_some() {
                parts.push(part);
            }
        }
        // Asked again together, since each of those answers may be another server's.
        let reading = self.read_parts(&parts, deadline)?.ok_or_else(no_time)?;
        self.told = Some(Told { parts, found: Instant::now() });
        Ok(reading)
    }

    /// None if the server withholds one of `parts`.
    fn read_parts(&mut self, parts: &[Part], deadline: Instant) -> Result<Option<StoreTime>> {
        let columns: String = parts.iter().map(|(_, expression)| format!(", {expression}")).collect();
        let mut cells = match self.ask(&format!("SELECT {CLOCK}{columns}"), deadline)? {
            Ok(reply) => reply.rows.into_iter().flatten(),
            Err(cause) if is_withheld(&cause) && !parts.is_empty() => return Ok(None),
            Err(cause) => return Err(explain(&cause, &self.settings)),
        };
        let micros: i64 = cells.next().and_then(|text| text.parse().ok()).ok_or_else(no_time)?;
        let named = parts.iter().map(|(name, _)| (*name).to_owned()).zip(cells);
        Ok(Some(StoreTime {
            time: Timestamp::from_unix_ns(i128::from(micros) * 1000),
            resolution: Duration::from_micros(1),
            history: Some(named.filter(|(_, value)| !value.is_empty()).collect()),
        }))
    }
}

fn no_time() -> idwell::Error {
    failed("the server did not tell its time")
}
