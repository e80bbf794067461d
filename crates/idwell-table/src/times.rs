//! Reading a time from a cell, as databases and spreadsheets write it. Nothing is guessed.

mod standard;
mod written;

use std::ops::Range;

use idwell::internal::words::quoted;
use idwell::{Error, Result, Timestamp};
use jiff::SignedDuration;
use jiff::civil::{self, Date, DateTime};
use jiff::tz::AmbiguousOffset;

use self::written::{Day, Written};
use crate::{DateOrder, RepeatedTime, TimeOptions, TimeUnit};

const SECOND: i128 = 1_000_000_000;
/// The years 1980 to 2099 in Unix seconds. A number can fall in them in only one of s, ms, µs and ns.
const LIKELY: Range<i128> = 315_532_800..4_102_444_800;

/// Reads the cells of one column.
#[derive(Clone, Debug)]
pub struct TimeReader {
    options: TimeOptions,
    /// The order of day and month in the earlier rows, which the later ones must share.
    seen: Option<DateOrder>,
}

/// A time that was read without regard to the rows before it.
#[derive(Clone, Copy, Debug)]
pub struct LoneTime {
    time: Timestamp,
    /// The order of day and month that it was read in, if those rows must share it.
    order: Option<DateOrder>,
}

impl TimeReader {
    pub fn new(options: TimeOptions) -> Self {
        Self { options, seen: None }
    }

    /// The error is `InvalidArgument` if a flag would settle the cell, and otherwise `InvalidId`.
    pub fn read(&mut self, cell: &str) -> Result<Timestamp> {
        let mut seen = self.seen;
        let read = self.read_after(&mut seen, cell);
        self.seen = seen;
        read
    }

    /// The part of [`read`](Self::read) that any thread can do ahead. None if the cell is at fault.
    pub fn read_alone(&self, cell: &str) -> Option<LoneTime> {
        let mut order = None;
        self.read_after(&mut order, cell).ok().map(|time| LoneTime { time, order })
    }

    /// As [`read`](Self::read), given what [`read_alone`](Self::read_alone) made of the cell.
    #[inline]
    pub fn confirm(&mut self, cell: &str, lone: Option<LoneTime>) -> Result<Timestamp> {
        match lone {
            Some(LoneTime { time, order })
                if order.is_none_or(|order| *self.seen.get_or_insert(order) == order) =>
            {
                Ok(time)
            }
            _ => self.read(cell),
        }
    }

    fn read_after(&self, seen: &mut Option<DateOrder>, cell: &str) -> Result<Timestamp> {
        if cell.is_empty() {
            return Err(Error::id("the time is empty")
                .with_help("give such rows a time in the export, as with coalesce(created_at, …)"));
        }
        let read = if let Some(written) = standard::parse(cell) {
            self.place(&written, seen)
        } else if let Some(number) = Decimal::parse(cell) {
            self.count(cell, &number)
        } else {
            Written::parse(cell).ok_or_else(unreadable).and_then(|written| self.place(&written, seen))
        };
        read.map_err(|error| error.within(format_args!("the time {}", quoted(cell))))
    }

    fn count(&self, cell: &str, number: &Decimal) -> Result<Timestamp> {
        let unix = |unit| Ok(Timestamp::from_unix_ns(number.times(unit)));
        let serial = |epoch: Date| {
            // A serial number is a rounded fraction, of a time that a spreadsheet keeps to the millisecond.
            let ms = i64::try_from((number.times(86_400 * SECOND) + 500_000) / 1_000_000).ok();
            let local =
                ms.and_then(|ms| DateTime::from(epoch).checked_add(SignedDuration::from_millis(ms)).ok());
            self.localize(local.ok_or_else(unreadable)?, number.fraction != 0, None)
        };
        match self.options.time_unit {
            Some(TimeUnit::S) => unix(SECOND),
            Some(TimeUnit::Ms) => unix(1_000_000),
            Some(TimeUnit::Us) => unix(1000),
            Some(TimeUnit::Ns) => unix(1),
            Some(TimeUnit::Excel) => serial(civil::date(1899, 12, 30)),
            Some(TimeUnit::Excel1904) => serial(civil::date(1904, 1, 1)),
            None if self.options.date_order == Some(DateOrder::Ymd) && matches!(cell.len(), 8 | 14) => {
                let (date, time) = cell.split_at(8);
                let text = if time.is_empty() { date.into() } else { format!("{date}T{time}") };
                self.localize(text.parse().map_err(|_| unreadable())?, !time.is_empty(), None)
            }
            None => {
                let is_likely = |unit: &i128| LIKELY.contains(&(number.times(*unit) / SECOND));
                unix([SECOND, 1_000_000, 1000, 1].into_iter().find(is_likely).ok_or_else(|| {
                    Error::argument("it is a number whose unit is not clear").with_help(
                        "pass --time-unit excel for a spreadsheet's serial number, --time-unit s, ms, us or ns \
                         for a Unix time, or --date-order ymd for a date like 20250526",
                    )
                })?)
            }
        }
    }

