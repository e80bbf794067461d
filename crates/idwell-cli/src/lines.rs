//! Reading lines in constant memory. The answers so far are printed before each read, which may block.

use std::io::{IsTerminal, Read};
use std::path::Path;

use idwell::Error;
use idwell_table::cannot_read;

use crate::failure::{self, Failure, Result, Status};
use crate::input::{self, Prints};
use crate::output::{self, CHUNK};

/// The longest line that holds one ID.
pub const ID_LINE: usize = 4096;

pub struct Line<'a> {
    /// From 1.
    pub number: u64,
    /// Without its ending. Of a line past the limit, only the beginning.
    pub bytes: &'a [u8],
    /// The limit, if the line is past it.
    pub past: Option<usize>,
}

impl Line<'_> {
    pub fn check_length(&self) -> idwell::Result<()> {
        self.past.map_or(Ok(()), |limit| Err(Error::id(format!("the line is longer than {limit} bytes"))))
    }
}

/// Calls `answer` with each line of `path`, or of standard input for `-`, and prints what it appends.
///
/// A line ends in LF, CRLF or CR. The file may be gzipped or in UTF-16.
pub fn answer_each(
    path: &Path,
    limit: usize,
    mut answer: impl FnMut(Line, &mut Vec<u8>) -> Result,
) -> Result {
    let mut source = input::open(path, Prints::WhileReading)?;
    let (mut splitter, mut out) = (Splitter::new(limit), Vec::with_capacity(2 * CHUNK));
    let mut buffer = vec![0; CHUNK];
    loop {
        let length = source.read(&mut buffer).map_err(|cause| cannot_read(source.name(), &cause))?;
        let answered = splitter.split(&buffer[..length], |line| {
            answer(line, &mut out)?;
            if out.len() >= CHUNK { output::flush(&mut out) } else { Ok(()) }
        });
        output::flush(&mut out)?;
        if answered.is_err() || length == 0 {
            return answered;
        }
    }
}

/// Prints one line for each of `ids`, or without any, for each line of standard input: what `rewrite` appends.
///
/// An ID that it refuses gets an empty line and a message, and makes the whole fail once the others are done.
pub fn rewrite_ids(ids: &[String], rewrite: impl Fn(&str, &mut Vec<u8>) -> idwell::Result<()>) -> Result {
    let mut has_failed = false;
    let mut answer = |text: idwell::Result<&str>, unit: &str, number: u64, out: &mut Vec<u8>| {
        let written = text.and_then(|text| if text.trim().is_empty() { Ok(()) } else { rewrite(text, out) });
        out.push(b'\n');
        if let Err(error) = written {
            has_failed = true;
            failure::complain(&error.within(format_args!("{unit} {number}")));
        }
    };
    if ids.is_empty() || ids == ["-"] {
        if std::io::stdin().is_terminal() {
            failure::note("paste IDs, one a line; Ctrl-D ends");
        }
        answer_each(Path::new("-"), ID_LINE, |line, out| {
            let text = std::str::from_utf8(line.bytes).map_err(|_| Error::id("the line is not UTF-8 text"));
            answer(line.check_length().and(text), "line", line.number, out);
            Ok(())
        })?;
    } else {
        let mut out = Vec::new();
        ids.iter().zip(1..).for_each(|(id, number)| answer(Ok(id), "ID", number, &mut out));
        output::flush(&mut out)?;
    }
    if has_failed { Err(Failure::quiet(Status::BadData)) } else { Ok(()) }
}

struct Splitter {
    limit: usize,
    number: u64,
    /// The beginning of a line that the last piece ended in.
    partial: Vec<u8>,
    /// Whether the rest of a line that was already refused is being passed over.
    is_skipping: bool,
    is_after_cr: bool,
}

impl Splitter {
    fn new(limit: usize) -> Self {
        Self { limit, number: 0, partial: Vec::new(), is_skipping: false, is_after_cr: false }
    }

    /// Takes the next piece of the input, or an empty one at its end.
    fn split(&mut self, mut piece: &[u8], mut each: impl FnMut(Line) -> Result) -> Result {
        if piece.is_empty() && !self.partial.is_empty() {
            piece = b"\n";
        }
        while let Some(&first) = piece.first() {
            if std::mem::take(&mut self.is_after_cr) && first == b'\n' {
                piece = &piece[1..];
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', piece);
            let mut bytes = &piece[..end.unwrap_or(piece.len())];
            if !self.is_skipping {
                if end.is_none() || !self.partial.is_empty() {
                    self.partial.extend_from_slice(bytes);
                    bytes = &self.partial;
                }
                let past = (bytes.len() > self.limit).then_some(self.limit);
                if end.is_some() || past.is_some() {
                    self.number += 1;
                    each(Line {
                        number: self.number,
                        bytes: past.map_or(bytes, |limit| &bytes[..limit.min(80)]),
                        past,
                    })?;
                    self.partial.clear();
                    self.is_skipping = true;
                }
            }
            let Some(end) = end else { break };
            (self.is_skipping, self.is_after_cr) = (false, piece[end] == b'\r');
            piece = &piece[end + 1..];
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_the_same_wherever_the_pieces_break() {
        let input = b"ab\r\n\ncd\rtoo long a line\r\nefgh\nij";
        for size in 1..=input.len() {
            let (mut splitter, mut lines) = (Splitter::new(4), Vec::new());
            for piece in input.chunks(size).chain([&[][..]]) {
                let keep = |line: Line| {
                    lines.push(format!(
                        "{}:{}{}",
                        line.number,
                        line.bytes.escape_ascii(),
                        line.past.map_or("", |_| "…")
                    ));
                    Ok(())
                };
                splitter.split(piece, keep).unwrap();
            }
            assert_eq!(lines, ["1:ab", "2:", "3:cd", "4:too …", "5:efgh", "6:ij"], "pieces of {size}");
        }
    }
}
