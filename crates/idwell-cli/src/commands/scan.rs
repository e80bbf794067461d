//! `idwell scan`

use std::fmt::Write as _;
use std::io::{ErrorKind, IsTerminal, Read};
use std::path::{Path, PathBuf};

use idwell::Kind;
use idwell::internal::output::{disagree, write_inspection, write_json_string};
use idwell::internal::words::printable;
use idwell::scan::{Hit, Scanner};
use idwell_table::cannot_read;

use crate::args;
use crate::failure::{self, Failure, Result, Status};
use crate::input::{self, Prints};
use crate::output::{self, CHUNK, FAINT, STRONG};
use crate::store::StoreFlags;

const EXAMPLES: &str = "\
Examples:
  idwell scan app.log app.log.1.gz
  idwell scan bot.log --as discord --json
  tail -f app.log | idwell scan";

/// Find IDs in logs and other text
///
/// It prefers silence to a false hit. An ID must stand apart from its neighbours and, unless it is a hyphenated
/// UUID, hold a plausible time. Lines may be of any length.
///
/// Finding none is no error. The exit status is 1 if a file cannot be read; the others are still scanned.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The files, plain or gzipped; without any, or for -, standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Find only this kind, layout or pool:NAME
    #[arg(long = "as", value_name = "KIND", value_parser = args::kind)]
    kind: Option<Kind>,
    /// Print inspect's JSON object for each ID, with its file and line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    store: StoreFlags,
}

impl Args {
    pub fn run(mut self) -> Result {
        let scanner = match &self.kind {
            Some(kind) => Scanner::of(&self.store.resolve(kind)?)?,
            None => Scanner::new(),
        };
        if self.files.is_empty() {
            if std::io::stdin().is_terminal() {
                failure::note("paste text; Ctrl-D ends");
            }
            self.files.push("-".into());
        }
        let mut has_failed = false;
        for path in &self.files {
            if let Err(unreadable) = scan(path, scanner.clone(), HitPrinter::new(path, self.json))? {
                failure::complain(&unreadable);
                has_failed = true;
            }
        }
        if has_failed { Err(Failure::quiet(Status::BadData)) } else { Ok(()) }
    }
}

/// The outer error is a failure to print, which ends the command. The inner one is a failure to read this file.
fn scan(path: &Path, mut scanner: Scanner, mut printer: HitPrinter) -> Result<idwell::Result<()>> {
    let mut source = match input::open(path, Prints::WhileReading) {
        Ok(source) => source,
        Err(error) => return Ok(Err(error)),
    };
    let mut buffer = vec![0; CHUNK];
    loop {
        match source.read(&mut buffer) {
            Ok(0) => break,
            Ok(length) => scanner.feed(&buffer[..length], |hit| printer.add(hit)),
            Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
            // Do not finish the scanner: the text may have been cut inside an ID, and that part could read as another.
            Err(cause) => return Ok(Err(cannot_read(source.name(), &cause))),
        }
        // The next read may wait for a log to grow.
        printer.flush()?;
    }
    scanner.finish(|hit| printer.add(hit));
    printer.flush().map(Ok)
}

enum HitPrinter {
    /// `members` begins with `fixed` bytes that name the file.
    Json {
        members: Vec<u8>,
        fixed: usize,
        out: Vec<u8>,
    },
    People {
        file: String,
        out: String,
    },
}

impl HitPrinter {
    fn new(path: &Path, json: bool) -> Self {
        let file = path.to_string_lossy();
        if !json {
            return Self::People { file: printable(&file), out: String::new() };
        }
        let mut members = b"\"file\":".to_vec();
        write_json_string(&file, &mut members);
        members.extend_from_slice(b",\"line\":");
        Self::Json { fixed: members.len(), members, out: Vec::new() }
    }

    fn add(&mut self, hit: Hit) {
        match self {
            Self::Json { members, fixed, out } => {
                members.truncate(*fixed);
                members.extend_from_slice(itoa::Buffer::new().format(hit.line()).as_bytes());
                members.push(b',');
                write_inspection(hit.text(), Ok(hit.readings()), members, out);
                out.push(b'\n');
            }
            Self::People { file, out } => describe(file, hit, out).unwrap_or_default(),
        }
    }

    fn flush(&mut self) -> Result {
        match self {
            Self::Json { out, .. } => output::flush(out),
            Self::People { out, .. } => output::flush_styled(out),
        }
    }
}

/// The first reading in full, and the names of the others. If they disagree, just the date under each.
fn describe(file: &str, hit: Hit, out: &mut String) -> std::fmt::Result {
    let Some((first, others)) = hit.readings().split_first() else { return Ok(()) };
    FAINT.append(&[file, ":", itoa::Buffer::new().format(hit.line()), ":"], out);
    out.push(' ');
    STRONG.append(&[hit.text()], out);
    if disagree(hit.readings()) {
        for (place, reading) in hit.readings().iter().enumerate() {
            out.extend([if place == 0 { "  one of: " } else { ", " }, reading.kind(), " "]);
            let end_of_date = out.len() + "2025-05-26".len();
            reading.time().into_iter().try_for_each(|time| write!(out, "{time:.0}"))?;
            out.truncate(end_of_date);
        }
        return writeln!(out);
    }
    write!(out, "  {}", first.kind())?;
    if let Some(time) = first.time_text() {
        write!(out, "  {time}")?;
    }
    for (place, (name, value)) in first.fields().enumerate() {
        write!(out, "{}{name}={value}", if place == 0 { "  " } else { " " })?;
    }
    if !others.is_empty() {
        let kinds: Vec<_> = others.iter().map(|other| other.kind()).collect();
        out.push_str("  ");
        FAINT.append(&["(or ", &kinds.join(", "), ")"], out);
    }
    writeln!(out)
}
