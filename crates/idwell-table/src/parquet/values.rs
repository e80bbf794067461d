//! The values of one Parquet column, as the texts that a CSV export would have.

use std::fmt::Write;

use idwell::{Timestamp, Uuid};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::RowGroupReader;
use parquet::schema::types::ColumnDescriptor;

use crate::cells::{Cells, Mark};

const DAY_NS: i128 = 86_400_000_000_000;
/// The Julian day of 1970-01-01.
const UNIX_DAY: i128 = 2_440_588;

/// What a column's stored values stand for.
#[derive(Clone, Copy)]
enum Meaning {
    Itself,
    Unsigned,
    Text,
    Uuid,
    Decimal {
        scale: usize,
    },
    Date,
    /// A time that is not in UTC is a wall clock's, in a zone that only the user knows.
    Time {
        unit_ns: i128,
        is_utc: bool,
    },
}

impl Meaning {
    fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType::{UINT_8, UINT_16, UINT_32, UINT_64};
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Timestamp(time)), _) => {
                let unit_ns = match time.unit {
                    TimeUnit::MILLIS => 1_000_000,
                    TimeUnit::MICROS => 1000,
                    TimeUnit::NANOS => 1,
                };
                Self::Time { unit_ns, is_utc: time.is_adjusted_to_u_t_c }
            }
            (_, ConvertedType::TIMESTAMP_MILLIS) => Self::Time { unit_ns: 1_000_000, is_utc: true },
            (_, ConvertedType::TIMESTAMP_MICROS) => Self::Time { unit_ns: 1000, is_utc: true },
            (_, ConvertedType::DATE) => Self::Date,
            (_, ConvertedType::DECIMAL) => {
                Self::Decimal { scale: column.type_scale().clamp(0, 100) as usize }
            }
            (_, UINT_8 | UINT_16 | UINT_32 | UINT_64) => Self::Unsigned,
            (_, ConvertedType::UTF8 | ConvertedType::ENUM | ConvertedType::JSON) => Self::Text,
            _ => Self::Itself,
        }
    }

    fn integer(self, signed: i128, unsigned: u64) -> String {
        match self {
            Self::Unsigned => unsigned.to_string(),
            Self::Decimal { scale: scale @ 1.. } => {
                let digits = format!("{:01$}", signed.unsigned_abs(), scale + 1);
                let (whole, fraction) = digits.split_at(digits.len() - scale);
                let sign = if signed < 0 { "-" } else { "" };
                // An ID in a decimal column is exact, so it must not look like a rounded float.
                let point =
                    if fraction.bytes().all(|c| c == b'0') { String::new() } else { format!(".{fraction}") };
                format!("{sign}{whole}{point}")
            }
            Self::Date => Timestamp::from_unix_ns(signed * DAY_NS).to_string().replace("T00:00:00Z", ""),
            Self::Time { unit_ns, is_utc } => {
                let mut time = Timestamp::from_unix_ns(signed * unit_ns).to_string();
                time.truncate(time.len() - usize::from(!is_utc));
                time
            }
            _ => signed.to_string(),
        }
    }

    fn bytes(self, bytes: &[u8], cells: &mut Cells) {
        let text = match (self, <[u8; 16]>::try_from(bytes)) {
            (Self::Uuid, Ok(bytes)) => Uuid::from_bytes(bytes).to_string(),
            (Self::Decimal { .. }, _) if (1..=16).contains(&bytes.len()) => {
                let sign = if bytes[0] >= 0x80 { -1 } else { 0 };
                self.integer(bytes.iter().fold(sign, |number: i128, &byte| number << 8 | i128::from(byte)), 0)
            }
            (Self::Text, _) => return cells.push_bytes(bytes, 0..0),
            _ => bytes.iter().fold(String::from("0x"), |mut hex, byte| {
                write!(hex, "{byte:02x}").ok();
                hex
            }),
        };
        cells.push(&text, 0..0);
    }
}

/// A number that has lost digits is written so that it shows.
fn float(number: f64, exact_bits: u32) -> String {
    match number {
        _ if number.is_nan() => String::new(),
        _ if number.abs() >= (1_u64 << exact_bits) as f64 => format!("{number:e}").replace('e', "e+"),
        _ => number.to_string(),
    }
}

/// One column of one row group, a batch at a time.
pub struct Values {
    reader: ColumnReader,
    meaning: Meaning,
    /// The definition level of a value that is not null.
    present: i16,
    /// The batch: a cell for each row.
    batch: Cells,
}

