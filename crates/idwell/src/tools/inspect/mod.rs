//! Reading IDs as people paste them.

pub(crate) mod column;
pub(crate) mod detect;
pub(crate) mod integer;
pub(crate) mod json;
pub(crate) mod unwrap;

use self::unwrap::unwrap;
use crate::formats::common::format::Family;
use crate::formats::common::resolved::Resolved;
use crate::{Id, Kind, Reading, Result, Timestamp};

/// Every plausible reading of `text`, the most widely used kind first: none for a text that is no ID.
///
/// ```
/// let readings = idwell::inspect("urn:uuid:017F22E2-79B0-7CC3-98C4-DC0C0C07398F");
/// assert_eq!(readings[0].kind(), "uuid7");
/// assert_eq!(readings[0].time().unwrap().to_string(), "2022-02-22T19:22:22Z");
/// assert!(idwell::inspect("hello").is_empty());
/// ```
pub fn inspect(text: &str) -> Vec<Reading> {
    Inspector::new().read(text).unwrap_or_default()
}

/// Reads IDs with a hint, and says why when a text has no reading.
///
/// ```
/// let inspector = idwell::Inspector::new().near("2025-05-27".parse()?);
/// assert_eq!(inspector.read("7332957014902968320")?[0].kind(), "twitter-unix");
///
/// let error = inspector.read("1.74161E+18").unwrap_err();
/// assert!(error.to_string().contains("spreadsheet"));
/// # Ok::<(), idwell::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Inspector {
    /// The stated kind, or why it cannot be read.
    kind: Option<Result<Resolved<'static>>>,
    near: Option<Timestamp>,
    now: Option<Timestamp>,
}

impl Inspector {
    /// Detects each text's kind.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads every text as `kind`, plausible or not. For a pool, give the kind that it issues.
    pub fn kind(mut self, kind: Kind) -> Self {
        self.kind = Some(kind.resolve().map(Resolved::into_owned));
        self
    }

    /// Puts the reading nearest to `time` first, in place of the most widely used.
    pub fn near(mut self, time: Timestamp) -> Self {
        self.near = Some(time);
        self
    }

    /// Judges what lies in the future by `now`, in place of the clock.
    pub fn now(mut self, now: Timestamp) -> Self {
        self.now = Some(now);
        self
    }

    /// The readings of `text`: at least one.
    ///
    /// # Errors
    /// [`InvalidId`](crate::ErrorKind::InvalidId), naming why there is none.
    pub fn read(&self, text: &str) -> Result<Vec<Reading>> {
        let mut readings = Vec::new();
        self.read_into(text, &mut readings).map(|()| readings)
    }

    /// As [`read`](Self::read), but replaces the contents of `readings`, so that a loop need not allocate.
    ///
    /// # Errors
    /// As [`read`](Self::read).
    pub fn read_into(&self, text: &str, readings: &mut Vec<Reading>) -> Result<()> {
        readings.clear();
        let (bare, label) = unwrap(text);
        match (&self.kind, label) {
            (Some(kind), _) => self.read_as(kind.as_ref().map_err(Clone::clone)?, bare, readings)?,
            (None, Some(label)) => self.read_as(&label.format().into(), bare, readings)?,
            (None, None) => self.detect(bare, readings)?,
        }
        if let Some(near) = self.near {
            let distance = |time: Timestamp| time.unix_ns().abs_diff(near.unix_ns());
            readings.sort_by_key(|reading| reading.time().map_or(u128::MAX, distance));
        }
        Ok(())
    }

    fn present(&self) -> Timestamp {
        self.now.unwrap_or_else(Timestamp::now)
    }

    fn read_as(&self, kind: &Resolved<'_>, text: &str, readings: &mut Vec<Reading>) -> Result<()> {
        match (kind.parse(text)?, &kind.format.family) {
            (Id::Integer(id), Family::AnyLayout { .. }) => integer::plausible(id, self.present(), readings)?,
            (id, _) => readings.push(kind.reading(id)),
        }
        Ok(())
    }
}
