//! Writing the time and the fields of each ID in a column as text.

use super::column::{IdCells, NewField};
use crate::base::bits::ones;
use crate::base::codec::{ascii, decimal};
use crate::base::time::scale::Scale;
use crate::formats::integer;
use crate::{Layout, Result, Role, Segment};

/// Fills a row's new cells from its ID.
#[derive(Clone, Debug)]
pub struct Annotator {
    ids: IdCells,
    fields: Vec<NewField>,
    shifts: Option<Shifts>,
    time: Vec<u8>,
}

/// A layout of integers whose time and fields are each one run of bits, so that no `Reading` is needed.
#[derive(Clone, Debug)]
struct Shifts {
    highest: u64,
    scale: Scale,
    decimals: usize,
    time: Run,
    fields: Vec<Run>,
    /// The last tick, and its text. Neighbouring rows often share them.
    last: (Option<u64>, Vec<u8>),
}

#[derive(Clone, Copy, Debug)]
struct Run {
    lowest_bit: u32,
    mask: u64,
}

impl Run {
    #[inline]
    fn of(self, id: u64) -> u64 {
        id >> self.lowest_bit & self.mask
    }
}

impl Shifts {
    fn find(layout: &Layout, fields: &[NewField]) -> Option<Self> {
        let field_map = &layout.field_map;
        let only_run = |is_own: &dyn Fn(&Segment) -> bool| {
            let own: Vec<_> = field_map.placed().filter(|(run, _)| is_own(run)).collect();
            let [(run @ Segment { shift: 0, .. }, place)] = own[..] else { return None };
            Some(Run { lowest_bit: place, mask: ones(run.bits) as u64 })
        };
        let time = only_run(&|run| run.role == Role::Time)?;
        let fields = fields[1..]
            .iter()
            .map(|field| only_run(&|run| run.name() == field.name))
            .collect::<Option<_>>()?;
        let (scale, highest) = (field_map.scale?, ones(field_map.width()).try_into().ok()?);
        Some(Self { highest, scale, decimals: scale.decimals(), time, fields, last: (None, Vec::new()) })
    }

    /// The ID in `cell`, if it is bare digits and too large for a serial number.
    #[inline]
    fn id(&self, cell: &str) -> Option<u64> {
        integer::decimal(cell).filter(|id| (integer::SERIALS_END..=self.highest).contains(id))
    }

    #[inline]
    fn time_text(&mut self, id: u64) -> &[u8] {
        let (tick, (last_tick, text)) = (self.time.of(id), &mut self.last);
        if last_tick.replace(tick) != Some(tick) {
            text.clear();
            self.scale.time_of(tick).write(self.decimals, text);
        }
        text
    }
}

impl Annotator {
    /// `fields` are those that [`IdCells::fields`] gave.
    pub fn new(ids: IdCells, fields: &[NewField]) -> Self {
        let shifts = ids.decimal_layout().and_then(|layout| Shifts::find(layout, fields));
        Self { ids, fields: fields.to_vec(), shifts, time: Vec::new() }
    }

    /// Fills `cells`, which are empty, one for each field.
    ///
    /// # Errors
    /// For a cell that is no ID of the kind.
    pub fn fill(&mut self, cell: &str, cells: &mut [String]) -> Result<()> {
        if let Some(shifts) = &mut self.shifts
            && let Some(id) = shifts.id(cell)
        {
            cells[0].push_str(ascii(shifts.time_text(id)));
            for (run, cell) in shifts.fields.iter().zip(&mut cells[1..]) {
                cell.push_str(itoa::Buffer::new().format(run.of(id)));
            }
            return Ok(());
        }
        let reading = self.ids.read(cell)?;
        if let (Some(scale), Some(time)) = (reading.field_map.scale, reading.time()) {
            self.time.clear();
            time.write(scale.decimals(), &mut self.time);
            cells[0].push_str(ascii(&self.time));
        }
        for (name, value) in reading.fields() {
            if let Some(place) = self.fields.iter().position(|field| field.name == name) {
                cells[place].push_str(itoa::Buffer::new().format(value));
            }
        }
        Ok(())
    }

    /// Appends the cells that [`fill`](Self::fill) would give, each after `delimiter`, if `cell` is a plain
    /// Snowflake and each of them begins with a digit. Otherwise it does nothing, and returns false.
    #[inline]
    pub fn append(&mut self, cell: &str, delimiter: u8, out: &mut Vec<u8>) -> bool {
        let Some(shifts) = &mut self.shifts else { return false };
        let Some(id) = shifts.id(cell) else { return false };
        // A year past 9999 has a sign.
        let time @ [b'0'..=b'9', ..] = shifts.time_text(id) else { return false };
        out.push(delimiter);
        out.extend_from_slice(time);
        for run in &shifts.fields {
            out.push(delimiter);
            decimal::write(run.of(id), out);
        }
        true
    }

    /// Since the last call: how many cells were serial numbers and got no time, and how many got the epoch's time
    /// but may be such.
    pub fn take_serial_numbers(&mut self) -> (u64, u64) {
        self.ids.take_serial_numbers()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::column::Settings;
    use super::*;

    const LAYOUTS: [&str; 7] = [
        "time:45,worker:8,sequence:10,epoch=2025-01-01,tick=1s",
        "twitter",
        "discord",
        "instagram",
        "sonyflake",
        "js53",
        "time:41,worker:2,sequence:20,epoch=2025-01-01",
    ];

    fn annotator(layout: &str) -> (Annotator, usize) {
        let settings = Settings { kind: "", form: "", column: "" };
        let sample = [(1_u64 << 50).to_string()];
        let ids = IdCells::new(&sample, Some(layout.parse().unwrap()), None, settings).unwrap();
        let fields = ids.fields(&sample);
        (Annotator::new(ids, &fields), fields.len())
    }

    #[test]
    fn a_plain_snowflake_is_appended() {
        let mut line = Vec::new();
        assert!(annotator("discord").0.append("175928847299117063", b';', &mut line));
        assert_eq!(ascii(&line), ";2016-04-30T11:18:25.796Z;1;0;7");
    }

    proptest! {
        #[test]
        fn shifts_give_what_a_reading_gives(bits: u64, dropped in 0..64_u32, spelling in "0{0,2}#[n ]?") {
            let ids = [0, 1, 1 << 30, 0].map(|change| (bits >> dropped) ^ change);
            let column = ids.map(|id| spelling.replace('#', &id.to_string()));
            for layout in LAYOUTS {
                let (quick, width) = annotator(layout);
                prop_assert!(quick.shifts.is_some(), "{}", layout);
                let [general, quick] = [Annotator { shifts: None, ..quick.clone() }, quick].map(|mut annotator| {
                    column.each_ref().map(|cell| {
                        let (mut cells, mut line) = (vec![String::new(); width], Vec::new());
                        let is_appended = annotator.append(cell, b';', &mut line);
                        let outcome = annotator.fill(cell, &mut cells).map_err(|error| error.to_string());
                        let joined = if is_appended { format!(";{}", cells.join(";")) } else { String::new() };
                        assert_eq!(ascii(&line), joined);
                        assert!(!joined.contains('+'));
                        (outcome, cells, annotator.take_serial_numbers())
                    })
                });
                prop_assert_eq!(quick, general);
            }
        }
    }
}
