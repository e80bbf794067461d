//! How a sequence holds a tick and a counter: `tick << guard | counter`.
//!
//! Databases keep that value, so the sequence's name and the guard's width are fixed for good. Both follow from
//! [`IntegerLayout::key`] and the node alone.

use idwell::internal::issuing::IntegerLayout;
use idwell::{Error, Result, Timestamp};

/// A server has fewer than 2^18 sessions.
const SESSION_BITS: u32 = 18;
/// 2200-01-01. Ticks after it need no room, and the guard gets their bits.
const HORIZON: Timestamp = Timestamp::from_unix_ms(7_258_118_400_000);

#[derive(Debug)]
pub(super) struct Packing {
    /// How many bits lie below the tick. Only a counter that fits the sequence field makes an ID; the bits above that
    /// take up what sessions add while another moves the tick on.
    pub guard: u32,
    pub tick_us: u128,
    /// The first tick that the function cannot issue.
    pub end_tick: i64,
}

impl Packing {
    pub fn of(layout: &IntegerLayout) -> Result<Self> {
        let (name, tick) = (layout.layout().name(), layout.scale().tick());
        if !tick.as_nanos().is_multiple_of(1000) {
            return Err(Error::argument(format!("a tick of {name} is no whole number of microseconds"))
                .with_help("PostgreSQL's clock counts in those; use a layout with a longer tick"));
        }
        let IntegerLayout { time_shift, sequence_bits, .. } = *layout;
        let bits_of = |tick: i64| i64::BITS - tick.max(1).leading_zeros();
        let (needed, horizon) = (sequence_bits.max(SESSION_BITS) + 1, layout.scale().tick_of(HORIZON));
        let (guard, tick_bits) =
            (needed.max(time_shift).max(63 - bits_of(horizon)), bits_of(horizon.min(layout.end_tick() - 1)));
        if tick_bits + guard > 63 {
            return Err(Error::argument(format!(
                "{name} leaves no room for the guard: a sequence has 63 bits, its ticks take {tick_bits}, and its \
                 counter with the guard needs {needed}"
            ))
            .with_help("use a layout with a longer tick, or with fewer sequence bits"));
        }
        Ok(Self { guard, tick_us: tick.as_micros(), end_tick: layout.end_tick().min(1 << (63 - guard)) })
    }

    /// The highest counter to which every other session can add one with no carry.
    pub fn safe_counter(&self) -> u64 {
        (1 << self.guard) - (1 << SESSION_BITS)
    }

    /// The sequence's greatest value.
    pub fn last_state(&self) -> i128 {
        (i128::from(self.end_tick) << self.guard) - 1
    }

    /// The sequence's value at the start of `tick`, or its greatest.
    pub fn state_at(&self, tick: i64) -> i128 {
        (i128::from(tick) << self.guard).min(self.last_state())
    }
}

pub(super) fn sequence_name(layout: &IntegerLayout, node: u64) -> String {
    // FNV-1a, since the key itself can be longer than a name may be.
    let hash = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("idwell_{node}_{:016x}", layout.key().bytes().fold(0xcbf2_9ce4_8422_2325, hash))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(text: &str) -> IntegerLayout {
        IntegerLayout::of(&text.parse().unwrap()).unwrap()
    }

    #[test]
    fn the_sequences_name_and_its_guard_are_exactly_so() {
        assert_eq!(sequence_name(&layout("twitter"), 1023), "idwell_1023_ca52347e8e4e4d60");
        let kinds = ["twitter", "sonyflake", "js53", "time:31,sequence:12,epoch=2025-01-01,tick=1s"];
        assert_eq!(kinds.map(|kind| Packing::of(&layout(kind)).unwrap().guard), [22, 24, 20, 30]);
        assert_eq!(Packing::of(&layout("time:41,sequence:8,tick=100us,epoch=2026-01-01")).unwrap().guard, 19);
    }

    #[test]
    fn a_layout_without_room_is_refused_with_the_reason() {
        for (kind, reason) in [
            (
                "time:41,sequence:22,epoch=2025-01-01",
                "ticks take 41, and its counter with the guard needs 23",
            ),
            ("time:52,sequence:4,epoch=2025-01-01,tick=1us", "no room for the guard"),
            ("time:43,sequence:4,epoch=2025-01-01,tick=1000500ns", "microseconds"),
        ] {
            assert!(Packing::of(&layout(kind)).unwrap_err().to_string().contains(reason), "{kind}");
        }
    }
}