    #[inline(always)]
    fn place(&self, written: &Written<'_>, seen: &mut Option<DateOrder>) -> Result<Timestamp> {
        let local = self.date(written.day, seen)?.to_datetime(written.time.unwrap_or_default());
        match written.offset {
            Some(offset) => offset.to_timestamp(local).map(Into::into).map_err(|_| unreadable()),
            None => self.localize(local, written.time.is_some(), written.abbreviation),
        }
    }

    #[inline(always)]
    fn date(&self, day: Day, seen: &mut Option<DateOrder>) -> Result<Date> {
        let unclear =
            |help| Error::argument("the order of its day, month and year is not clear").with_help(help);
        let stated = self.options.date_order;
        let century = |year| year + if year < 69 { 2000 } else { 1900 };
        let (year, month, day) = match day {
            Day::Plain(year, month, day) => (year, month, day),
            Day::YearLast(a, b, year) if a == b => (year, a, b),
            Day::YearLast(a, b, year) => {
                let shown =
                    [(a, DateOrder::Dmy), (b, DateOrder::Mdy)].into_iter().find(|&(number, _)| number > 12);
                let order = stated.filter(|&order| order != DateOrder::Ymd).or(shown.map(|(_, order)| order));
                let order = order.ok_or_else(|| unclear("pass --date-order dmy or --date-order mdy"))?;
                if *seen.get_or_insert(order) != order {
                    return Err(Error::id("an earlier row has its day and month the other way round")
                        .with_help("export the times in one form, such as 2025-05-26 14:30:00"));
                }
                if order == DateOrder::Dmy { (year, b, a) } else { (year, a, b) }
            }
            Day::Short(a, b, c) => {
                match stated.ok_or_else(|| unclear("pass --date-order dmy, mdy or ymd"))? {
                    DateOrder::Dmy => (century(c), b, a),
                    DateOrder::Mdy => (century(c), a, b),
                    DateOrder::Ymd => (century(a), b, c),
                }
            }
        };
        let date = || Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok();
        date().ok_or_else(|| {
            Error::id(format!("there is no day {day} of month {month} in the year {year}"))
                .with_help("correct the row, or check --date-order")
        })
    }

    /// An abbreviation such as CST names several zones, so it only confirms `--tz` and settles a repeated time.
    fn localize(&self, local: DateTime, has_time: bool, abbreviation: Option<&str>) -> Result<Timestamp> {
        let both = self.options.zone.to_ambiguous_timestamp(local);
        if let (AmbiguousOffset::Unambiguous { offset }, None) = (both.offset(), abbreviation) {
            return offset.to_timestamp(local).map(Into::into).map_err(|_| unreadable());
        }
        let (earlier, later) =
            (both.earlier().map_err(|_| unreadable())?, both.later().map_err(|_| unreadable())?);
        let zone = self.options.zone.iana_name().unwrap_or("the zone of --tz");
        let instant = match (both.offset(), abbreviation, self.options.repeated_time) {
            // A date means the day's first instant, even where the clocks change at midnight.
            (AmbiguousOffset::Gap { .. }, ..) if !has_time => later,
            (AmbiguousOffset::Gap { .. }, ..) => {
                return Err(Error::id(format!("the clocks of {zone} skip it"))
                    .with_help("check --tz, or export the times with their offsets"));
            }
            (_, Some(name), repeated) => {
                let is_named =
                    |&at: &_| self.options.zone.to_offset_info(at).abbreviation().eq_ignore_ascii_case(name);
                match [earlier, later].map(|at| Some(at).filter(is_named)) {
                    [Some(_), Some(_)] => choose(earlier, later, repeated, zone)?,
                    [Some(at), None] | [None, Some(at)] => at,
                    [None, None] => {
                        return Err(Error::argument(format!("{name} is not what {zone} calls that time"))
                            .with_help("name the zone that it stands for, as in --tz America/Chicago"));
                    }
                }
            }
            _ if !has_time => earlier,
            (_, None, repeated) => choose(earlier, later, repeated, zone)?,
        };
        Ok(instant.into())
    }
}

fn choose<T: PartialEq>(earlier: T, later: T, repeated: Option<RepeatedTime>, zone: &str) -> Result<T> {
    match repeated {
        Some(RepeatedTime::Later) => Ok(later),
        None if earlier != later => Err(Error::argument(format!("it comes twice in {zone}"))
            .with_help("pass --repeated-time earlier or later, or export the times with their offsets")),
        _ => Ok(earlier),
    }
}

fn unreadable() -> Error {
    Error::id("it cannot be read as a date and time")
        .with_help("write it like 2025-05-26, 2025-05-26 14:30:00+09 or a Unix time, with all its digits")
}

/// A number read digit for digit, since a double cannot hold Unix nanoseconds.
struct Decimal {
    sign: i128,
    whole: i128,
    /// In units of 10^-18.
    fraction: i128,
}

impl Decimal {
    fn parse(text: &str) -> Option<Self> {
        let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
        let (whole, fraction) = digits.split_once(['.', ',']).unwrap_or((digits, "0"));
        let whole = written::number::<u64>(whole)?.into();
        Some(Self { sign, whole, fraction: written::fraction(fraction, 18)?.into() })
    }

    fn times(&self, unit: i128) -> i128 {
        self.sign * (self.whole * unit + self.fraction * unit / (SECOND * SECOND))
    }
}
