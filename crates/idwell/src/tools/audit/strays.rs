//! Duplicates among the IDs that are not of the column's kind, as after a table moved to another.

use std::collections::HashMap;

use super::{Audit, Duplicate, LISTED};
use crate::Id;
use crate::base::bits::Bits;

#[derive(Debug, Default)]
pub(super) struct Strays {
    /// The first ID of each format and TypeID prefix, from which bits can be made an ID again.
    models: Vec<Id>,
    places: HashMap<Id, u32>,
    /// Each ID as the place of its model and its bits, and then its row.
    rows: Vec<(u32, u32, [u64; 2], u32)>,
}

fn with_bits(model: Id, bits: Bits) -> Id {
    model.format().id(bits).with_prefix_of(if let Id::TypeId(model) = &model { Some(model) } else { None })
}

impl Strays {
    pub fn push(&mut self, id: Id, row: u32) {
        let place = *self.places.entry(with_bits(id, Bits::default())).or_insert_with(|| {
            self.models.push(id);
            self.models.len() as u32 - 1
        });
        let Bits { high, low } = id.bits();
        self.rows.push((place, high, [(low >> 64) as u64, low as u64], row));
    }

    /// Adds the duplicates to those that `audit` already has.
    pub fn report(mut self, audit: &mut Audit) {
        self.rows.sort_unstable();
        for same in
            self.rows.chunk_by(|a, b| (a.0, a.1, a.2) == (b.0, b.1, b.2)).filter(|same| same.len() > 1)
        {
            audit.duplicates += same.len() as u64 - 1;
            let (place, high, [upper, lower], _) = same[0];
            let at = audit.duplicate_ids.partition_point(|listed| listed.rows[1] < same[1].3.into());
            if at < LISTED {
                let bits = Bits { high, low: u128::from(upper) << 64 | u128::from(lower) };
                let id = with_bits(self.models[place as usize], bits);
                let rows = same.iter().take(LISTED).map(|stray| stray.3.into()).collect();
                audit
                    .duplicate_ids
                    .insert(at, Duplicate { id, count: same.len() as u64, rows, node: Vec::new() });
                audit.duplicate_ids.truncate(LISTED);
            }
        }
    }
}
