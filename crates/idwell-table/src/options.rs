//! What a user can state about a file that could be read in more than one way.

use std::num::NonZeroUsize;

use jiff::tz::TimeZone;

/// How to split a file into rows and cells. Whatever is None is detected.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub form: Option<FileForm>,
    pub delimiter: Option<u8>,
    /// The line of the header, from 1.
    pub header_line: Option<NonZeroUsize>,
    /// Whether the first line is a row.
    pub no_header: bool,
    pub quotes: Quotes,
    /// How many threads work on the rows. None is one for each core.
    pub threads: Option<NonZeroUsize>,
    /// Whether the cells that a short row lacks are read as empty.
    pub pad_rows: bool,
    /// The name of the text's encoding, such as `shift_jis`.
    pub encoding: Option<String>,
    /// Whether all that stands before the table is kept, for [`rewrite`](crate::Table::rewrite).
    pub keeps_everything: bool,
}

/// Whether quotes enclose cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Quotes {
    /// Between commas or semicolons they do. Elsewhere they do where that is the only way to read the row.
    #[default]
    Detected,
    Always,
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileForm {
    /// Cells between commas, semicolons, tabs or pipes.
    Csv,
    /// JSON Lines, a JSON array or mongoexport.
    Json,
    /// A table drawn by a database's shell.
    Aligned,
    /// The `COPY` blocks of a plain dump of PostgreSQL's.
    Dump,
    /// One value a line.
    List,
}

/// How to read a column of times. A time that needs a setting which is None is refused.
#[derive(Clone, Debug)]
pub struct TimeOptions {
    /// The zone of times that have no offset.
    pub zone: TimeZone,
    pub date_order: Option<DateOrder>,
    pub time_unit: Option<TimeUnit>,
    pub repeated_time: Option<RepeatedTime>,
}

/// The order of day, month and year in a date like 03/04/2025.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    Dmy,
    Mdy,
    Ymd,
}

/// What a time that is a bare number counts.
#[derive(Clone, Copy, Debug)]
pub enum TimeUnit {
    S,
    Ms,
    Us,
    Ns,
    /// A spreadsheet's serial number: days from 1899-12-30.
    Excel,
    /// Days from 1904-01-01, as in old Mac workbooks.
    Excel1904,
}

/// Which instant is meant by a local time that comes twice, as the clocks go back.
#[derive(Clone, Copy, Debug)]
pub enum RepeatedTime {
    Earlier,
    Later,
}
