//! The part of a file that is in memory.

use std::io::Read;

use super::Source;
use super::parser::count_lines;
use crate::failure::{Failure, Result};

pub struct Window {
    pub source: Source,
    pub bytes: Vec<u8>,
    /// As much of `bytes` as is UTF-8. Checking it all at once is far quicker than row by row.
    pub text: String,
    /// Where the unread bytes begin.
    pub at: usize,
    pub is_all: bool,
    lines_before: u64,
}

impl Window {
    pub fn new(source: Source) -> Self {
        Self { source, bytes: Vec::new(), text: String::new(), at: 0, is_all: false, lines_before: 0 }
    }

    pub fn unread(&self) -> &[u8] {
        &self.bytes[self.at..]
    }

    /// The line of the file that `offset` unread bytes lead to.
    pub fn line_at(&self, offset: usize) -> u64 {
        1 + self.lines_before + count_lines(&self.bytes[..self.at + offset])
    }

    /// Drops what was read and adds `amount` bytes, or as many as are unread, so that a long row costs linear time.
    pub fn fill(&mut self, amount: usize) -> Result {
        self.lines_before = self.line_at(0) - 1;
        self.bytes.drain(..std::mem::take(&mut self.at));
        let amount = amount.max(self.bytes.len());
        self.bytes.reserve_exact(amount);
        let read = self.source.by_ref().take(amount as u64).read_to_end(&mut self.bytes);
        self.is_all = read.map_err(|cause| Failure::reading(self.source.name(), &cause))? < amount;
        let valid = std::str::from_utf8(&self.bytes)
            .or_else(|fault| std::str::from_utf8(&self.bytes[..fault.valid_up_to()]));
        self.text.clear();
        self.text.push_str(valid.unwrap_or_default());
        Ok(())
    }
}
