//! Parsing and printing.

use std::hint::black_box;

use idwell::{Ksuid, Ulid, Uuid};
use idwell_bench::{Round, ns_each, race};
use svix_ksuid::KsuidLike;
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
    neighbours();
}

fn neighbours() {
    let ids: Vec<_> = (0..SAMPLES).map(|_| Ulid::generate()).collect();
    let texts: Vec<_> = ids.iter().map(Ulid::to_string).collect();
    let theirs: Vec<_> = ids.iter().map(|id| ulid::Ulid::from_bytes(id.to_bytes())).collect();
    let [ours, peer] = race(
        ROUNDS,
        [
            over(&texts, |text| text.parse::<Ulid>().ok()),
            over(&texts, |text| ulid::Ulid::from_string(text).ok()),
        ],
    );
    compare("Parse a ULID", ours, "`ulid`", peer, None);
    let (mut first, mut second) = ([0; 26], [0; 26]);
    let [ours, peer] = race(
        ROUNDS,
        [
            over(&ids, |id| *black_box(&mut first) = id.encode()),
            over(&theirs, |id| id.array_to_str(black_box(&mut second)).len()),
        ],
    );
    compare("Print a ULID", ours, "`ulid`", peer, None);

    let ids: Vec<_> = (0..SAMPLES / 8).map(|_| Ksuid::generate()).collect();
    let texts: Vec<_> = ids.iter().map(Ksuid::to_string).collect();
    let theirs: Vec<_> = ids.iter().map(|id| svix_ksuid::Ksuid::from_bytes(id.to_bytes())).collect();
    let [ours, peer] = race(
        ROUNDS,
        [
            over(&texts, |text| text.parse::<Ksuid>().ok()),
            over(&texts, |text| svix_ksuid::Ksuid::from_base62(text).ok()),
        ],
    );
    compare("Parse a KSUID", ours, "`svix-ksuid`", peer, None);
    // The peer prints only to a String, so idwell makes one too.
    let [ours, peer] = race(
        ROUNDS,
        [over(&ids, |id| String::from_utf8(id.encode().into())), over(&theirs, KsuidLike::to_base62)],
    );
    compare("Print a KSUID to a `String`", ours, "`svix-ksuid`", peer, None);
}
