//! Parsing and printing.

use std::hint::black_box;

use idwell::Uuid;
use idwell_bench::{Round, ns_each, race};
use uuid_simd::{AsOut, AsciiCase};

use crate::{ROUNDS, compare, comparison};

/// Enough different inputs to defeat the branch predictor, and few enough to stay in the cache.
const SAMPLES: usize = 512;

/// A round that puts each of `inputs` through `work`.
fn over<'a, I, T>(inputs: &'a [I], mut work: impl FnMut(&'a I) -> T + 'a) -> Round<'a> {
    Box::new(move || {
        ns_each(500, || black_box(inputs).iter().for_each(|input| _ = black_box(&work(input))))
            / inputs.len() as f64
    })
}

pub fn run() {
    comparison("Text");
    let ids: Vec<_> = (0..SAMPLES).map(|_| idwell::uuid::v4()).collect();
    let texts: Vec<_> = ids.iter().map(Uuid::to_string).collect();

    let simd_parse =
        |text: &String| uuid_simd::parse_hyphenated(text.as_bytes(), [0; 16].as_out()).ok().copied();
    let [ours, simd, plain] = race(
        ROUNDS,
        [
            over(&texts, |text| idwell::uuid::parse(text).ok()),
            over(&texts, simd_parse),
            over(&texts, |text| Uuid::try_parse(text).ok()),
        ],
    );
    compare("Parse a UUID", ours, "`uuid-simd`", simd, None);
    compare("Parse a UUID", ours, "`uuid`", plain, None);

    let (mut first, mut second, mut third) = ([0; 36], [0; 36], [0; 36]);
    let [ours, simd, plain] = race(
        ROUNDS,
        [
            over(&ids, |id| *black_box(&mut first) = idwell::uuid::encode(*id)),
            over(&ids, |id| {
                uuid_simd::format_hyphenated(id.as_bytes(), black_box(&mut second).as_out(), AsciiCase::Lower)
                    .len()
            }),
            over(&ids, |id| id.hyphenated().encode_lower(black_box(&mut third)).len()),
        ],
    );
    compare("Print a UUID", ours, "`uuid-simd`", simd, None);
    compare("Print a UUID", ours, "`uuid`", plain, None);
}
