//! `idwell inspect`

use std::io::IsTerminal;
use std::path::Path;

use idwell::internal::output::write_inspection;
use idwell::{Error, Inspector, Kind, Reading};
use jiff::tz::TimeZone;

use super::card;
use crate::args::{self, Zone};
use crate::failure::{self, Failure, Result, Status};
use crate::store::StoreFlags;
use crate::{lines, output};

const EXAMPLES: &str = "\
Examples:
  idwell inspect 01970c20-445e-7d81-baca-41b6f867d37b
  idwell inspect 175928847299117063 --as discord
  idwell inspect 7332957014902968320 --near 2025-05-27
  idwell inspect --json < ids.txt";

/// Read IDs: their kind, time and fields
///
/// An ID may be wrapped as people paste it: in quotes or braces, as urn:uuid:…, ObjectId("…") or {"$oid":"…"}. An
/// integer does not say what made it, so it gets every layout under which its time is plausible.
///
/// The exit status is 1 if any input has no reading; the others are still read.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The IDs; without any, each line of standard input, of up to 4096 bytes
    #[arg(value_name = "ID", allow_negative_numbers = true)]
    ids: Vec<String>,
    /// Read them as this kind, layout or pool:NAME, plausible or not
    #[arg(long = "as", value_name = "KIND", value_parser = args::kind)]
    kind: Option<Kind>,
    /// Put the reading nearest to this time first
    #[arg(long, value_name = "TIME")]
    near: Option<String>,
    /// Print one JSON object for each input
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    zone: Zone,
    #[command(flatten)]
    store: StoreFlags,
}

struct Session {
    inspector: Inspector,
    /// The zone of a card's local time. None for JSON.
    cards_in: Option<TimeZone>,
    readings: Vec<Reading>,
    has_shown: bool,
    has_failed: bool,
}

impl Args {
    pub fn run(self) -> Result {
        let mut inspector = Inspector::new();
        if let Some(kind) = &self.kind {
            inspector = inspector.kind(self.store.resolve(kind)?);
        }
        if let Some(near) = self.zone.time(self.near.as_deref())? {
            inspector = inspector.near(near);
        }
        let cards_in =
            if self.json { None } else { Some(self.zone.stated()?.unwrap_or_else(TimeZone::system)) };
        let mut session =
            Session { inspector, cards_in, readings: Vec::new(), has_shown: false, has_failed: false };

        if self.ids.is_empty() || self.ids == ["-"] {
            if std::io::stdin().is_terminal() {
                failure::note("paste IDs, one a line; Ctrl-D ends");
            }
            lines::answer_each(Path::new("-"), lines::ID_LINE, |line, out| {
                match std::str::from_utf8(line.bytes) {
                    Ok(text) if line.past.is_none() && text.trim_start().is_empty() => Ok(()),
                    Ok(text) => session.answer(text, line.check_length(), Some(line.number), out),
                    Err(_) => {
                        let fault = line.check_length().and(Err(Error::id("the line is not UTF-8 text")));
                        session.answer(&String::from_utf8_lossy(line.bytes), fault, Some(line.number), out)
                    }
                }
            })?;
        } else {
            let mut out = Vec::new();
            self.ids
                .iter()
                .filter(|id| !id.trim().is_empty())
                .try_for_each(|id| session.answer(id, Ok(()), None, &mut out))?;
            output::flush(&mut out)?;
        }
        if session.has_failed { Err(Failure::quiet(Status::BadData)) } else { Ok(()) }
    }
}

impl Session {
    fn answer(
        &mut self,
        text: &str,
        usable: idwell::Result<()>,
        line: Option<u64>,
        out: &mut Vec<u8>,
    ) -> Result {
        let outcome = usable.and_then(|()| self.inspector.read_into(text, &mut self.readings));
        self.has_failed |= outcome.is_err();
        match (&self.cards_in, outcome) {
            (None, outcome) => {
                write_inspection(text, outcome.as_ref().map(|()| &*self.readings), b"", out);
                out.push(b'\n');
            }
            (Some(zone), Ok(())) => {
                let gap = if std::mem::replace(&mut self.has_shown, true) { "\n" } else { "" };
                output::show(&format!("{gap}{}", card::draw(&self.readings, zone)))?;
            }
            (Some(_), Err(error)) => failure::complain(
                &line.into_iter().fold(error, |error, line| error.within(format_args!("line {line}"))),
            ),
        }
        Ok(())
    }
}
