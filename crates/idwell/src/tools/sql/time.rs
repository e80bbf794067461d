//! From an ID's tick to a database's time, in integers that cannot overflow.

use super::Dialect;
use super::column::IdColumn;
use super::field::Field;
use super::syntax::{WORD, quotient, remainder, sum, times, when};
use crate::Timestamp;
use crate::base::time::scale::Scale;

const MICROSECOND: u64 = 1_000;
const MILLISECOND: u64 = 1_000_000;
const SECOND: u64 = 1_000_000_000;
const DAY: u64 = 86_400 * SECOND;

/// The end of the year 9999, where MySQL's and SQLite's dates stop.
const NEAR_END: Timestamp = Timestamp::from_unix_ms(253_402_300_800_000);
/// The end of the year 290,000. PostgreSQL and DuckDB go a little further, but up to here the microseconds since any
/// epoch fit 63 bits.
const FAR_END: Timestamp = Timestamp::from_unix_ms(9_089_380_483_200_000);

/// The time field of the IDs whose time the database can hold.
struct Ticks<'a> {
    field: Field<'a>,
    dialect: Dialect,
    scale: Scale,
    last: u64,
}

pub(super) fn expression(column: &IdColumn) -> String {
    let (dialect, scale) = (column.dialect, column.fields.scale.unwrap_or(Scale::UNIX_MS));
    let end = if matches!(dialect, Dialect::Postgres | Dialect::DuckDb) { FAR_END } else { NEAR_END };
    let last_held = scale.wide_tick_of(Timestamp::from_unix_ns(end.unix_ns() - 1));
    let last = last_held.min(column.fields.last_tick().into()) as u64;
    let ticks = Ticks { field: Field::new(column, "time"), dialect, scale, last };
    let time = match dialect {
        Dialect::Postgres => ticks.postgres(),
        Dialect::MySql => {
            format!("({} + INTERVAL {} MICROSECOND)", ticks.epoch(), ticks.elapsed(MICROSECOND))
        }
        Dialect::Sqlite => ticks.sqlite(),
        Dialect::DuckDb => format!("({} + to_microseconds({}))", ticks.epoch(), ticks.elapsed(MICROSECOND)),
    };
    column.if_valid(if last < column.fields.last_tick() { when(&ticks.is_held(), &time) } else { time })
}

impl Ticks<'_> {
    fn is_held(&self) -> String {
        if self.field.bits <= WORD {
            return format!("{} <= {}", self.field.part(0, self.field.bits), self.last);
        }
        let (half, odd) = self.halved();
        let condition = format!("{half} <= {}", self.last / 2);
        if self.last.is_multiple_of(2) { format!("{condition} - {odd}") } else { condition }
    }

    /// A tick of 64 bits as its half, which fits an integer, and its lowest bit.
    fn halved(&self) -> (String, String) {
        (self.field.part(1, 64), self.field.part(0, 1))
    }

    /// The quotient and remainder of `(tick * factor + offset) / divisor`, where `divisor` is a power of ten up to
    /// a billion, and `offset` is less than it.
    fn divide(&self, factor: u64, offset: u64, divisor: u64) -> (String, String) {
        let divide =
            |value: &str, by| (quotient(self.dialect, value, by), remainder(self.dialect, value, by));
        let tick = self.field.part(0, self.field.bits.min(WORD));
        if (u128::from(self.last) * u128::from(factor) + u128::from(offset)) >> WORD == 0 {
            return divide(&sum([times(&tick, factor), offset.to_string()]), divisor);
        }
        // The product would overflow, so the tick is divided first.
        let (many, few) = if self.last >> WORD == 0 {
            divide(&tick, divisor)
        } else {
            // So many ticks fit a database's range only if each is under a microsecond. So `factor < divisor`.
            let (half, odd) = self.halved();
            let (many, few) = divide(&half, divisor / 2);
            (many, sum([times(&few, 2), odd]))
        };
        let (whole, fraction) = (factor / divisor, factor % divisor);
        let (carry, rest) = divide(&sum([times(&few, fraction), offset.to_string()]), divisor);
        (sum([times(&tick, whole), times(&many, fraction), carry]), rest)
    }

    /// The whole units since the epoch. `unit_ns` is a power of ten.
    fn elapsed(&self, unit_ns: u64) -> String {
        let mut common = unit_ns;
        while !self.scale.tick_ns.is_multiple_of(common) {
            common /= 10;
        }
        self.divide(self.scale.tick_ns / common, 0, unit_ns / common).0
    }

    /// The epoch in UTC, as a constant that has no time zone.
    fn epoch(&self) -> String {
        format!(
            "TIMESTAMP '{}'",
            format!("{:.3}", self.scale.epoch()).replace('T', " ").trim_end_matches('Z')
        )
    }

    /// A sum of a `timestamptz` and an interval is not immutable, so the zone comes last.
    fn postgres(&self) -> String {
        let units = [(SECOND, "second"), (MILLISECOND, "millisecond")];
        let (unit_ns, unit) = units
            .into_iter()
            .find(|(ns, _)| self.scale.tick_ns.is_multiple_of(*ns))
            .unwrap_or((MICROSECOND, "microsecond"));
        let elapsed = self.elapsed(unit_ns);
        // An interval is multiplied as a float of microseconds, which has 53 bits besides its factors of two.
        let last_us = u128::from(self.last) * u128::from(self.scale.tick_ns) / u128::from(MICROSECOND);
        let interval = if last_us >> (unit_ns / MICROSECOND).trailing_zeros() < 1 << 53 {
            format!("{elapsed} * INTERVAL '1 {unit}'")
        } else {
            let days = quotient(self.dialect, &elapsed, DAY / unit_ns);
            let rest = remainder(self.dialect, &elapsed, DAY / unit_ns);
            format!("{days} * INTERVAL '1 day' + {rest} * INTERVAL '1 {unit}'")
        };
        format!("(({} + {interval}) AT TIME ZONE INTERVAL '0')", self.epoch())
    }

    /// Its date functions round to milliseconds, so they get whole seconds, and the fraction is printed apart.
    fn sqlite(&self) -> String {
        let (decimals, epoch_ms) = (self.scale.decimals(), self.scale.epoch_ms);
        let unit_ns = 10_u64.pow(9 - decimals as u32);
        let offset = epoch_ms.rem_euclid(1000) as u64 * MILLISECOND / unit_ns;
        let (seconds, fraction) = self.divide(self.scale.tick_ns / unit_ns, offset, SECOND / unit_ns);
        let seconds = sum([seconds, epoch_ms.div_euclid(1000).to_string()]);
        let ending =
            if decimals == 0 { "'Z'".into() } else { format!("printf('.%0{decimals}dZ', {fraction})") };
        format!("(strftime('%Y-%m-%dT%H:%M:%S', {seconds}, 'unixepoch') || {ending})")
    }
}
