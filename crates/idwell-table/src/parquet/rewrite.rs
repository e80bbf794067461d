//! Writing a Parquet file again with more columns. The old ones are copied as they are, still compressed.

use std::io::{self, Write};
use std::sync::Arc;

use idwell::{Error, Timestamp};
use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::{ByteArray, ByteArrayType, Int64Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::WriterProperties;
use parquet::file::reader::FileReader;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::types::Type;

use super::ParquetRows;
use super::guard::guarded;
use crate::{Additions, CHUNK, NewColumn, Row};

/// Passes bytes on in chunks, and keeps the error of the function that takes them.
struct Output<'a, W, E> {
    write: W,
    buffer: Vec<u8>,
    fault: &'a mut Option<E>,
}

impl<W: FnMut(&mut Vec<u8>) -> Result<(), E>, E> Write for Output<'_, W, E> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= CHUNK { self.flush() } else { Ok(()) }.map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        (self.write)(&mut self.buffer).map_err(|fault| {
            self.fault.get_or_insert(fault);
            io::ErrorKind::Other.into()
        })
    }
}

/// A new column's values in one row group.
#[derive(Default)]
struct NewValues {
    /// 1 for a value, and 0 for a null.
    levels: Vec<i16>,
    numbers: Vec<i64>,
    texts: Vec<ByteArray>,
    /// The last time, as text and in microseconds. Neighbouring rows often share it.
    last_time: (String, Option<i64>),
}

impl NewValues {
    fn push(&mut self, column: &NewColumn, text: &str) {
        let count = self.numbers.len() + self.texts.len();
        match column.bits {
            _ if text.is_empty() => {}
            None => {
                let (last, micros) = &mut self.last_time;
                if last != text {
                    text.clone_into(last);
                    let time = text.parse::<Timestamp>().ok();
                    *micros = time.and_then(|time| time.unix_ns().div_euclid(1000).try_into().ok());
                }
                self.numbers.extend(*micros);
            }
            Some(_) if column.fits_bigint() => self.numbers.extend(text.parse::<i64>()),
            Some(_) => self.texts.push(text.into()),
        }
        self.levels.push((self.numbers.len() + self.texts.len() - count) as i16);
    }
}

fn is_text(column: &NewColumn) -> bool {
    column.bits.is_some() && !column.fits_bigint()
}

fn type_of(column: &NewColumn) -> Result<Arc<Type>> {
    let (physical, logical) = match column.bits {
        None => (Physical::INT64, Some(LogicalType::timestamp(true, TimeUnit::MICROS))),
        Some(_) if is_text(column) => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        Some(_) => (Physical::INT64, None),
    };
    let builder = Type::primitive_type_builder(&column.name, physical).with_repetition(Repetition::OPTIONAL);
    builder.with_logical_type(logical).build().map(Arc::new)
}

impl ParquetRows {
    pub fn rewrite<E: From<Error> + Send>(
        mut self,
        new: &Additions,
        write: impl FnMut(&mut Vec<u8>) -> Result<(), E> + Send,
        mut fill: impl FnMut(Row, &mut [String]),
    ) -> Result<(), E> {
        let (name, mut fault) = (self.name.clone(), None);
        let output = Output { write, buffer: Vec::new(), fault: &mut fault };
        let write_all = || {
            let mut writer = guarded(&name, || self.writer(new, output))?;
            let mut cells = vec![String::new(); new.columns.len()];
            for group in 0..self.reader.num_row_groups() {
                let mut values: Vec<_> = new.columns.iter().map(|_| NewValues::default()).collect();
                for _ in 0..self.reader.metadata().row_group(group).num_rows() {
                    let Some(row) = self.next_row()? else { break };
                    cells.iter_mut().for_each(String::clear);
                    fill(row, &mut cells);
                    for ((values, column), text) in values.iter_mut().zip(&new.columns).zip(&cells) {
                        values.push(column, text);
                    }
                }
                guarded(&name, || self.write_group(group, new, &values, writer.next_row_group()?))?;
            }
            // Reading past the last row checks the file's own count.
            self.next_row()?;
            guarded(&name, || Ok(writer.into_inner()?.flush()?))
        };
        let outcome = write_all();
        fault.map_or(outcome.map_err(Into::into), Err)
    }

    fn writer<W: Write + Send>(&self, new: &Additions, output: W) -> Result<SerializedFileWriter<W>> {
        let about = self.reader.metadata().file_metadata();
        let old = about.schema().get_fields().iter().cloned().map(Ok);
        let fields = old.chain(new.columns.iter().map(type_of)).collect::<Result<_>>()?;
        let schema = Type::group_type_builder(about.schema().name()).with_fields(fields).build()?;
        // These keys repeat the schema, and a reader that trusted them would miss the new columns.
        let is_schema = |key: &str| {
            ["ARROW:schema", "org.apache.spark.sql.parquet.row.metadata", "parquet.avro.schema"]
                .contains(&key)
        };
        let kept = about
            .key_value_metadata()
            .map(|pairs| pairs.iter().filter(|pair| !is_schema(&pair.key)).cloned().collect());
        let properties =
            WriterProperties::builder().set_compression(Compression::SNAPPY).set_key_value_metadata(kept);
        SerializedFileWriter::new(output, Arc::new(schema), Arc::new(properties.build()))
    }

    fn write_group<W: Write + Send>(
        &self,
        group: usize,
        new: &Additions,
        values: &[NewValues],
        mut writer: SerializedRowGroupWriter<'_, W>,
    ) -> Result<()> {
        let group = self.reader.metadata().row_group(group);
        for chunk in group.columns() {
            let copied = ColumnCloseResult {
                bytes_written: chunk.compressed_size().try_into()?,
                rows_written: group.num_rows().try_into()?,
                metadata: chunk.clone(),
                bloom_filter: None,
                column_index: None,
                offset_index: None,
            };
            writer.append_column(&self.file, copied)?;
        }
        for (column, values) in new.columns.iter().zip(values) {
            let mut chunk =
                writer.next_column()?.ok_or_else(|| ParquetError::General("a column is missing".into()))?;
            if is_text(column) {
                chunk.typed::<ByteArrayType>().write_batch(&values.texts, Some(&values.levels), None)?;
            } else {
                chunk.typed::<Int64Type>().write_batch(&values.numbers, Some(&values.levels), None)?;
            }
            chunk.close()?;
        }
        writer.close().map(drop)
    }
}
