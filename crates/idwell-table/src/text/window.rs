//! The part of a file that is in memory.

use std::io::Read;

use idwell::Result;

use super::lines::count_lines;
use super::parser::MAX_ROW;
use crate::{Source, cannot_read};

pub struct Window {
    pub source: Source,
    pub bytes: Vec<u8>,
    /// As much of `bytes` as is UTF-8. Checking it all at once is far quicker than row by row.
    pub text: String,
    /// Where the unread bytes begin.
    pub at: usize,
    /// Whether the file ends where `bytes` does.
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

    /// Whether reading further ahead could show no more.
    pub fn is_full(&self) -> bool {
        self.is_all || self.unread().len() > MAX_ROW
    }

    /// The number of the line that holds the byte `offset` places into the unread part.
    pub fn line_at(&self, offset: usize) -> u64 {
        1 + self.lines_before + count_lines(&self.bytes[..self.at + offset])
    }

    /// Drops the bytes that were read, and reads at least `amount` more.
    ///
    /// The unread part at least doubles, so a long row that is parsed again after each call still costs linear time.
    pub fn fill(&mut self, amount: usize) -> Result<()> {
        self.lines_before = self.line_at(0) - 1;
        self.bytes.drain(..std::mem::take(&mut self.at));
        let amount = amount.max(self.bytes.len());
        self.bytes.reserve_exact(amount);
        let read = self.source.by_ref().take(amount as u64).read_to_end(&mut self.bytes);
        self.is_all = read.map_err(|cause| cannot_read(self.source.name(), &cause))? < amount;
        let valid = std::str::from_utf8(&self.bytes)
            .or_else(|fault| std::str::from_utf8(&self.bytes[..fault.valid_up_to()]));
        self.text.clear();
        self.text.push_str(valid.unwrap_or_default());
        Ok(())
    }
}
