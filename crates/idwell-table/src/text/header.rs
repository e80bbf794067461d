//! Where a delimited table begins, and whether with a header.
//!
//! A line is skipped as a title only if it could not be one of the table's rows.

use std::cmp::Reverse;

use crate::cells::{is_id, is_null, is_same_name, is_value, names_an_id};

/// One of the first lines that are not empty, split into cells.
pub struct Record {
    pub start: usize,
    /// Trimmed.
    pub cells: Vec<String>,
    pub is_after_gap: bool,
    /// Whether quotes that may be stray ones have joined cells or lines.
    pub has_doubtful_quotes: bool,
    /// Whether a space follows each delimiter, and whether one ends some cell.
    pub spaces: (bool, bool),
}

/// By the records' indices.
#[derive(Clone, Copy)]
pub enum Top {
    Header(usize),
    Row(usize),
    /// The header stands below what looks like a row.
    Unclear {
        row: usize,
        header: usize,
    },
}

struct Records<'a> {
    all: &'a [Record],
    wanted: &'a [&'a str],
    /// How many cells most records have.
    width: usize,
}

pub fn find(all: &[Record], wanted: &[&str]) -> Top {
    let count = |width| all.iter().filter(|record| record.cells.len() == width).count();
    let widths = all.iter().map(|record| record.cells.len());
    let width = widths.max_by_key(|&width| (count(width), width > 1, Reverse(width))).unwrap_or(1);
    let records = Records { all, wanted, width };
    // A record that holds an ID is a row, and so is all that follows it.
    let top =
        0..all.iter().position(|record| record.cells.iter().any(|cell| is_id(cell))).unwrap_or(all.len());

    let has_wanted = |&at: &usize| all[at].has_any(wanted);
    let is_named =
        |&at: &usize| records.fits(at) && all[at].is_full() && records.named_columns(at).next().is_some();
    let by_wanted = top.clone().filter(has_wanted).min_by_key(|&at| !records.fits(at));
    if let Some(header) = by_wanted.or_else(|| top.clone().find(is_named)) {
        return records.row_above(header).map_or(Top::Header(header), |row| Top::Unclear { row, header });
    }
    let first =
        top.clone().find(|&at| !records.is_surely_title(at)).unwrap_or(top.end).min(all.len().max(1) - 1);
    // A header of another width is still the header, and the first row is then refused as ragged.
    if top.contains(&first) && !all[first].has_value() { Top::Header(first) } else { Top::Row(first) }
}

impl Records<'_> {
    fn fits(&self, at: usize) -> bool {
        self.all[at].cells.len() == self.width
    }

    fn has_gap_between(&self, upper: usize, lower: usize) -> bool {
        self.all[upper + 1..=lower].iter().any(|record| record.is_after_gap)
    }

    fn has_values_below(&self, at: usize, column: usize) -> bool {
        let below = self.all[at + 1..].iter().filter_map(|record| record.cells.get(column));
        let filled: Vec<_> = below.filter(|cell| !is_null(cell) && cell.contains(|c| c != '-')).collect();
        2 * filled.iter().filter(|cell| is_value(cell)).count() >= filled.len().max(1)
    }

    /// The columns that the record names as the user did, or as IDs with values below to show for it.
    fn named_columns(&self, at: usize) -> impl Iterator<Item = usize> {
        let cells = &self.all[at].cells;
        (0..cells.len()).filter(move |&column| {
            is_wanted(&cells[column], self.wanted)
                || is_id_name(&cells[column]) && self.has_values_below(at, column)
        })
    }

    /// The first record above `header` that could be a row of its table.
    fn row_above(&self, header: usize) -> Option<usize> {
        // Under such a header, a line of words could only be a row without an ID or a time.
        let is_clear = !self.all[header].has_value()
            && self.named_columns(header).any(|column| self.has_values_below(header, column));
        (0..header).find(|&at| {
            let cells = &self.all[at].cells;
            let is_value_in = |column: usize| cells.get(column).is_some_and(|cell| is_value(cell));
            let is_filled = self.width > 1 && cells.iter().all(|cell| !cell.is_empty());
            self.all[at].has_doubtful_quotes
                || cells.len() > 1 && is_value_in(0)
                || self.fits(at) && self.named_columns(header).any(is_value_in)
                || self.fits(at)
                    && !is_clear
                    && (is_filled || self.all[at].has_value())
                    && !self.has_gap_between(at, header)
        })
    }

    /// Whether the record is a title even though no known name shows where the header is.
    fn is_surely_title(&self, at: usize) -> bool {
        let (record, below) = (&self.all[at], &self.all[at + 1..]);
        // The words that may be a header follow before any value does.
        let words = below.iter().take_while(|record| !record.has_value());
        let has_header_below = words.clone().any(|next| next.cells.len() == self.width && next.is_full());
        let is_set_off = words.clone().any(|next| next.is_after_gap);
        match (record.cells.len(), self.width) {
            _ if record.has_doubtful_quotes => false,
            (_, 1) => !record.has_value() && is_set_off && below.iter().any(Record::has_value),
            (1, _) => !record.has_value() || has_header_below,
            _ if is_value(&record.cells[0]) => false,
            (length, width) if length != width => has_header_below,
            _ if record.is_full() => {
                has_header_below && is_set_off && record.cells[self.width - 1].is_empty()
            }
            _ => has_header_below || below.first().is_some_and(|next| next.is_after_gap),
        }
    }
}

/// A column may be wanted by its number, which names no header.
fn is_wanted(cell: &str, wanted: &[&str]) -> bool {
    wanted.iter().any(|name| name.parse::<usize>().is_err() && is_same_name(cell, name))
}

fn is_id_name(cell: &str) -> bool {
    names_an_id(cell) && cell.split(' ').count() <= 2
}

impl Record {
    pub fn has_any(&self, wanted: &[&str]) -> bool {
        self.cells.iter().any(|cell| is_wanted(cell, wanted))
    }

    pub fn has_known_name(&self, wanted: &[&str]) -> bool {
        self.has_any(wanted) || self.cells.iter().any(|cell| is_id_name(cell))
    }

    pub fn has_value(&self) -> bool {
        self.cells.iter().any(|cell| is_value(cell) || is_null(cell))
    }

    /// False for a title, which a spreadsheet pads with empty cells. The first cell does not count, since a header
    /// leaves it empty above an index column.
    fn is_full(&self) -> bool {
        self.cells.len() == 1 || self.cells[1..].iter().any(|cell| !cell.is_empty())
    }
}
