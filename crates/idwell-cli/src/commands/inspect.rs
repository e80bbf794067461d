//! `idwell inspect`

use std::io::IsTerminal;
use std::path::Path;

use idwell::convert::Form;
use idwell::internal::output::{disagree, write_inspection};
use idwell::internal::values::parse_rough_time;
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
  idwell inspect 7332957014902968320 --near 2025-05
  idwell inspect https://x.com/example/status/1926947798247407623
  idwell inspect 0x11EC9414C232AB00B3C89F6BDECED846 --from mysql-swap
  idwell inspect --json < ids.txt";

/// Read IDs: their kind, time and fields
///
/// An ID may be wrapped as people paste it: in quotes or braces, as urn:uuid:…, ObjectId("…") or {"$oid":"…"}. An
/// integer does not say what made it, so it gets every layout under which its time is plausible. Of an address, the
/// last ID is read, in the layout of the site if that is a known one.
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
    /// Read them as written in this form of convert's, such as mysql-swap or guid-bytes
    #[arg(long = "from", value_name = "FORM", value_parser = args::parsed::<Form>)]
    form: Option<Form>,
    /// Put the reading nearest to this time, month or year first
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
    /// `--near`, as it was written.
    near: Option<String>,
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
        if let Some(form) = &self.form {
            inspector = inspector.form(form.clone());
        }
        if let Some(near) = &self.near {
            inspector = inspector.near(parse_rough_time(near, self.zone.stated()?)?);
        }
        let cards_in =
            if self.json { None } else { Some(self.zone.stated()?.unwrap_or_else(TimeZone::system)) };
        let mut session = Session {
            inspector,
            cards_in,
            near: self.near.clone(),
            readings: Vec::new(),
            has_shown: false,
            has_failed: false,
        };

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
        if self.cards_in.is_none() {
            self.has_failed |= outcome.is_err();
            write_inspection(text, outcome.as_ref().map(|()| &*self.readings), b"", out);
            out.push(b'\n');
            return Ok(());
        }
        let Err(error) = outcome else { return self.show() };
        // JSON has one object for each input, but a person can have a card for each ID of a composite key.
        let parts = self.inspector.joined(text.trim());
        if parts.len() > 1 {
            return parts.iter().try_for_each(|(id, _)| self.answer(id, Ok(()), line, out));
        }
        self.has_failed = true;
        failure::complain(
            &line.into_iter().fold(error, |error, line| error.within(format_args!("line {line}"))),
        );
        Ok(())
    }

    fn show(&mut self) -> Result {
        // A year or a month that holds two readings does not choose between them.
        let is_in = |period: &str, reading: &Reading| {
            reading.time_text().is_some_and(|time| time.starts_with(period.trim()))
        };
        let is_ranked = self
            .near
            .as_ref()
            .is_some_and(|near| !self.readings.get(1).is_some_and(|next| is_in(near, next)));
        let card = match &self.cards_in {
            Some(zone) if is_ranked || !disagree(&self.readings) => card::draw(&self.readings, zone),
            _ => card::draw_candidates(&self.readings),
        };
        let gap = if std::mem::replace(&mut self.has_shown, true) { "\n" } else { "" };
        output::show(&format!("{gap}{card}"))
    }
}
