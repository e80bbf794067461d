//! Writing the time and the fields of each ID in a column as text.

use super::column::{IdCells, NewField};
use crate::base::bits::ones;
use crate::base::codec::ascii;
use crate::base::time::scale::Scale;
use crate::formats::integer;
use crate::{Layout, Result, Role, Segment, Timestamp};

/// Fills a row's new cells from its ID.
#[derive(Clone, Debug)]
pub struct Annotator {
    ids: IdCells,
    fields: Vec<NewField>,
    shifts: Option<Shifts>,
    time: Vec<u8>,
    /// The last tick that the shifts gave, and its text. Neighbouring rows often share them.
    last: (Option<u64>, String),
}

/// A layout of integers whose time and fields are each one run of bits, so that no `Reading` is needed.
#[derive(Clone, Debug)]
struct Shifts {
    highest: u64,
    scale: Scale,
    decimals: usize,
    /// The lowest bit and the mask of the time, and then of each field.
    runs: Vec<(u32, u64)>,
}

impl Shifts {
    fn find(layout: &Layout, fields: &[NewField]) -> Option<Self> {
        let field_map = &layout.field_map;
        let only_run = |is_own: &dyn Fn(&Segment) -> bool| {
            let own: Vec<_> = field_map.placed().filter(|(run, _)| is_own(run)).collect();
            let [(run @ Segment { shift: 0, .. }, place)] = own[..] else { return None };
            Some((place, ones(run.bits) as u64))
        };
        let mut runs = vec![only_run(&|run| run.role == Role::Time)?];
        for field in &fields[1..] {
            runs.push(only_run(&|run| run.name() == field.name)?);
        }
        let (scale, highest) = (field_map.scale?, ones(field_map.width()).try_into().ok()?);
        Some(Self { highest, scale, decimals: scale.decimals(), runs })
    }
}

impl Annotator {
    /// `fields` are those that [`IdCells::fields`] gave.
    pub fn new(ids: IdCells, fields: &[NewField]) -> Self {
        let shifts = ids.decimal_layout().and_then(|layout| Shifts::find(layout, fields));
        Self { ids, fields: fields.to_vec(), shifts, time: Vec::new(), last: (None, String::new()) }
    }

    /// Fills `cells`, which are empty, one for each field.
    ///
    /// # Errors
    /// For a cell that is no ID of the kind.
    pub fn fill(&mut self, cell: &str, cells: &mut [String]) -> Result<()> {
        let mut write_time = |time: Timestamp, decimals, cell: &mut String| {
            self.time.clear();
            time.write(decimals, &mut self.time);
            cell.push_str(ascii(&self.time));
        };
        if let Some(Shifts { highest, scale, decimals, runs }) = &self.shifts
            && let Some(id) =
                integer::decimal(cell).filter(|id| (integer::SERIALS_END..=*highest).contains(id))
        {
            let value = |&(place, mask): &(u32, u64)| id >> place & mask;
            let (tick, (last_tick, text)) = (value(&runs[0]), &mut self.last);
            if last_tick.replace(tick) != Some(tick) {
                text.clear();
                write_time(scale.time_of(tick), *decimals, text);
            }
            cells[0].push_str(text);
            for (run, cell) in runs.iter().zip(cells).skip(1) {
                cell.push_str(itoa::Buffer::new().format(value(run)));
            }
            return Ok(());
        }
        let reading = self.ids.read(cell)?;
        if let (Some(scale), Some(time)) = (reading.field_map.scale, reading.time()) {
            write_time(time, scale.decimals(), &mut cells[0]);
        }
        for (name, value) in reading.fields() {
            if let Some(place) = self.fields.iter().position(|field| field.name == name) {
                cells[place].push_str(itoa::Buffer::new().format(value));
            }
        }
        Ok(())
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

    const LAYOUTS: [&str; 6] = [
        "twitter",
        "discord",
        "instagram",
        "sonyflake",
        "js53",
        "time:41,worker:2,sequence:20,epoch=2025-01-01",
    ];

    proptest! {
        #[test]
        fn shifts_give_what_a_reading_gives(bits: u64, dropped in 0..64_u32, spelling in "0{0,2}#[n ]?") {
            let ids = [0, 1, 1 << 30, 0].map(|change| (bits >> dropped) ^ change);
            let column = ids.map(|id| spelling.replace('#', &id.to_string()));
            for layout in LAYOUTS {
                let settings = Settings { kind: "", form: "", column: "" };
                let sample = [(1_u64 << 50).to_string()];
                let ids = IdCells::new(&sample, Some(layout.parse().unwrap()), None, settings).unwrap();
                let fields = ids.fields(&sample);
                let quick = Annotator::new(ids, &fields);
                prop_assert!(quick.shifts.is_some(), "{}", layout);
                let [general, quick] = [Annotator { shifts: None, ..quick.clone() }, quick].map(|mut annotator| {
                    column.each_ref().map(|cell| {
                        let mut cells = vec![String::new(); fields.len()];
                        let outcome = annotator.fill(cell, &mut cells).map_err(|error| error.to_string());
                        (outcome, cells, annotator.take_serial_numbers())
                    })
                });
                prop_assert_eq!(quick, general);
            }
        }
    }
}
