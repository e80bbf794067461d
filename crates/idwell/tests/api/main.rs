//! The public API, as a caller sees it.

mod addresses;
mod audit;
mod backfill;
mod convert;
mod design;
mod making;
mod other_systems;
mod properties;
mod ranges;
mod reading;
mod scanning;
mod test_data;
mod textual;
mod vectors;

use idwell::{Inspector, Reading, Timestamp};

fn at(text: &str) -> Timestamp {
    text.parse().unwrap()
}

fn read_as(kind: &str, text: &str) -> Reading {
    Inspector::new().kind(kind.parse().unwrap()).read(text).unwrap().remove(0)
}

fn seeded() -> proptest::prelude::ProptestConfig {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(9562);
    proptest::prelude::ProptestConfig { rng_seed, failure_persistence: None, ..Default::default() }
}
