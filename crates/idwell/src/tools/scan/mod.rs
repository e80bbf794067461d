//! Finding IDs in free text.
//!
//! Every ID has a run of twelve letters and digits or more, which little else has; an Instagram shortcode has the
//! site's name before it instead. `runs` finds those, `targets` says whether one spells an ID, and `context` whether
//! its neighbours let it stand. Each verdict depends only on a bounded stretch of its own line, so it is the same
//! wherever the input is cut.

mod context;
mod integers;
mod runs;
mod targets;

use self::integers::Present;
use self::targets::Targets;
use crate::base::codec::ascii;
use crate::{Kind, Reading, Result, Timestamp};

/// No verdict looks further than this before the start of its run.
const BEHIND: usize = 256;
/// Nor further than this after it.
const AHEAD: usize = 128;
/// The most input that is held at once.
const PIECE: usize = 64 * 1024;

/// Finds IDs in a stream of bytes, in constant memory. The encoding may be any that keeps ASCII.
///
/// It prefers silence to a false hit: an ID must stand apart from its neighbours and, unless it is a hyphenated
/// UUID, hold a plausible time.
///
/// ```
/// let mut found = Vec::new();
/// let mut keep = |hit: idwell::scan::Hit| found.push((hit.line(), hit.readings()[0].kind().to_owned()));
///
/// let mut scanner = idwell::scan::Scanner::new();
/// scanner.feed(b"started at 1748255130718\nGET /orders/01970c20-445e-", &mut keep);
/// scanner.feed(b"7d81-baca-41b6f867d37b", &mut keep);
/// scanner.finish(&mut keep);
/// assert_eq!(found, [(2, "uuid7".to_owned())]);
/// ```
#[derive(Clone, Debug)]
pub struct Scanner {
    targets: Targets,
    now: Option<Timestamp>,
    /// `BEHIND` bytes that have been searched, then those that have not.
    text: Vec<u8>,
    /// The line of the first byte not yet searched.
    line: u64,
    readings: Vec<Reading>,
}

/// An ID that a [`Scanner`] found.
#[derive(Clone, Copy, Debug)]
pub struct Hit<'a> {
    line: u64,
    text: &'a str,
    readings: &'a [Reading],
}

impl<'a> Hit<'a> {
    /// Its line, from 1. A line ends at a line feed.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The ID as the input spells it.
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// Its readings, the most widely used kind first: at least one. In a post's address, the site's alone.
    pub fn readings(&self) -> &'a [Reading] {
        self.readings
    }
}

impl Default for Scanner {
    fn default() -> Self {
        Self::new()
    }
}

impl Scanner {
    /// Finds every kind that can be told from other text.
    pub fn new() -> Self {
        Self { targets: Targets::any(), now: None, text: vec![b'\n'; BEHIND], line: 1, readings: Vec::new() }
    }

    /// Finds IDs of `kind` alone. For a pool, give the kind that it issues.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a pool, and for NanoIDs and tickets, which look
    /// like any word or number.
    pub fn of(kind: &Kind) -> Result<Self> {
        Ok(Self { targets: Targets::of(kind)?, ..Self::new() })
    }

    /// Judges what lies in the future by `now`. Otherwise each call reads the clock once, so a live log can be followed.
    pub fn now(mut self, now: Timestamp) -> Self {
        self.now = Some(now);
        self
    }

    /// Takes the next bytes, cut anywhere. Each ID goes to `found`, in order, by the end of its line at the latest.
    pub fn feed(&mut self, bytes: &[u8], mut found: impl FnMut(Hit)) {
        let present = Present::at(self.now.unwrap_or_else(Timestamp::now));
        for piece in bytes.chunks(PIECE) {
            self.text.extend_from_slice(piece);
            self.search(present, &mut found);
        }
    }

    /// Ends the input, whose last line may hold more IDs. What is fed next begins at line 1.
    pub fn finish(&mut self, found: impl FnMut(Hit)) {
        self.feed(b"\n", found);
        self.line = 1;
    }

    fn search(&mut self, present: Present, found: &mut dyn FnMut(Hit)) {
        let length = self.text.len();
        let sure = length.saturating_sub(AHEAD).max(BEHIND);
        let end = self.text[sure..].iter().rposition(|&c| c == b'\n').map_or(sure, |at| sure + at + 1);
        self.text.resize(length + AHEAD, b'\n');

        let mut counted = BEHIND;
        runs::each(&self.text, BEHIND..end, |run| {
            self.readings.clear();
            let start = run.start;
            if let Some(span) = self.targets.read(&self.text, run, present, &mut self.readings) {
                self.line += runs::line_feeds(&self.text[counted..start]);
                counted = start;
                found(Hit { line: self.line, text: ascii(&self.text[span]), readings: &self.readings });
            }
        });
        self.line += runs::line_feeds(&self.text[counted..end]);
        self.text.truncate(length);
        self.text.drain(..end - BEHIND);
    }
}
