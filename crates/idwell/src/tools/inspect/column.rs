//! Reading the IDs in a table's column, whose first rows tell what they are.

use std::borrow::Cow;

use super::{Leniency, stored_order};
use crate::formats::integer;
use crate::tools::audit::{Auditor, Rounding};
use crate::tools::convert::Form;
use crate::{Error, Id, Inspector, Kind, Layout, Reading, Result, Timestamp};

/// What the caller's user sets to state a kind, a form and a column, such as `--as`. Advice names them.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// For the kind.
    pub kind: &'static str,
    /// For the form.
    pub form: &'static str,
    /// For the column.
    pub column: &'static str,
}

/// The time, or another field, of a column's IDs.
#[derive(Clone, Debug)]
pub struct NewField {
    /// Its name.
    pub name: String,
    /// Its width in bits. None for the time.
    pub bits: Option<u32>,
    /// The length of its longest text in the sample.
    pub length: usize,
}

/// Reads the cells of one column.
#[derive(Clone, Debug)]
pub struct IdCells {
    kind: Kind,
    form: Option<Form>,
    inspector: Inspector,
    readings: Vec<Reading>,
    /// Whether the sample has Snowflakes from long after the epoch, beside which a small number is a serial one.
    has_late_ids: bool,
    serials: u64,
    doubtful: u64,
}

impl IdCells {
    /// Reads cells as the `stated` kind, or else as the one that most of `sample` is.
    ///
    /// # Errors
    /// If no kind fits or several do, and if the sample's UUIDs seem to be in a byte order that is not stated.
    pub fn new(
        sample: &[String],
        stated: Option<Kind>,
        form: Option<Form>,
        settings: Settings,
    ) -> Result<Self> {
        if form.is_none()
            && stated.as_ref().is_none_or(Kind::is_uuid)
            && let Some(order) = stored_order::likely(sample, Timestamp::now())
        {
            let setting = settings.form;
            return Err(Error::argument(format!(
                "the UUIDs seem to be in the byte order of {}",
                order.used_by
            ))
            .with_help(format!(
                "pass {setting} {}, or {setting} hex to read them as they stand",
                order.name
            )));
        }
        let inspector = form.iter().cloned().fold(Inspector::new().leniency(Leniency::Cell), Inspector::form);
        let kind = match stated {
            Some(Kind::Snowflake) => commonest(sample, &inspector.clone().kind(Kind::Snowflake), settings)?,
            Some(kind) => kind,
            None => commonest(sample, &inspector, settings)?,
        };
        let inspector = inspector.kind(kind.clone());
        let is_late = |reading: Reading| matches!(reading.id(), Id::Integer(id) if integer::is_late(id));
        let has_late_ids = sample.iter().flat_map(|cell| inspector.read(cell)).flatten().any(is_late);
        Ok(Self { kind, form, inspector, readings: Vec::new(), has_late_ids, serials: 0, doubtful: 0 })
    }

    /// An audit of such cells.
    ///
    /// # Errors
    /// As [`Auditor::new`].
    pub fn auditor(&self) -> Result<Auditor> {
        Ok(self.form.iter().cloned().fold(Auditor::new(self.kind.clone())?, Auditor::form))
    }

    /// The time and then each field. The kind tells them, except for UUIDs, whose versions in `sample` do.
    pub fn fields(&self, sample: &[String]) -> Vec<NewField> {
        let mut fields = vec![NewField { name: "time".into(), bits: None, length: 0 }];
        let blank = self.kind.resolved().map(|kind| kind.reading(kind.format.id(0.into())));
        for reading in sample.iter().flat_map(|cell| self.inspector.read(cell)).flatten().chain(blank) {
            fields[0].length = fields[0].length.max(reading.time_text().map_or(0, |time| time.len()));
            for (name, value) in reading.fields() {
                let (bits, length) = (Some(reading.field_map.bits_of(name)), value.to_string().len());
                match fields.iter_mut().find(|field| field.name == name) {
                    Some(field) => {
                        (field.bits, field.length) = (field.bits.max(bits), field.length.max(length))
                    }
                    None => fields.push(NewField { name: name.into(), bits, length }),
                }
            }
        }
        fields
    }

    /// Whether the integers in `sample` have lost their last digits.
    pub fn look_rounded(&self, sample: &[String]) -> bool {
        self.auditor().is_ok_and(|mut auditor| {
            sample.iter().all(|cell| auditor.push(cell).is_ok())
                && auditor.finish(Timestamp::now()).rounding != Rounding::None
        })
    }

