//! Reading IDs as people paste them.

mod detect;
pub(crate) mod integer;
pub(crate) mod json;
mod notes;
mod reading;
pub(crate) mod unwrap;

pub use self::reading::Reading;
use self::unwrap::{Label, unwrap};
use crate::format::{Format, Role, Segment, format_of};
use crate::textual::{ksuid, nanoid, typeid, ulid, xid};
use crate::uuid::formats;
use crate::{Error, Id, Id64, Kind, Layout, Result, Timestamp, TypeId, objectid, uuid};

static TICKET: Format = format_of!("ticket", None, [Segment::new("number", Role::Sequence, 63).unlisted()]);

/// Every plausible reading of `text`, the likeliest first: none for a text that is no ID.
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
    kind: Option<Kind>,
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
        self.kind = Some(kind);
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
            (Some(kind), _) => self.read_as(kind, bare, readings)?,
            (None, Some(Label::Uuid)) => self.read_as(&Kind::Uuid, bare, readings)?,
            (None, Some(Label::ObjectId)) => self.read_as(&Kind::ObjectId, bare, readings)?,
            (None, Some(Label::Integer)) => self.read_as(&Kind::Snowflake, bare, readings)?,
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

    fn read_as(&self, kind: &Kind, text: &str, readings: &mut Vec<Reading>) -> Result<()> {
        readings.push(match kind {
            Kind::Snowflake => return integer::plausible(integer::parse(text)?, self.present(), readings),
            Kind::Layout(layout) if layout.is_uuid() => layout.decode_uuid(uuid::parse(text)?)?,
            Kind::Layout(layout) => layout.decode(integer::parse(text)?)?,
            Kind::Ticket => Reading::new(&TICKET, text.parse::<Id64>()?.into()),
            Kind::ObjectId => Reading::new(&objectid::FORMAT, Id::ObjectId(text.parse()?)),
            Kind::Ulid => Reading::new(&ulid::FORMAT, Id::Ulid(text.parse()?)),
            Kind::Ksuid => Reading::new(&ksuid::FORMAT, Id::Ksuid(text.parse()?)),
            Kind::Xid => Reading::new(&xid::FORMAT, Id::Xid(text.parse()?)),
            Kind::NanoId => Reading::new(&nanoid::FORMAT, Id::NanoId(text.parse()?)),
            Kind::TypeId => {
                let id: TypeId = text.parse()?;
                Reading::owning(typeid::format_of(id.uuid()), Id::TypeId(id))
            }
            Kind::Tsid if text.len() > 13 && integer::is_number(text) => {
                Layout::TSID.decode(integer::parse(text)?)?
            }
            Kind::Tsid => Reading::owning(Layout::TSID.format, Id::Tsid(text.parse()?)),
            Kind::Pool(_) => return Err(kind.unresolved()),
            _ => {
                let id = uuid::parse(text)?;
                let format = formats::of(id);
                if *kind != Kind::Uuid && kind.format().is_none_or(|wanted| wanted.name != format.name) {
                    return Err(Error::id(format!("{id} is of the kind {}, not {kind}", format.name)));
                }
                Reading::new(format, Id::Uuid(id))
            }
        });
        Ok(())
    }
}
