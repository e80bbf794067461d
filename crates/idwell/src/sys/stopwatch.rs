//! A lower bound on the cycle counter's rate, learnt from the clock readings that generators make anyway.

/// A reading of both clocks, between two readings of the counter.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub before: u64,
    pub after: u64,
    pub steady_ns: u64,
    pub wall_ns: u64,
}

/// Too low a rate costs a clock reading; too high a rate would give a stale time. So every doubt lowers it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rate {
    anchor: Option<Sample>,
    /// Cycles in 2^20 ns, over each of the last two intervals. One may span a suspend or a counter reset.
    recent: [u64; 2],
}

const SHORTEST_INTERVAL_NS: u64 = 500_000;
const UNIT_SHIFT: u32 = 20;

impl Rate {
    pub const UNKNOWN: Self = Self { anchor: None, recent: [0; 2] };

    pub fn observe(&mut self, sample: Sample) {
        if let Some(anchor) = self.anchor {
            // The monotonic clock stops during a suspend, while the wall clock and the counter may not.
            let steady_ns = sample.steady_ns.saturating_sub(anchor.steady_ns);
            let elapsed_ns = steady_ns.max(sample.wall_ns.saturating_sub(anchor.wall_ns));
            if elapsed_ns < SHORTEST_INTERVAL_NS {
                return;
            }
            let cycles = u128::from(sample.before.saturating_sub(anchor.after));
            let rate = u32::try_from((cycles << UNIT_SHIFT) / u128::from(elapsed_ns)).unwrap_or(0);
            self.recent = [self.recent[1], rate.into()];
        }
        self.anchor = Some(sample);
    }

    /// A number of cycles that surely pass within `ns`, with a margin for a clock that is being slewed.
    pub fn cycles_within(&self, ns: u32) -> u64 {
        let cycles = (self.recent[0].min(self.recent[1]) * u64::from(ns)) >> UNIT_SHIFT;
        cycles - cycles / 16
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: u64 = 1_000_000;

    /// What a 3 GHz counter is believed to count in 1 ms, after each step of (cycles, monotonic ns, wall ns).
    fn beliefs(steps: &[(i64, u64, i64)]) -> Vec<u64> {
        let mut sample = Sample { before: 1 << 50, after: 1 << 50, steady_ns: 0, wall_ns: 1 << 60 };
        let mut rate = Rate::UNKNOWN;
        rate.observe(sample);
        let believe = |&(cycles, steady_ns, wall_ns): &(i64, u64, i64)| {
            sample.before = sample.before.wrapping_add_signed(cycles);
            sample.after = sample.before;
            sample.steady_ns += steady_ns;
            sample.wall_ns = sample.wall_ns.wrapping_add_signed(wall_ns);
            rate.observe(sample);
            rate.cycles_within(MS as u32)
        };
        steps.iter().map(believe).collect()
    }

    #[test]
    fn no_fault_makes_a_millisecond_seem_longer_than_it_is() {
        let (normal, hour) = ((3 * MS as i64, MS, MS as i64), 3_600_000 * MS as i64);
        let faults = [
            ("a suspend while the counter runs", (3 * hour, MS, hour)),
            ("a suspend while the counter stops", (3 * MS as i64, MS, hour)),
            ("a suspend that resets the counter", (-(1 << 49), MS, hour)),
            ("a move to a host whose counter is ahead", (1 << 30, MS, MS as i64)),
            ("a step back", (3 * MS as i64, MS, -hour)),
            ("a step forward", (3 * MS as i64, MS, hour)),
        ];
        for (name, fault) in faults {
            let believed = beliefs(&[normal, normal, fault, normal, normal]);
            assert_eq!(believed[0], 0, "one interval is not enough");
            assert!(believed.iter().all(|&cycles| cycles < 3 * MS), "{name}: {believed:?}");
            assert!(believed[4] > 2_800_000, "{name} is forgotten: {believed:?}");
        }
    }
}
