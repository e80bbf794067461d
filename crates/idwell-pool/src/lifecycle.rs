//! Changing a pool after its creation.

use idwell::{Error, Result};

use crate::live::run;
use crate::protocol::relocation::{self, Destination};
use crate::protocol::{alteration, assignment, catalog, retirement};
use crate::{AlterOptions, AssignOptions, Assignment, Connection, MoveOptions};

/// Each of these is safe while generators run. If one fails or is cut off, call it again.
impl Connection {
    /// Changes a pool's settings. Returns false if it had them already.
    ///
    /// Running generators take them up at their next renewal, or for tickets within 10 s.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for no change, or one that does not suit the pool;
    /// [`Conflict`](crate::ErrorKind::Conflict) if it would gain another pool's node, or lose one that is assigned;
    /// [`Clock`](crate::ErrorKind::Clock) if this clock is far from the store's, or the history changed too recently;
    /// [`Damaged`](crate::ErrorKind::Damaged) for a stopped pool; and those of [`pool`](Self::pool).
    pub fn alter(&self, name: &str, options: &AlterOptions) -> Result<bool> {
        self.alter_noting(name, options, &mut |note| tracing::warn!(pool = name, "{note}"))
    }

    /// As [`alter`](Self::alter), and tells `note` what an operator should hear of.
    #[doc(hidden)]
    pub fn alter_noting(
        &self,
        name: &str,
        options: &AlterOptions,
        note: &mut dyn FnMut(&str),
    ) -> Result<bool> {
        if !options.has_lease_settings() && options.strict.is_none() {
            return Err(Error::argument("this call names no setting to change").with_help(
                "give a window, a drift or a node range; or for tickets, whether they are strict",
            ));
        }
        self.read(name)?;
        run(alteration::alter(&self.host, name, options, note))
    }

    /// Ends a pool, and remembers how far it got. Returns false if it was retired already.
    ///
    /// Running generators stop at their next renewal, or for tickets within 10 s. The name can be
    /// [created](Self::create) again.
    ///
    /// ```
    /// # #[cfg(feature = "sqlite")] {
    /// use idwell_pool::{Kind, PoolOptions};
    ///
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = idwell_pool::connect(&format!("sqlite:{}/ids.db", folder.path().display()))?;
    /// store.create("invoices", &Kind::Ticket, &PoolOptions::new())?;
    /// let before = store.open("invoices")?.generate()?;
    /// store.retire("invoices")?;
    /// assert!(store.open("invoices").is_err());
    ///
    /// store.create("invoices", &Kind::Ticket, &PoolOptions::new())?;
    /// assert!(store.open("invoices")?.generate()? > before);
    /// # }
    /// # Ok::<(), idwell_pool::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Conflict`](crate::ErrorKind::Conflict) while a node is assigned; [`Damaged`](crate::ErrorKind::Damaged) for a
    /// stopped pool; [`Clock`](crate::ErrorKind::Clock) for tickets just after a failover; and those of
    /// [`pool`](Self::pool).
    pub fn retire(&self, name: &str) -> Result<bool> {
        self.read_any(name)?;
        run(retirement::retire(&self.host, name))
    }

    /// Retires a pool here, and creates it in the store `to`, above all that it reserved and with its assignments.
    /// Returns false if that was done already.
    ///
    /// The name cannot be created here again, but the pool can be moved back.
    ///
    /// # Errors
    /// [`Conflict`](crate::ErrorKind::Conflict) if `to` has a pool of that name or one that could issue the same IDs,
    /// or the pool went to another store; and those of [`retire`](Self::retire) and [`create`](Self::create).
    pub fn move_to(&self, name: &str, to: &Self, options: &MoveOptions) -> Result<bool> {
        self.move_noting(name, to, options, &mut |note| tracing::warn!(pool = name, "{note}"))
    }

    /// As [`move_to`](Self::move_to), and tells `note` what an operator should hear of.
    #[doc(hidden)]
    pub fn move_noting(
        &self,
        name: &str,
        to: &Self,
        options: &MoveOptions,
        note: &mut dyn FnMut(&str),
    ) -> Result<bool> {
        let pool = self.read_any(name)?;
        if pool.moved().is_none() {
            catalog::check_in_service(&pool)?;
            to.prepare()?.iter().for_each(|advice| note(advice));
        }
        let to = Destination { host: &to.host, name: &to.to_string(), independent: options.independent };
        run(relocation::relocate(&self.host, name, &to, note))
    }

    /// Gives a node of a Snowflake pool for good to something that cannot lease one, such as a backfill or an older
    /// generator. The same `label`, of up to 64 bytes, gets the same node again.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for tickets, a bad label, or options that no node
    /// fits; [`Conflict`](crate::ErrorKind::Conflict) if those nodes are all assigned, or the label has another;
    /// [`Clock`](crate::ErrorKind::Clock) while the pool is paused; and those of [`pool`](Self::pool).
    pub fn assign(&self, name: &str, label: &str, options: &AssignOptions) -> Result<Assignment> {
        assignment::check_label(label)?;
        self.read(name)?;
        let (layout, node, start) = run(assignment::assign(&self.host, name, label, options))?;
        Ok(Assignment::new(&layout, node, label, start))
    }

    /// Takes `label`'s node back. Its owner must have stopped. Returns false if that was done already.
    ///
    /// The node can be leased again a window and a drift from now.
    ///
    /// # Errors
    /// [`NotFound`](crate::ErrorKind::NotFound) if the label has no node; [`Clock`](crate::ErrorKind::Clock) if this
    /// clock is far from the store's; and those of [`pool`](Self::pool).
    pub fn unassign(&self, name: &str, label: &str) -> Result<bool> {
        assignment::check_label(label)?;
        self.read_any(name)?;
        run(assignment::unassign(&self.host, name, label))
    }
}
