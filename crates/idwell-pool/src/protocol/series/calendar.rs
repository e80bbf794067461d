//! Which counter of a series a call uses, and the text around its number.

use idwell::internal::values::parse_zone;
use idwell::{Error, Result, Timestamp};
use jiff::tz::TimeZone;

use crate::protocol::Host;
use crate::protocol::history::View;
use crate::record::{CounterId, Period, Pool, Template, check_text};

/// In hex, the longest still fits in a key of MySQL's.
const LONGEST_SCOPE: usize = 64;

/// A series' template, with its time zone found on this host.
#[derive(Clone, Debug)]
pub(crate) struct Calendar {
    pub template: Template,
    pub zone: TimeZone,
}

impl Calendar {
    pub fn of(pool: &Pool) -> Result<Self> {
        let (template, series) =
            pool.template.clone().zip(pool.record.series.as_ref()).ok_or_else(|| Self::lacking(pool))?;
        let unknown = |error: Error| {
            error.within(pool.title()).with_help("install this host's time zone data (tzdata)")
        };
        Ok(Self { template, zone: parse_zone(&series.tz).map_err(unknown)? })
    }

    pub fn lacking(pool: &Pool) -> Error {
        Error::argument(format!("{} has no template, so it is no series and has no scopes", pool.title()))
            .with_help("create a ticket pool with a template, such as INV-{year}-{n:6}")
    }

    pub fn period_at(&self, time: Timestamp) -> Result<Period> {
        self.template.period_at(time, &self.zone)
    }

    pub fn counter(&self, scope: Option<&str>, now: Timestamp) -> Result<CounterId> {
        match scope {
            Some(scope) => check_text("a scope", scope, LONGEST_SCOPE)?,
            None if self.template.shows_scope() => {
                return Err(Error::argument("the series' template has {scope}, and this call names none"));
            }
            None => {}
        }
        Ok(CounterId { period: self.period_at(now)?, scope: scope.unwrap_or_default().into() })
    }
}

/// The last period that can have a counter by now, on this server or on one whose clock was a drift ahead.
pub(in crate::protocol) fn latest_period(host: &impl Host, pool: &Pool, view: &View) -> Result<Period> {
    let now = view
        .clock
        .as_ref()
        .map_or(host.now(), |clock| clock.latest().plus(clock.resolution + 2 * pool.max_drift()));
    Calendar::of(pool)?.period_at(now)
}
