//! The flags that say how to read a column of times.

use idwell_table::{DateOrder, RepeatedTime, TimeOptions, TimeReader, TimeUnit};
use jiff::tz::TimeZone;

use crate::args::Zone;

/// What settles a time that could be read in two ways.
#[derive(Debug, clap::Args)]
pub struct TimeFlags {
    #[command(flatten)]
    zone: Zone,
    /// The order of day, month and year in a date like 03/04/2025
    #[arg(long, value_name = "ORDER", ignore_case = true)]
    date_order: Option<OrderFlag>,
    /// What a time that is a bare number counts [default: the Unix unit that puts it in 1980 to 2099]
    #[arg(long, value_name = "UNIT", ignore_case = true)]
    time_unit: Option<UnitFlag>,
    /// Which is meant of a local time that comes twice, as the clocks go back
    #[arg(long, value_name = "WHICH", ignore_case = true)]
    repeated_time: Option<RepeatedFlag>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum OrderFlag {
    Dmy,
    Mdy,
    Ymd,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum UnitFlag {
    S,
    Ms,
    Us,
    Ns,
    /// A spreadsheet's serial number: days from 1899-12-30
    Excel,
    /// Days from 1904-01-01, as in old Mac workbooks
    Excel1904,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum RepeatedFlag {
    Earlier,
    Later,
}

impl TimeFlags {
    pub fn reader(&self) -> idwell::Result<TimeReader> {
        let zone = self.zone.stated()?.unwrap_or(TimeZone::UTC);
        let date_order = self.date_order.map(|flag| match flag {
            OrderFlag::Dmy => DateOrder::Dmy,
            OrderFlag::Mdy => DateOrder::Mdy,
            OrderFlag::Ymd => DateOrder::Ymd,
        });
        let time_unit = self.time_unit.map(|flag| match flag {
            UnitFlag::S => TimeUnit::S,
            UnitFlag::Ms => TimeUnit::Ms,
            UnitFlag::Us => TimeUnit::Us,
            UnitFlag::Ns => TimeUnit::Ns,
            UnitFlag::Excel => TimeUnit::Excel,
            UnitFlag::Excel1904 => TimeUnit::Excel1904,
        });
        let repeated_time = self.repeated_time.map(|flag| match flag {
            RepeatedFlag::Earlier => RepeatedTime::Earlier,
            RepeatedFlag::Later => RepeatedTime::Later,
        });
        Ok(TimeReader::new(TimeOptions { zone, date_order, time_unit, repeated_time }))
    }
}
