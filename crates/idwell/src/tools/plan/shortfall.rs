//! Needs that no layout meets, and what to give up.

use std::fmt;

use super::{Needs, Widths};

/// Why no layout meets some [`Needs`]. With the `serde` feature, it serializes as the JSON of `idwell plan`.
#[derive(Clone, Debug)]
pub struct Shortfall {
    room: u32,
    missing_bits: u32,
    remedies: Vec<String>,
}

impl Shortfall {
    pub(super) fn of(needs: &Needs) -> Self {
        let (room, needs) = (needs.room(), *needs);
        let least = needs.candidates().map(Widths::total).fold(u32::MAX, u32::min);
        let nodes = most(needs.nodes, |nodes| Needs { nodes, ..needs });
        let rate = most(needs.rate, |rate| Needs { rate, ..needs });
        let years = most(needs.years as u64, |years| Needs { years: years as f64, ..needs });
        let remedies = [
            nodes.map(|nodes| format!("lower the nodes to {nodes}")),
            rate.map(|rate| format!("lower the rate to {rate}")),
            years.map(|years| format!("lower the years to {years}")),
            nodes.or(rate).or(years).is_none().then(|| "lower several needs at once".into()),
            needs
                .javascript(false)
                .fitting()
                .map(|_| "use 63 bits, and send IDs to JavaScript as strings".into()),
            Some("use uuid7, which has 128 bits and needs no node numbers".into()),
        ];
        Self { room, missing_bits: least - room, remedies: remedies.into_iter().flatten().collect() }
    }

    /// How many more bits the narrowest layout would take.
    pub fn missing_bits(&self) -> u32 {
        self.missing_bits
    }

    /// What to give up, in words. Any one of them is enough.
    pub fn remedies(&self) -> &[String] {
        &self.remedies
    }
}

/// The highest value from 1 to `limit` whose needs can be met.
fn most(limit: u64, needs: impl Fn(u64) -> Needs) -> Option<u64> {
    let (mut met, mut highest) = (0, limit);
    while met < highest {
        let middle = met + (highest - met).div_ceil(2);
        if needs(middle).fitting().is_some() { met = middle } else { highest = middle - 1 }
    }
    (met > 0).then_some(met)
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { room, missing_bits: missing, .. } = self;
        let holder = if *room == 53 { "a JavaScript number" } else { "a signed bigint" };
        let bits_are = if *missing == 1 { "bit is" } else { "bits are" };
        write!(
            f,
            "{missing} {bits_are} missing: these needs take {}, and {holder} holds {room}",
            room + missing
        )
    }
}

impl std::error::Error for Shortfall {}
