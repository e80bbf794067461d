//! Which rows belong to which node.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::column::{Column, Mark};
use super::links::{hasher, link};
use super::masks::Masks;
use super::{Audit, LISTED, NodeActivity, RowOrder};

const NONE: u32 = u32::MAX;
/// Node numbers up to this wide index a table directly.
const NARROW_BITS: u32 = 22;
const TIMELINE_PARTS: u64 = 40;
/// A clock is seldom set back this often, but two clocks that take turns look so.
const SHARED_STEPS: u32 = 5;
const SHARED_DUPLICATES: u32 = 3;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub rows: u32,
    pub duplicates: u32,
    /// Duplicates in the node's latest tick. Two processes make those; a clock that steps back repeats older IDs.
    pub twins: u32,
    pub steps: u32,
}

#[derive(Debug)]
pub(super) struct Nodes {
    /// For each row, the last before it that has its node and is no duplicate.
    previous: Vec<u32>,
    /// For each row, its node's place in `tallies`.
    places: Vec<u32>,
    pub tallies: Vec<Tally>,
}

fn members(column: &Column) -> impl Iterator<Item = usize> + Clone {
    (0..column.len()).filter(|&row| matches!(column.marks[row], Mark::First | Mark::Duplicate))
}

impl Nodes {
    pub fn new(column: &Column, masks: &Masks) -> Self {
        let node = |row| column.head(row) & masks.node;
        let mut previous = vec![NONE; column.len()];
        let low = masks.node.trailing_zeros() % 128;
        if masks.node >> low >> NARROW_BITS == 0 {
            let mut lasts = vec![NONE; (masks.node >> low) as usize + 1];
            for row in members(column) {
                previous[row] = std::mem::replace(&mut lasts[(node(row) >> low) as usize], row as u32);
            }
        } else {
            let hash = hasher();
            link(
                members(column),
                |row| hash(&[(node(row) >> 64) as u64, node(row) as u64]),
                |a, b| node(a) == node(b),
                |row, before| previous[row] = before as u32,
            );
        }
        let (mut places, mut tallies) = (vec![0; column.len()], Vec::<Tally>::new());
        for row in members(column) {
            let before = previous[row] as usize;
            if previous[row] == NONE {
                places[row] = tallies.len() as u32;
                tallies.push(Tally::default());
            } else {
                places[row] = places[before];
                if column.marks[before] == Mark::Duplicate {
                    previous[row] = previous[before];
                }
            }
            let tally = &mut tallies[places[row] as usize];
            tally.rows += 1;
            if column.marks[row] == Mark::Duplicate {
                let tick = |row| masks.tick(column.head(row));
                tally.duplicates += 1;
                tally.twins += u32::from(previous[row] != NONE && tick(row) == tick(previous[row] as usize));
            }
        }
        Self { previous, places, tallies }
    }

    #[inline(always)]
    pub fn previous(&self, row: usize) -> Option<usize> {
        (self.previous[row] != NONE).then_some(self.previous[row] as usize)
    }

    /// The node's rows before `row`, the latest first.
    pub fn before(&self, row: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.previous(row), |&row| self.previous(row))
    }

    #[inline(always)]
    pub fn place(&self, row: usize) -> usize {
        self.places[row] as usize
    }

    /// Fills in all that the report says of nodes. `span` is the period's first and last ticks.
    pub fn report(&self, column: &Column, masks: &Masks, (first, last): (u64, u64), audit: &mut Audit) {
        audit.nodes = if masks.node == 0 { 0 } else { self.tallies.len() as u64 };
        for duplicate in &mut audit.duplicate_ids {
            let row = duplicate.rows[0] as usize - 1;
            if column.marks[row] == Mark::First {
                duplicate.node = masks.node_fields(column.head(row));
            }
        }
        let repeating = self.tallies.iter().filter(|tally| tally.duplicates > 0).count();
        // Where most nodes repeat, rows were more likely copied. Amid disorder, an unseen step may be the cause.
        let repeats_tell = repeating * 2 <= self.tallies.len()
            && matches!(audit.order, RowOrder::Arrival | RowOrder::Sorted);
        let is_shared = |tally: Tally| {
            tally.steps >= SHARED_STEPS
                || (masks.is_serial
                    && repeats_tell
                    && tally.steps == 0
                    && tally.twins >= SHARED_DUPLICATES
                    && tally.twins > tally.duplicates / 2)
        };
        let mut listed = vec![u8::MAX; self.tallies.len()];
        for (at, place) in self.most_notable().into_iter().enumerate() {
            let tally = self.tallies[place];
            listed[place] = at as u8;
            audit.activity.push(NodeActivity {
                node: Vec::new(),
                rows: tally.rows.into(),
                duplicates: tally.duplicates.into(),
                steps: tally.steps.into(),
                is_shared: is_shared(tally),
                timeline: vec![0; (last - first).saturating_add(1).min(TIMELINE_PARTS) as usize],
            });
        }
        let parts = audit.activity.first().map_or(0, |activity| activity.timeline.len());
        let parts_per_tick = parts as f64 / ((last - first) as f64 + 1.0);
        for row in members(column) {
            let id = column.head(row);
            if let Some(activity) = audit.activity.get_mut(usize::from(listed[self.place(row)])) {
                if self.previous[row] == NONE {
                    activity.node = masks.node_fields(id);
                }
                let part = (masks.tick(id).saturating_sub(first) as f64 * parts_per_tick) as usize;
                activity.timeline[part.min(parts - 1)] += 1;
            }
            if masks.sequence != 0
                && id & masks.sequence == masks.sequence
                && column.marks[row] == Mark::First
            {
                audit.full_ticks += u64::from(self.ends_full_tick(column, masks, row));
            }
        }
    }

    /// Some generators never reset their sequence, so its top value alone proves nothing. One that starts each tick
    /// at random still uses half of it.
    fn ends_full_tick(&self, column: &Column, masks: &Masks, row: usize) -> bool {
        let half = (masks.sequence >> masks.sequence.trailing_zeros() >> 1) as usize;
        let tick = masks.tick(column.head(row));
        self.before(row).take(half).take_while(|&row| masks.tick(column.head(row)) == tick).count() == half
    }

    fn most_notable(&self) -> Vec<usize> {
        let mut best = BinaryHeap::with_capacity(LISTED + 1);
        for (place, tally) in self.tallies.iter().enumerate() {
            let rank = (Reverse((tally.steps, tally.duplicates, tally.rows)), place);
            if best.len() < LISTED {
                best.push(rank);
            } else if let Some(mut worst) = best.peek_mut().filter(|worst| rank < **worst) {
                *worst = rank;
            }
        }
        best.into_sorted_vec().into_iter().map(|(_, place)| place).collect()
    }
}
