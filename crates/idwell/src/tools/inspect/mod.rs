//! Reading IDs as people paste them.

pub(crate) mod address;
pub(crate) mod annotation;
pub(crate) mod bulk;
pub(crate) mod column;
pub(crate) mod detect;
pub(crate) mod integer;
pub(crate) mod json;
mod loose;
mod stored_order;
pub(crate) mod unwrap;

use self::unwrap::{Label, unwrap};
use crate::base::time::NS_PER_SECOND;
use crate::formats::common::resolved::Resolved;
use crate::tools::convert::Form;
use crate::{Id, Kind, Layout, Reading, Result, Timestamp};

/// Every plausible reading of `text`, the most widely used kind first: none for a text that is no ID.
///
/// An integer often fits several layouts, and the first is then no likelier to be right than the others. In a post's
/// address, the site tells the layout.
///
/// ```
/// let readings = idwell::inspect("urn:uuid:017F22E2-79B0-7CC3-98C4-DC0C0C07398F");
/// assert_eq!(readings[0].kind(), "uuid7");
/// assert_eq!(readings[0].time().unwrap().to_string(), "2022-02-22T19:22:22Z");
/// assert!(idwell::inspect("hello").is_empty());
///
/// let readings = idwell::inspect("https://discord.com/users/175928847299117063");
/// assert_eq!((readings.len(), readings[0].kind()), (1, "discord"));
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
    form: Option<Form>,
    near: Option<Timestamp>,
    now: Option<Timestamp>,
    leniency: Leniency,
}

/// How much a text may hold beside its ID.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Leniency {
    /// Wrappers, such as quotes.
    Bare,
    /// Any spelling of the ID, or an address. Two cells with one reading are then one key.
    Cell,
    /// The other parts of a joined key too.
    #[default]
    Pasted,
}

impl Inspector {
    /// Detects each text's kind.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads every text as `kind`, plausible or not. For a pool, give the kind that it issues.
    ///
    /// A serial number from before a site had Snowflakes, such as an early tweet's, is read as a `ticket`.
    pub fn kind(mut self, kind: Kind) -> Self {
        self.kind = Some(kind.resolve().map(Resolved::into_owned));
        self
    }

    /// Reads every text as written in `form`, such as a UUID's bytes in another order.
    ///
    /// ```
    /// let swapped = idwell::Inspector::new().form(idwell::convert::Form::MysqlSwap);
    /// let readings = swapped.read("0x11EC9414C232AB00B3C89F6BDECED846")?;
    /// assert_eq!(readings[0].id().to_string(), "c232ab00-9414-11ec-b3c8-9f6bdeced846");
    /// # Ok::<(), idwell::Error>(())
    /// ```
    pub fn form(mut self, form: Form) -> Self {
        self.form = Some(form);
        self
    }

    pub(crate) fn leniency(mut self, leniency: Leniency) -> Self {
        self.leniency = leniency;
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
        if let Some(form) = &self.form {
            self.read_stored(form, bare, readings)?;
        } else if let Err(fault) = self.read_bare(bare, label, readings) {
            self.read_loose(bare, label, readings).unwrap_or(Err(fault))?;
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

    /// Where the future begins.
    fn until_ns(&self) -> i128 {
        self.present().unix_ns().saturating_add(integer::SKEW * NS_PER_SECOND)
    }

    #[inline]
    fn stated(&self) -> Result<Option<&Resolved<'static>>> {
        self.kind.as_ref().map(|kind| kind.as_ref().map_err(Clone::clone)).transpose()
    }

    #[inline]
    fn read_bare(&self, text: &str, label: Option<Label>, readings: &mut Vec<Reading>) -> Result<()> {
        match (self.stated()?, label) {
            (Some(kind), _) => self.read_as(kind, text, readings),
            (None, Some(Label::Mention)) => {
                self.read_as(&Kind::from(Layout::DISCORD).resolve()?, text, readings)
            }
            (None, Some(label)) => self.read_as(&label.format().into(), text, readings),
            (None, None) => self.detect(text, readings),
        }
    }

    #[inline]
    fn read_as(&self, kind: &Resolved<'_>, text: &str, readings: &mut Vec<Reading>) -> Result<()> {
        self.add(kind, kind.parse(text)?, readings)
    }

    #[inline]
    fn add(&self, kind: &Resolved<'_>, id: Id, readings: &mut Vec<Reading>) -> Result<()> {
        match id {
            Id::Integer(id) if kind.is_any_layout() => integer::plausible(id, self.present(), readings)?,
            id => readings.push(kind.reading_or_serial(id)),
        }
        Ok(())
    }
}

/// Whether `readings` tell different times, so that none may be shown as the answer.
pub fn disagree(readings: &[Reading]) -> bool {
    readings.windows(2).any(|pair| pair[0].time() != pair[1].time())
}
