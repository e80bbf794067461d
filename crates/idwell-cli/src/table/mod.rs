//! The flags of the commands that read a table, and opening the table that they describe.

mod id_column;
mod times;

use std::num::NonZeroUsize;
use std::path::Path;

use idwell_table::{FileForm, Quotes, ReadOptions, Table};

pub use self::id_column::{IdColumn, IdColumnFlags};
pub use self::times::TimeFlags;
use crate::failure;
use crate::input::{self, Prints};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum FormFlag {
    /// Cells between commas, semicolons, tabs or pipes
    #[value(alias = "tsv")]
    Csv,
    /// JSON Lines, a JSON array or mongoexport
    #[value(alias = "jsonl")]
    Json,
    /// A table drawn by psql, mysql, sqlcmd, SQLite or DuckDB
    Aligned,
    /// The COPY blocks of pg_dump
    Dump,
    /// One value a line
    List,
}

// These settle how an ambiguous file is read. A doc comment here would replace the help of the command.
#[derive(Debug, clap::Args)]
pub struct TableFlags {
    /// The file's form [default: detected]
    #[arg(long, help_heading = HEADING, value_name = "FORM")]
    format: Option<FormFlag>,
    /// What stands between cells: one character, or tab [default: detected]
    #[arg(long, help_heading = HEADING, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The line of the header, from 1 [default: detected]
    #[arg(long, help_heading = HEADING, value_name = "N")]
    header_line: Option<NonZeroUsize>,
    /// The first line is a row; columns go by number, from 1
    #[arg(long, help_heading = HEADING, conflicts_with = "header_line")]
    no_header: bool,
    /// Quotes are ordinary characters
    #[arg(long, help_heading = HEADING)]
    no_quotes: bool,
    /// Quotes enclose cells, between tabs and pipes too
    #[arg(long, help_heading = HEADING, conflicts_with = "no_quotes")]
    quotes: bool,
    /// Read the cells that a short row lacks as empty
    #[arg(long, help_heading = HEADING)]
    pad_rows: bool,
}

const HEADING: &str = "Reading the file";

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !matches!(byte, b'"' | b'\r' | b'\n') && !byte.is_ascii_alphanumeric() => Ok(byte),
        _ => Err("it must be tab, or one ASCII character that is no letter, digit or quote"),
    }
}

/// Opens `path`, or standard input for `-`, and prints the notes on what was guessed.
///
/// `wanted` are the column names that the user gave, which help to find the rows.
pub fn open(path: &Path, prints: Prints, options: &ReadOptions, wanted: &[&str]) -> idwell::Result<Table> {
    let table = Table::open(input::open_any(path, prints)?, options, wanted)?;
    table.notes().iter().for_each(|note| failure::note(note));
    Ok(table)
}

impl TableFlags {
    pub fn options(&self) -> ReadOptions {
        let Self { format, delimiter, header_line, no_header, no_quotes, quotes, pad_rows } = *self;
        let form = format.map(|format| match format {
            FormFlag::Csv => FileForm::Csv,
            FormFlag::Json => FileForm::Json,
            FormFlag::Aligned => FileForm::Aligned,
            FormFlag::Dump => FileForm::Dump,
            FormFlag::List => FileForm::List,
        });
        let quotes = match (quotes, no_quotes) {
            (true, _) => Quotes::Always,
            (_, true) => Quotes::Never,
            _ => Quotes::Detected,
        };
        ReadOptions { form, delimiter, header_line, no_header, quotes, pad_rows, ..ReadOptions::default() }
    }
}