impl Values {
    pub fn open(group: &dyn RowGroupReader, leaf: usize) -> Result<Self> {
        let column = group.metadata().column(leaf).column_descr();
        let (meaning, present) = (Meaning::of(column), column.max_def_level());
        Ok(Self { reader: group.get_column_reader(leaf)?, meaning, present, batch: Cells::default() })
    }

    pub fn copy_to(&self, at: usize, column: usize, row: &mut Cells) {
        if self.batch.marks.binary_search_by_key(&at, |&(at, _)| at).is_ok() {
            row.marks.push((column, Mark::NotUtf8));
        }
        row.set(column, &self.batch.text[self.batch.spans[at].clone()], 0..0);
    }

    /// Replaces the batch with the next `count` rows. `is_text` is settled by the first unmarked bytes.
    pub fn read(&mut self, count: usize, is_text: &mut Option<bool>) -> Result<()> {
        self.batch.clear();
        let (meaning, mut batch) =
            (self.meaning, Batch { count, present: self.present, cells: &mut self.batch });
        match &mut self.reader {
            ColumnReader::BoolColumnReader(reader) => batch.texts(reader, bool::to_string),
            ColumnReader::Int32ColumnReader(reader) => {
                batch.texts(reader, |&number| meaning.integer(number.into(), (number as u32).into()))
            }
            ColumnReader::Int64ColumnReader(reader) => {
                batch.texts(reader, |&number| meaning.integer(number.into(), number as u64))
            }
            ColumnReader::Int96ColumnReader(reader) => batch.texts(reader, |time| {
                let [low, high, day] = [0, 1, 2].map(|at| i128::from(time.data()[at]));
                let ns = (day - UNIX_DAY) * DAY_NS + (high << 32 | low);
                // It does not say whether it is in UTC, which is also the zone that is assumed.
                Meaning::Time { unit_ns: 1, is_utc: false }.integer(ns, 0)
            }),
            ColumnReader::FloatColumnReader(reader) => {
                batch.texts(reader, |&number| float(number.into(), f32::MANTISSA_DIGITS))
            }
            ColumnReader::DoubleColumnReader(reader) => {
                batch.texts(reader, |&number| float(number, f64::MANTISSA_DIGITS))
            }
            ColumnReader::ByteArrayColumnReader(reader) => {
                let read = batch.read(reader)?;
                // Some writers do not mark their strings.
                let is_printable =
                    |bytes: &ByteArray| bytes.as_utf8().is_ok_and(|text| !text.contains(char::is_control));
                if !read.1.is_empty() {
                    is_text.get_or_insert_with(|| read.1.iter().all(is_printable));
                }
                let meaning = if matches!(meaning, Meaning::Itself) && *is_text == Some(true) {
                    Meaning::Text
                } else {
                    meaning
                };
                batch.fill(read, |bytes, cells| meaning.bytes(bytes.data(), cells));
                Ok(())
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => batch
                .read(reader)
                .map(|read| batch.fill(read, |bytes, cells| meaning.bytes(bytes.data(), cells))),
        }
    }
}

struct Batch<'a> {
    count: usize,
    present: i16,
    cells: &'a mut Cells,
}

impl Batch<'_> {
    fn texts<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        text: impl Fn(&T::T) -> String,
    ) -> Result<()> {
        self.read(reader).map(|read| self.fill(read, |value, cells| cells.push(&text(value), 0..0)))
    }

    /// Each row's definition level, and the values of those that are not null.
    fn read<T: DataType>(&self, reader: &mut ColumnReaderImpl<T>) -> Result<(Vec<i16>, Vec<T::T>)> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        let (rows, ..) = reader.read_records(self.count, Some(&mut levels), None, &mut values)?;
        // A column that cannot be null has no levels.
        levels.resize(rows, self.present);
        if rows != self.count || levels.iter().filter(|&&level| level == self.present).count() != values.len()
        {
            return Err(ParquetError::General(
                "a column has fewer values than its row group has rows".into(),
            ));
        }
        Ok((levels, values))
    }

    fn fill<T>(&mut self, (levels, values): (Vec<i16>, Vec<T>), push: impl Fn(&T, &mut Cells)) {
        let mut values = values.iter();
        for level in levels {
            match (level == self.present).then(|| values.next()).flatten() {
                Some(value) => push(value, self.cells),
                None => self.cells.push("", 0..0),
            }
        }
    }
}