    /// The layout, if the cells are its integers in decimal.
    pub(super) fn decimal_layout(&self) -> Option<&Layout> {
        match (&self.kind, &self.form) {
            (Kind::Layout(layout), None) if !layout.is_uuid() => Some(layout),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn read(&mut self, cell: &str) -> Result<&Reading> {
        self.inspector.read_into(cell, &mut self.readings)?;
        let reading = &mut self.readings[0];
        if let Id::Integer(id @ ..integer::SERIALS_END) = reading.id() {
            if integer::may_be_serial(&reading.field_map, id) {
                if self.has_late_ids {
                    *reading = Reading::new(Cow::Borrowed(&integer::SERIAL), reading.id());
                } else {
                    self.doubtful += 1;
                }
            }
            self.serials += u64::from(*reading.field_map == integer::SERIAL);
        }
        Ok(reading)
    }

    pub(super) fn take_serial_numbers(&mut self) -> (u64, u64) {
        (std::mem::take(&mut self.serials), std::mem::take(&mut self.doubtful))
    }
}

/// Whether a cell is an ID, in any spelling or in an address.
pub fn is_id(cell: &str) -> bool {
    Inspector::new().leniency(Leniency::Cell).read(cell).is_ok()
}

/// Whether a cell is no more than an ID, of a kind that idwell can make too.
pub fn is_bare_id(cell: &str) -> bool {
    let is_made = |reading: &Reading| !reading.id().format().kind().is_only_read();
    Inspector::new().leniency(Leniency::Bare).read(cell).is_ok_and(|readings| readings.iter().any(is_made))
}

/// The kind that most of `sample` is. Any UUID is [`Kind::Uuid`], since later rows may be of another version.
fn commonest(sample: &[String], inspector: &Inspector, settings: Settings) -> Result<Kind> {
    let Settings { kind: kind_setting, column: column_setting, .. } = settings;
    // Each kind that was seen, how many IDs fit it, and the first reading as that kind.
    let mut tally: Vec<(Kind, usize, Reading)> = Vec::new();
    let mut first_fault = None;
    for text in sample {
        let readings = inspector
            .read(text)
            .or_else(|fault| unrounded(text).map_or(Err(fault), |id| inspector.read(&id)));
        for reading in readings.map_err(|fault| _ = first_fault.get_or_insert(fault)).unwrap_or_default() {
            let Ok(kind) = reading.kind().parse::<Kind>() else { continue };
            let kind = if kind.is_uuid() && !matches!(kind, Kind::Layout(_)) { Kind::Uuid } else { kind };
            match tally.iter_mut().find(|(known, ..)| *known == kind) {
                Some((_, count, _)) => *count += 1,
                None => tally.push((kind, 1, reading)),
            }
        }
    }
    // Early posts have serial numbers in their addresses, and the later ones tell the layout.
    if tally.len() > 1 {
        tally.retain(|(kind, ..)| *kind != Kind::Ticket);
    }
    // Keep each kind with 90% of the best count, so that a few IDs from a wrong clock do not rule the true one out.
    let most = tally.iter().map(|&(_, count, _)| count).max().unwrap_or(0);
    tally.retain(|&(_, count, _)| 10 * count >= 9 * most);
    let error = match &tally[..] {
        [(kind, ..)] => return Ok(kind.clone()),
        [] => match first_fault {
            Some(fault) => Error::id(format!("the column holds no ID of a known kind: {fault}")),
            None => Error::id("the column holds no IDs to tell their kind from"),
        }
        .with_help(format!(
            "name the kind or layout with {kind_setting} (ticket for serial numbers), \
             or another column with {column_setting}"
        )),
        [(first, ..), ..] => {
            let choices = tally.iter().map(|(kind, _, reading)| match reading.time() {
                Some(time) => format!("{kind} (from {:.10})", time.to_string()),
                None => kind.to_string(),
            });
            Error::argument(format!("the IDs could be {}", choices.collect::<Vec<_>>().join(", ")))
                .with_help(format!("say which with {kind_setting}, such as {kind_setting} {first}"))
        }
    };
    Err(error)
}

/// The digits of an ID that a spreadsheet rounded, as to `1.37635E+18`. The ID is lost, but they still show its layout.
pub fn unrounded(text: &str) -> Option<String> {
    let number: f64 = text.contains(['.', ',', 'e', 'E']).then(|| text.replace(',', ".").parse().ok())??;
    (1e15..1.8e19).contains(&number).then(|| format!("{number:.0}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const V4: &str = "919108f7-52d1-4320-9bac-f847db4148a8";
    const V7: &str = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f";

    fn detect(sample: &[&str]) -> Result<Kind> {
        let sample: Vec<_> = sample.iter().map(|&text| text.into()).collect();
        let settings = Settings { kind: "KIND", form: "FORM", column: "COLUMN" };
        IdCells::new(&sample, None, None, settings).map(|cells| cells.kind)
    }

    #[test]
    fn uuids_of_several_versions_are_one_kind() {
        for other in [V7, V4, "00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff"]
        {
            assert_eq!(detect(&[V7, other]).unwrap(), Kind::Uuid, "{other}");
        }
    }

    #[test]
    fn advice_names_the_callers_settings() {
        assert!(detect(&["hello"]).unwrap_err().help().unwrap().ends_with("another column with COLUMN"));
        assert!(
            detect(&["175928847299117063"]).unwrap_err().help().unwrap().starts_with("say which with KIND")
        );
    }
}
