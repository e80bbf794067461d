//! Printing a backfill's mapping as CSV, on every core.

use std::io::IsTerminal;
use std::ops::Range;

use idwell::Id;
use idwell::backfill::Mapping;
use idwell::internal::output::visit_pairs;
use idwell::internal::words::printable;
use idwell_table::{relay, threads};

use crate::failure::{self, Result};
use crate::output;
use crate::progress::Progress;

/// The rows that a thread takes at a time.
const ROWS: usize = 2048;

#[derive(Clone, Default)]
struct Lines {
    rows: Range<usize>,
    text: Vec<u8>,
    has_formula: bool,
}

impl Lines {
    /// The key is exact, except that a terminal gets control characters escaped.
    fn push(&mut self, key: &str, id: Id, is_terminal: bool) {
        // Without a branch, the compiler turns this into vector instructions.
        let is_usual = key.bytes().fold(true, |is_usual, c| is_usual & c.is_ascii_alphanumeric());
        if is_usual {
            self.text.extend_from_slice(key.as_bytes());
        } else {
            self.push_unusual(key, is_terminal);
        }
        self.text.push(b',');
        id.write(&mut self.text);
        self.text.push(b'\n');
    }

    fn push_unusual(&mut self, key: &str, is_terminal: bool) {
        self.has_formula |= key.starts_with(['=', '+', '-', '@']) && key.parse::<i128>().is_err();
        let is_plain = !key.contains([',', '"', '\n', '\r']) && key.trim().len() == key.len();
        let cell = if is_plain { key } else { &format!("\"{}\"", key.replace('"', "\"\"")) };
        let cell = if is_terminal { &printable(cell) } else { cell };
        self.text.extend_from_slice(cell.as_bytes());
    }
}

pub fn write(mapping: &Mapping) -> Result {
    let (count, is_terminal) = (mapping.iter().len(), std::io::stdout().is_terminal());
    let (mut progress, mut has_formula) = (Progress::of_ids(count as u64), false);
    // Even an empty mapping has a first part, which holds the header.
    let mut parts = (0..count.max(1)).step_by(ROWS).map(|start| start..count.min(start + ROWS));
    relay(
        vec![Lines::default(); threads()],
        |lines| parts.next().map(|rows| lines.rows = rows).is_some(),
        |lines| {
            if lines.rows.start == 0 {
                lines.text.extend_from_slice(b"old,new\n");
            }
            visit_pairs(mapping, lines.rows.clone(), |key, id| lines.push(key, id, is_terminal));
        },
        |lines| {
            has_formula |= lines.has_formula;
            if has_formula && lines.rows.end == count {
                failure::note(
                    "a spreadsheet would take some of these keys for formulas; import the column as text",
                );
            }
            progress.advance(lines.rows.len() as u64);
            output::flush(&mut lines.text)
        },
    )
}
