//! Telling a clock that stepped back from rows that are out of order.

use super::column::{Column, Mark};
use super::masks::Masks;
use super::nodes::Nodes;
use super::{Audit, BackwardStep, RowOrder};

const LISTED_STEPS: usize = 1000;
/// The rows on each side of a seam that must agree that it is one.
const WITNESSES: usize = 8;
/// The fewest rows that are taken for one process's turn on a node.
const TURN: usize = 16;

/// How time moves between pairs of rows.
#[derive(Default)]
struct Moves {
    pairs: u64,
    forward: u64,
    back: u64,
    ticks_back: u128,
}

impl Moves {
    #[inline(always)]
    fn add(&mut self, from: u64, to: u64) {
        self.pairs += 1;
        self.forward += u64::from(to > from);
        self.back += u64::from(to < from);
        self.ticks_back += u128::from(from.saturating_sub(to));
    }

    fn mostly_fall(&self) -> bool {
        self.back >= 2 && self.back > 3 * self.forward
    }

    /// Whether time falls once in `moves` or more often.
    fn fall_once_in(&self, moves: u64) -> bool {
        self.back >= 3 && self.back * moves >= self.back + self.forward
    }

    /// Whether the average fall is a good part of `span`.
    fn fall_far(&self, span: u64) -> bool {
        self.ticks_back * 8 >= u128::from(span) * u128::from(self.back)
    }
}

struct Rows<'a> {
    column: &'a Column,
    masks: &'a Masks,
}

/// Notes the order of rows that are not sorted, and the steps that it leaves to be believed.
pub(super) fn judge(column: &Column, masks: &Masks, nodes: &mut Nodes, audit: &mut Audit) {
    let rows = Rows { column, masks };
    let (mut file, mut own, mut steps) = (Moves::default(), Moves::default(), Moves::default());
    let (mut last_tick, mut seam) = (None, None);
    for (row, id) in column.first_heads() {
        let tick = masks.tick(id);
        if let Some(last) = last_tick.replace(tick) {
            file.add(last, tick);
            if tick < last && (!masks.is_serial || rows.all_step_back(row)) {
                seam = Some(row);
            }
        }
        let Some(previous) = nodes.previous(row).filter(|_| masks.is_serial) else { continue };
        let from = rows.tick(previous);
        own.add(from, tick);
        if tick < from {
            if seam.is_some_and(|seam| previous < seam) {
                continue;
            }
            if rows.fills_a_silence(nodes, row) {
                seam = Some(row);
                continue;
            }
            let place = nodes.place(row);
            nodes.tallies[place].steps += 1;
            if audit.backward_steps.len() < LISTED_STEPS {
                audit.backward_steps.push(rows.step(row, previous));
            }
        }
        steps.add(from, tick);
    }
    let span = rows.usual_span();
    let stepping = nodes.tallies.iter().filter(|node| node.steps > 0).count();
    let able = nodes.tallies.iter().filter(|node| node.rows - node.duplicates > 1).count();
    // Clocks differ between nodes, so the file as a whole is asked only where nodes have too few rows to tell.
    let is_sparse = own.pairs * 2 <= file.pairs;
    audit.order = if own.mostly_fall() || (is_sparse && file.mostly_fall()) {
        RowOrder::Reversed
    } else if (is_sparse && file.fall_once_in(4) && file.fall_far(span))
        || (stepping * 3 > able && steps.fall_once_in(50) && (stepping >= 3 || steps.fall_far(span)))
    {
        RowOrder::Shuffled
    } else if seam.is_some() {
        RowOrder::Joined
    } else {
        RowOrder::Arrival
    };
    if matches!(audit.order, RowOrder::Reversed | RowOrder::Shuffled) {
        audit.backward_steps.clear();
        nodes.tallies.iter_mut().for_each(|node| node.steps = 0);
    } else {
        audit.steps = steps.back;
    }
}

impl Rows<'_> {
    #[inline(always)]
    fn tick(&self, row: usize) -> u64 {
        self.masks.tick(self.column.head(row))
    }

    /// The ticks that the middle four fifths of the IDs cover, which a few wild ones cannot stretch.
    fn usual_span(&self) -> u64 {
        let mut ticks: Vec<_> = self.column.sample().map(|row| self.tick(row)).collect();
        ticks.sort_unstable();
        let middle = &ticks[ticks.len() / 10..ticks.len() - ticks.len() / 10];
        middle.last().zip(middle.first()).map_or(0, |(last, first)| last - first)
    }

    /// Whether several nodes go back together at `row`, as where one export follows another.
    fn all_step_back(&self, row: usize) -> bool {
        let column = self.column;
        let is_first = |row: &usize| column.marks[*row] == Mark::First;
        let before = (row.saturating_sub(WITNESSES)..row).filter(is_first);
        let after = (row..column.len().min(row + WITNESSES)).filter(is_first);
        let node = |row| column.head(row) & self.masks.node;
        let here = self.tick(row);
        let Some(floor) = before
            .clone()
            .try_fold(u64::MAX, |floor, row| Some(floor.min(self.tick(row))).filter(|&floor| here < floor))
        else {
            return false;
        };
        after.clone().all(|row| self.tick(row) < floor)
            && after.clone().any(|other| node(other) != node(row))
            && before.clone().map(node).min() != before.map(node).max()
    }

    /// Whether the rows from `row` on are one node's alone, and lie in stretches where its last run has no IDs.
    ///
    /// Processes that held a node in turn leave that when their outputs are joined. A clock that is set back goes
    /// over used time again.
    fn fills_a_silence(&self, nodes: &Nodes, row: usize) -> bool {
        let goes_on = |&next: &usize| {
            self.column.marks[next] == Mark::First
                && nodes.previous(next) == Some(next - 1)
                && self.tick(next) >= self.tick(next - 1)
        };
        let mut end = row + 1 + (row + 1..self.column.len()).take_while(goes_on).count();
        if end - row < TURN {
            return false;
        }
        // The two runs are merged from their ends.
        let mut ceiling = u64::MAX;
        for tick in nodes.before(row).map(|earlier| self.tick(earlier)) {
            if tick > ceiling || end == row {
                break;
            }
            ceiling = tick;
            let later = (row..end).rev().take_while(|&next| self.tick(next) > tick).count();
            end -= later;
            if (1..TURN).contains(&later) || (end > row && self.tick(end - 1) == tick) {
                return false;
            }
        }
        true
    }

    fn step(&self, row: usize, previous: usize) -> BackwardStep {
        let id = self.column.head(row);
        let time = self.masks.time(id);
        BackwardStep {
            row: row as u64 + 1,
            previous_row: previous as u64 + 1,
            time,
            by: self.masks.time(self.column.head(previous)).since(time),
            node: self.masks.node_fields(id),
        }
    }
}
