//! Which of a generator's slots a thread issues from.
//!
//! Each thread has a home slot, which it tries first. That is the first slot until the thread loses a race, and then
//! the one after the slot where it lost. So busy threads part, and calls that never meet fill the slots in order.
//!
//! The home is only a hint, and every promise is the gate's. So all generators share it, a forked child may inherit
//! it, and a task may move to a thread with another.

use std::cell::Cell;
use std::sync::Arc;

use idwell::internal::issuing::{Gate, Run, Word};

thread_local! {
    // It has no destructor, so it works while the thread is being torn down.
    static HOME: Cell<usize> = const { Cell::new(0) };
}

/// Issues from 1 to `want` IDs at the tick `now`, unless every gate would take a wait or an error.
#[inline(always)]
pub(super) fn take(gates: &[Arc<Gate>], now: i64, want: u64) -> Option<Run> {
    take_from(HOME.get(), |slot| HOME.set(slot), gates, now, want)
}

/// As [`take`], for a thread whose home is `home`, and is changed by `move_to`.
#[inline(always)]
pub(crate) fn take_from<W: Word>(
    home: usize,
    move_to: impl Fn(usize),
    gates: &[Arc<Gate<W>>],
    now: i64,
    want: u64,
) -> Option<Run> {
    let after = |slot: usize| if slot + 1 == gates.len() { 0 } else { slot + 1 };
    // A generator with more slots may have chosen the home.
    let mut slot = home.min(gates.len().checked_sub(1)?);
    for _ in gates {
        // A race for a lone slot must not undo the choice that was made for another generator.
        let on_race = || {
            if gates.len() > 1 {
                move_to(after(slot));
            }
        };
        if let Some(run) = gates[slot].take_noting(now, want, on_race) {
            return Some(run);
        }
        slot = after(slot);
    }
    None
}

#[cfg(test)]
mod tests {
    use idwell::internal::issuing::IntegerLayout;

    use super::*;

    /// Three gates, on the nodes 0 to 2, each with two IDs a tick and the span 10..20.
    fn gates() -> [Arc<Gate>; 3] {
        let layout = IntegerLayout::new(&"time:41,worker:2,sequence:1,epoch=0".parse().unwrap()).unwrap();
        [0, 1, 2].map(|node| {
            let gate = Gate::new(&layout, 100, false);
            assert!(gate.open(layout.node_bits(node), 10, 20));
            Arc::new(gate)
        })
    }

    /// The node of each ID that the tick `now` has left.
    fn nodes(home: usize, gates: &[Arc<Gate>], now: i64) -> Vec<u64> {
        let stay = |_| panic!("only a lost race moves a thread");
        std::iter::from_fn(|| take_from(home, stay, gates, now, 1)).map(|run| run.first >> 1 & 3).collect()
    }

    #[test]
    fn a_thread_starts_each_tick_at_home_and_can_use_every_slot() {
        for (home, order) in [(0, [0, 0, 1, 1, 2, 2]), (2, [2, 2, 0, 0, 1, 1]), (7, [2, 2, 0, 0, 1, 1])] {
            let gates = gates();
            assert_eq!([nodes(home, &gates, 10), nodes(home, &gates, 11)], [order; 2]);
        }
    }

    #[test]
    fn a_home_with_no_span_is_passed_over_until_it_has_one() {
        let (home, gates) = (1, gates());
        gates[1].close();
        assert_eq!(nodes(home, &gates, 10), [2, 2, 0, 0]);
        assert!(gates[1].open(3 << 1, 11, 20));
        assert_eq!(nodes(home, &gates, 11), [3, 3, 2, 2, 0, 0]);
    }
}
