//! A generator of numbers that are text, such as `INV-2026-000123`.

use std::fmt::{self, Write};

use idwell::internal::issuing::Run;
use idwell::{Result, Timestamp};

use super::{Generator, Health};
use crate::protocol::series::Calendar;
use crate::record::CounterId;

/// Issues the numbers of a ticket pool that has a [template](crate::PoolOptions::template).
///
/// Each *scope*, such as a tenant, counts from 1 in each period that the template's date names. A scope is any plain
/// text of 1 to 64 bytes, and needs no set-up. No text is issued twice in a scope, but there can be gaps: a call
/// that fails, a crash and a transaction of yours that rolls back each leave one.
///
/// By default each call goes to the store, so the numbers are in order across all processes. Clones share what is
/// in hand, and dropping the last one does what [`close`](Self::close) does.
///
/// ```
/// # #[cfg(feature = "sqlite")] {
/// use idwell_pool::{Kind, OpenOptions, PoolOptions};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let store = idwell_pool::connect(&format!("sqlite:{}/ids.db", folder.path().display()))?;
/// store.create("invoices", &Kind::Ticket, &PoolOptions::new().template("{scope}-{n:4}"))?;
///
/// let invoices = store.open_series("invoices", &OpenOptions::new())?;
/// assert_eq!(invoices.batch(Some("acme"), 2)?, ["acme-0001", "acme-0002"]);
/// assert_eq!(invoices.generate(Some("zenith"))?, "zenith-0001");
/// # }
/// # Ok::<(), idwell_pool::Error>(())
/// ```
#[derive(Clone)]
pub struct Series(pub(crate) Generator);

/// Numbers of one counter that were issued and are not yet text. There is at least one at first.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Serials {
    sides: [String; 2],
    width: usize,
    run: Run,
}

impl Generator {
    /// The template that its pool had when it opened, if that is a series.
    #[doc(hidden)]
    pub fn template(&self) -> Option<&str> {
        self.0.setup.pool.record.series.as_ref().map(|series| series.template.as_str())
    }

    /// None unless its pool is a series. A `scope` for any other pool is an error.
    #[doc(hidden)]
    #[inline]
    pub fn series_for(&self, scope: Option<&str>) -> Result<Option<Series>> {
        match (&self.0.setup.calendar, scope) {
            (Some(_), _) => Ok(Some(Series(self.clone()))),
            (None, Some(_)) => Err(Calendar::lacking(&self.0.setup.pool)),
            (None, None) => Ok(None),
        }
    }
}

impl Series {
    /// The next number of `scope`, or with None, of the calls that name no scope.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a bad scope, or for none if the template shows it;
    /// [`Clock`](crate::ErrorKind::Clock) if this host's date is ahead of the store's; and those of
    /// [`Generator::generate`].
    pub fn generate(&self, scope: Option<&str>) -> Result<String> {
        Ok(self.take(scope, 1)?.collect())
    }

    /// As [`generate`](Self::generate), but a wait suspends the task. It works on any runtime, and can be cancelled.
    ///
    /// # Errors
    /// As [`generate`](Self::generate).
    pub async fn generate_async(&self, scope: Option<&str>) -> Result<String> {
        Ok(self.take_async(scope, 1).await?.collect())
    }

    /// The next `count` numbers of `scope`, by one reservation at most.
    ///
    /// # Errors
    /// As [`generate`](Self::generate).
    pub fn batch(&self, scope: Option<&str>, count: usize) -> Result<Vec<String>> {
        let mut numbers = Vec::new();
        while numbers.len() < count {
            numbers.extend(self.take(scope, (count - numbers.len()) as u64)?);
        }
        Ok(numbers)
    }

    /// As [`batch`](Self::batch), but a wait suspends the task.
    ///
    /// # Errors
    /// As [`generate`](Self::generate).
    pub async fn batch_async(&self, scope: Option<&str>, count: usize) -> Result<Vec<String>> {
        let mut numbers = Vec::new();
        while numbers.len() < count {
            numbers.extend(self.take_async(scope, (count - numbers.len()) as u64).await?);
        }
        Ok(numbers)
    }

    /// As [`Generator::health`].
    pub fn health(&self) -> Health {
        self.0.health()
    }

    /// As [`Generator::close`].
    ///
    /// # Errors
    /// [`Store`](crate::ErrorKind::Store) if what is in hand could not be given back. That leaves gaps.
    pub fn close(&self) -> Result<()> {
        self.0.close()
    }

    /// For [`Generator::close_all`].
    #[doc(hidden)]
    pub fn generator(&self) -> &Generator {
        &self.0
    }

    /// From 1 to `want` numbers.
    #[doc(hidden)]
    pub fn take(&self, scope: Option<&str>, want: u64) -> Result<Serials> {
        let counter = self.calendar().counter(scope, Timestamp::now())?;
        Ok(Serials::new(self.calendar(), &counter, self.0.wait_for(want, Some(counter.clone()))?))
    }

    #[doc(hidden)]
    pub async fn take_async(&self, scope: Option<&str>, want: u64) -> Result<Serials> {
        let counter = self.calendar().counter(scope, Timestamp::now())?;
        Ok(Serials::new(self.calendar(), &counter, self.0.suspend_for(want, Some(counter.clone())).await?))
    }

    pub(crate) fn calendar(&self) -> &Calendar {
        self.0.0.setup.calendar.as_ref().expect("a series is made only of a generator that has one")
    }
}

impl Serials {
    pub(crate) fn new(calendar: &Calendar, counter: &CounterId, run: Run) -> Self {
        let template = &calendar.template;
        Self { sides: template.fill(counter.period, &counter.scope), width: template.width, run }
    }
}

impl Iterator for Serials {
    type Item = String;

    #[inline]
    fn next(&mut self) -> Option<String> {
        let (Self { sides: [before, after], width, .. }, number) = (&*self, self.run.ids().next()?);
        let length = number.checked_ilog10().map_or(1, |log| log as usize + 1);
        let mut text = String::with_capacity(before.len() + length.max(*width) + after.len());
        text.push_str(before);
        text.extend((length..*width).map(|_| '0'));
        write!(text, "{number}").expect("a String takes any text");
        text.push_str(after);
        (self.run.first, self.run.count) = (number + 1, self.run.count - 1);
        Some(text)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.run.count as usize, Some(self.run.count as usize))
    }
}

impl ExactSizeIterator for Serials {}

impl fmt::Debug for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Series({})", self.0.0.setup.pool.title())
    }
}
