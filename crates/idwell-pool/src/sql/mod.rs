//! Scripts that give PostgreSQL a function which makes IDs, with no extension.

mod packing;
mod script;

use std::time::Duration;

use idwell::internal::words::rough;
use idwell::{Error, Result};

use self::packing::{Packing, sequence_name};
use self::script::{Function, LOCKS, fill, literal};
use crate::{AssignOptions, Connection};

/// The holder of the lock can be stopped.
const LOCK_WAIT: Duration = Duration::from_secs(5);
/// How long a call waits for the clock, in all. It outlasts the default drift.
const LONGEST_WAIT: Duration = Duration::from_secs(15);

/// A script for PostgreSQL 13 and later that makes `function`, which returns a UUID v7.
///
/// `function` is `NAME` or `SCHEMA.NAME`, exact in letter case. PostgreSQL 18 has `uuidv7()` built in.
///
/// ```
/// let script = idwell_pool::sql_uuid7_generator("app.new_key")?;
/// assert!(script.contains("'new_key'"));
/// # Ok::<(), idwell_pool::Error>(())
/// ```
///
/// # Errors
/// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a bad name.
pub fn sql_uuid7_generator(function: &str) -> Result<String> {
    let about = "The function returns a UUID v7. Callers need no grant but USAGE on its schema.";
    Ok(Function::parse(function)?.script("uuid7", about, include_str!("uuid7.sql")))
}

impl Connection {
    /// A script for PostgreSQL 13 and later that makes `function`, which returns Snowflakes of the pool `name`.
    ///
    /// It [assigns](Self::assign) `label` a node for the function. **Run a label's script in one database only**: in
    /// two, it makes equal IDs. `function` is `NAME` or `SCHEMA.NAME`, exact in letter case.
    ///
    /// ```
    /// # #[cfg(feature = "sqlite")] {
    /// use idwell_pool::{AssignOptions, Layout, PoolOptions};
    ///
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = idwell_pool::connect(&format!("sqlite:{}/ids.db", folder.path().display()))?;
    /// store.create("orders", &Layout::TWITTER.into(), &PoolOptions::new())?;
    /// let script = store.sql_generator("orders", "order_id", "main", &AssignOptions::new())?;
    /// assert!(script.contains("'order_id'"));
    /// assert_eq!(store.pool("orders")?.assignments[0].label, "main");
    /// # }
    /// # Ok::<(), idwell_pool::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a bad name, for tickets, and for a layout whose tick
    /// and sequence do not fit in a PostgreSQL sequence; and those of [`assign`](Self::assign).
    pub fn sql_generator(
        &self,
        name: &str,
        function: &str,
        label: &str,
        options: &AssignOptions,
    ) -> Result<String> {
        let (function, pool) = (Function::parse(function)?, self.read(name)?);
        let layout = pool.layout.as_ref().ok_or_else(|| {
            Error::argument(format!(
                "{} issues tickets, and a function can make only Snowflakes",
                pool.title()
            ))
            .with_help("inside one database, its own sequence or identity column does what tickets do")
        })?;
        let (packing, scale) = (Packing::of(layout)?, layout.scale());
        let assignment = self.assign(name, label, options)?;
        // A pool with an assigned node cannot be retired, so only a change before the assignment can differ.
        let now = self.read(name)?;
        crate::protocol::catalog::check_fits(&now, &pool)?;
        let (start, drift) = (scale.tick_of(assignment.start).max(1), scale.ticks_in(now.max_drift()));
        let (counter, state_name) =
            ((1_u64 << layout.sequence_bits) - 1, sequence_name(layout, assignment.node));
        let work = fill(
            include_str!("snowflake.sql"),
            &[
                ("state_name", &state_name),
                ("kind", &layout.key()),
                ("first_state", &packing.state_at(start)),
                ("last_state", &packing.last_state()),
                ("guard", &packing.guard),
                ("counter", &counter),
                ("safe_counter", &packing.safe_counter()),
                ("overflow", &((1 << packing.guard) - 1 - counter)),
                ("time_shift", &layout.time_shift),
                ("sequence_shift", &layout.sequence_shift),
                ("node_bits", &layout.node_bits(assignment.node)),
                ("epoch_us", &(scale.epoch().unix_ns() / 1000)),
                ("tick_us", &packing.tick_us),
                ("end_tick", &packing.end_tick),
                ("end", &scale.time_of(packing.end_tick)),
                (
                    "ready",
                    &scale.time_of((start - drift).max(scale.tick_of(idwell::Timestamp::from_unix_ms(0)))),
                ),
                ("drift", &drift),
                ("drift_text", &rough(now.max_drift())),
                ("locks", &LOCKS),
                ("lock_wait_ms", &LOCK_WAIT.as_millis()),
                ("longest_wait_us", &LONGEST_WAIT.as_micros()),
            ],
        );
        let about = format!(
            "The function returns Snowflakes of the pool {name} on node {}, which is assigned to {}.\n\
             RUN IT IN ONE DATABASE ONLY. Another database, or a copy of this one, needs another label.\n\
             Other roles need USAGE on the sequence {state_name} and on the schemas,\n\
             and EXECUTE on the function and on {state_name}_turn().",
            assignment.node,
            literal(label)
        );
        Ok(function.script(&layout.key(), &about, &work))
    }
}
