//! IDs for a unit test, one at a time: from a seed, at whatever time the test's clock tells.

use std::borrow::Cow;
use std::collections::HashMap;

use super::MakerOptions;
use super::seeded::{Mould, SplitMix};
use crate::base::bits::{Bits, ones};
use crate::formats::common::fields::Role;
use crate::formats::common::making::Making;
use crate::formats::common::resolved::Resolved;
use crate::formats::uuid::parts::v8_from_parts;
use crate::{Error, ErrorKind, Id, Kind, Result, Timestamp, Uuid};

/// The most free bits that count the IDs of a tick. Any below them are drawn.
const COUNTER_BITS: u32 = 20;

/// Gives the same IDs for the same seed, calls and times. None repeats, however the time stands still or jumps.
#[derive(Debug)]
pub struct Fakes {
    seed: u64,
    /// Each kind draws for itself, so that a new call for one does not change the IDs of the others.
    streams: HashMap<(String, Mould), Stream>,
    v8_draws: SplitMix,
}

#[derive(Debug)]
struct Stream {
    draws: SplitMix,
    ticks: HashMap<u64, Usage>,
}

#[derive(Debug)]
struct Usage {
    count: u64,
    /// The ticks from this one up to that one are full.
    full_until: u64,
}

impl Fakes {
    /// None has been made yet.
    pub fn new(seed: u64) -> Self {
        Self { seed, streams: HashMap::new(), v8_draws: SplitMix::new(!seed) }
    }

    /// The next ID of `kind`, for the options' time or else for `now`. A full tick spills into the next.
    ///
    /// # Errors
    /// For an option that the kind cannot use, or a time that it cannot hold.
    pub fn next(&mut self, kind: &Kind, options: &MakerOptions, now: Timestamp) -> Result<Id> {
        let resolved = kind.resolve()?;
        let made =
            resolved.made_as().map_or(resolved.clone(), |layout| Resolved::of_layout(Cow::Borrowed(layout)));
        options.check_all_apply_to(&made)?;
        let mould = Mould::new(&made, &self.with_node(&made, options)?);
        // A preset and its text are one layout, and must share their counts.
        let name = made.layout.as_ref().map_or_else(|| made.name().into(), ToString::to_string);
        let seed = name.bytes().fold(self.seed, |seed, byte| SplitMix::new(seed ^ u64::from(byte)).draw());
        let fresh = || Stream { draws: SplitMix::new(seed), ticks: HashMap::new() };
        let stream = self.streams.entry((name, mould)).or_insert_with(fresh);

        let (mut bits, mut free) = (Bits::default(), stream.draws.wide());
        let field_map = made.fields();
        if field_map.scale.is_some() {
            let free_bits = mould.room().count_ones();
            // A caller may replace the clock sequence of a v1 or v6, so only its time can tell it apart.
            let is_by_time = matches!(made.format.making, Making::Gregorian(_));
            let counter_bits = if is_by_time { 0 } else { free_bits.min(COUNTER_BITS) };
            let dropped = field_map.dropped_time_bits();
            let asked = field_map.tick_at(options.at.unwrap_or(now)).map_err(|error| {
                if options.at.is_some() { error } else { error.with_kind(ErrorKind::Clock) }
            })?;
            let (tick, count) = stream.take(asked >> dropped, 1 << counter_bits);
            let last = made.layout.as_ref().map_or(field_map.last_tick(), |layout| layout.last_tick());
            if tick << dropped > last {
                return Err(Error::new(ErrorKind::Exhausted, format!("{kind} has run out of time bits")));
            }
            bits =
                field_map.pack(|field| if field.role == Role::Time { (tick << dropped).into() } else { 0 });
            let drawn = free_bits - counter_bits;
            free = u128::from(count) << drawn | free & ones(drawn);
        }
        bits.low |= mould.fill(free);
        Ok(resolved.format.id(bits).with_prefix_of(options.prefix_model()?.as_ref()))
    }

    /// A v8 UUID from its three parts. Each that is not given is drawn.
    pub fn v8(&mut self, parts: [Option<u64>; 3]) -> Uuid {
        v8_from_parts(parts.map(|part| part.or_else(|| Some(self.v8_draws.draw()))))
    }

    /// The options with every node field pinned. Like a process, a seed keeps to one node.
    fn with_node(&self, made: &Resolved<'_>, options: &MakerOptions) -> Result<MakerOptions> {
        let mut options = options.clone();
        if let Some(layout) = &made.layout {
            layout.check_fields(&options.fields)?;
            let mut draws = SplitMix::new(self.seed);
            // A field that the caller pinned comes first, and so it counts.
            options.fields.extend(layout.node_fields().map(|name| (name.into(), draws.draw())));
        }
        Ok(options)
    }
}

impl Stream {
    /// The first tick from `asked` on that has room, and how many IDs it had.
    fn take(&mut self, asked: u64, room: u64) -> (u64, u64) {
        let mut tick = asked;
        let count = loop {
            let usage = self.ticks.entry(tick).or_insert(Usage { count: 0, full_until: tick + 1 });
            if usage.count < room {
                usage.count += 1;
                break usage.count - 1;
            }
            tick = usage.full_until;
        };
        self.ticks.entry(asked).and_modify(|usage| usage.full_until = usage.full_until.max(tick));
        (tick, count)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn next(fakes: &mut Fakes, kind: &str, time: &str) -> Result<Id> {
        fakes.next(&kind.parse().unwrap(), &MakerOptions::new(), time.parse().unwrap())
    }

    #[test]
    fn a_full_tick_spills_and_nothing_repeats_when_the_clock_gets_there() {
        let (mut fakes, mut seen) = (Fakes::new(1), HashSet::new());
        for time in ["2025-01-01T00:00:00Z", "2025-01-01T00:00:00.001Z", "2025-01-01T00:00:00Z"] {
            assert!((0..5000).all(|_| seen.insert(next(&mut fakes, "twitter", time).unwrap())));
        }
    }

    #[test]
    fn a_call_for_one_kind_leaves_the_others_as_they_were() {
        let (mut one, mut other) = (Fakes::new(1), Fakes::new(1));
        next(&mut one, "ulid", "2025-01-01").unwrap();
        assert_eq!(
            next(&mut one, "uuid4", "2025-01-01").unwrap(),
            next(&mut other, "uuid4", "2025-01-01").unwrap()
        );
    }

    #[test]
    fn a_clock_before_the_epoch_is_a_clock_error() {
        assert_eq!(next(&mut Fakes::new(1), "twitter", "1999-01-01").unwrap_err().kind(), ErrorKind::Clock);
    }
}
