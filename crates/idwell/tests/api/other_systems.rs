//! The kinds that other systems make, against what those systems publish or produce.

use idwell::convert::{Converter, Form};
use idwell::explain::{Answer, Explanation};
use idwell::scan::Scanner;
use idwell::{IdRange, Inspector, Kind, Layout, inspect};
use proptest::prelude::*;

use crate::{at, read_as, seeded};

/// A kind, an ID, its time and its fields.
type Vector = (&'static str, &'static str, &'static str, &'static [(&'static str, u128)]);

const LAYOUTS: &[Vector] = &[
    // The tests of obsidianforensics/unfurl. LinkedIn publishes nothing.
    (
        "linkedin",
        "6685980502161199104",
        "2020-07-06T18:59:31.226Z",
        &[("random", 6685980502161199104 & 0x3f_ffff)],
    ),
    // Worked out from the constants in Sequence.java of baomidou/mybatis-plus, and in Snowflake.java of dromara/hutool.
    (
        "mybatis-plus",
        "1926947798247739394",
        "2025-05-26T10:25:30.718Z",
        &[("datacenter", 3), ("worker", 17), ("sequence", 2)],
    ),
    (
        "hutool",
        "1926947798247739394",
        "2025-05-26T10:25:30.718Z",
        &[("datacenter", 3), ("worker", 17), ("sequence", 2)],
    ),
    // SnowflakeKeyGenerateAlgorithmTest of apache/shardingsphere, whose clock starts at the epoch.
    ("shardingsphere", "20971521", "2016-11-01T00:00:00.005Z", &[("worker", 0), ("sequence", 1)]),
    // The README of yitter/IdGenerator, for a year's running. The fields follow from SnowWorkerM1.java.
    ("yitter", "129053495681099", "2021-02-18T10:20:03.094Z", &[("worker", 1), ("sequence", 11)]),
    // The docs of Ahoo-Wang/CosId, which give it as 20211228202301948-0-0 at UTC+8.
    ("cosid", "266300479548424192", "2021-12-28T12:23:01.948Z", &[("machine", 0), ("sequence", 0)]),
    // hibernate.md of pgEdge/snowflake. The time and fields follow from snowflake.c.
    ("pgedge", "170505378935607296", "2024-04-15T12:07:30.175Z", &[("node", 1), ("sequence", 0)]),
];

/// The time that the packages below were given.
const MADE: &str = "2025-05-26T10:25:30.718Z";

const TEXTS: &[Vector] = &[
    // The interop tests of bluesky-social/atproto, as its package @atproto/common-web 0.4.21 reads them.
    ("tid", "3jzfcijpj2z2a", "2023-06-30T15:03:01.887007Z", &[("clock_id", 6)]),
    // Made by that package.
    ("tid", "3lq2xj2q62k2r", "2025-05-26T10:25:30.718224Z", &[("clock_id", 23)]),
    // Made by the npm package cuid 2.1.8, as its third ID.
    (
        "cuid",
        "cmb4xys7y0002017d9sa07596",
        MADE,
        &[("counter", 2), ("fingerprint", 1561), ("random", 766_832_377_434)],
    ),
    // Made by the npm package @firebase/database 1.1.5.
    ("pushid", "-ORB73GTgypDliQyQjyo", MADE, &[("random", 3_319_067_012_724_595_556_276)]),
    // Worked out from aid.ts and aidx.ts of misskey-dev/misskey.
    ("aid", "9e112pilk1", "2023-04-26T08:58:21.741Z", &[("counter", 721)]),
    ("aidx", "9e112pilab120001", "2023-04-26T08:58:21.741Z", &[("node", 480_854), ("counter", 1)]),
    // RFC 9562's v7 and v1, as the PyPI package shortuuid 1.0.13 writes them.
    ("shortuuid", "2HCATbPFFQRhakvB2nxrTh", "2022-02-22T19:22:22Z", &[]),
    (
        "shortuuid",
        "cZUBJf2azzGNZ4yXWWmcFN",
        "2022-02-22T19:22:22Z",
        &[("clock_seq", 0x33c8), ("node", 0x9f6b_dece_d846)],
    ),
    // Made by the PyPI package scru128 3.0.4.
    (
        "scru128",
        "03dzw7x28ig0r7tpscs51jw8f",
        MADE,
        &[("counter_hi", 0x80_0001), ("counter_lo", 42), ("entropy", 0xdead_beef)],
    ),
    // Made by the PyPI package timeflake 0.4.3.
    ("timeflake", "0301JMdkVUqiCTJxxHiGvh", MADE, &[("random", 724_773_312_193_627_487_660_233)]),
];

fn kind(name: &str) -> Kind {
    name.parse().unwrap()
}

fn kinds_of(text: &str) -> Vec<String> {
    inspect(text).iter().map(|reading| reading.kind().into()).collect()
}

fn found(mut scanner: Scanner, text: &str) -> Vec<String> {
    let mut kinds = Vec::new();
    scanner.feed(format!("saw {text} today\n").as_bytes(), |hit| {
        kinds.extend(hit.readings().iter().map(|reading| reading.kind().to_owned()));
    });
    kinds
}

#[test]
fn each_vector_has_its_time_and_fields_and_prints_as_it_came() {
    for &(name, text, time, fields) in LAYOUTS.iter().chain(TEXTS) {
        let reading = read_as(name, text);
        assert_eq!((reading.kind(), reading.id().to_string()), (name, text.into()));
        assert_eq!(
            (reading.time(), &*reading.fields().collect::<Vec<_>>()),
            (Some(at(time)), fields),
            "{text}"
        );
    }
}

#[test]
fn these_layouts_are_never_guessed_but_are_found_when_named() {
    for &(name, text, ..) in LAYOUTS {
        let guesses = [kinds_of(text), found(Scanner::new(), text)].concat();
        assert!(LAYOUTS.iter().all(|(name, ..)| guesses.iter().all(|guess| guess != name)), "{guesses:?}");
        // ShardingSphere's vector is as short as a serial number.
        let text = if name == "shardingsphere" { "1133909213410541569" } else { text };
        assert_eq!(found(Scanner::of(&kind(name)).unwrap(), text), [name]);
    }
    assert!(found(Scanner::of(&kind("linkedin")).unwrap(), "1926947798247739394").is_empty());
}

#[test]
fn a_layouts_text_keeps_the_name_that_it_had_before_these_presets() {
    let name = |layout: Layout| layout.to_string().parse::<Layout>().unwrap().name().to_owned();
    assert_eq!(name(Layout::MYBATIS_PLUS), "twitter");
    assert_eq!(name(Layout::PGEDGE), "time:41,node:10,sequence:12,epoch=2023-01-01");
}

#[test]
fn a_reading_says_where_a_system_departs_from_its_preset() {
    assert!(read_as("shardingsphere", "20971521").notes()[0].contains("time zone"));
    assert!(read_as("pgedge", "170505378935607296").notes().is_empty());
    // pgEdge's docs give this time for an ID that an early version made on node 1.
    let early = read_as("pgedge", "136169504773242881");
    assert_eq!(early.time(), Some(at("2024-01-11T13:08:59.845-05:00")));
    assert!(early.notes()[0].contains("low 10 bits"));
}

#[test]
fn a_misspelt_text_is_refused_with_the_cause() {
    for (name, text, cause) in [
        // From atproto's interop tests.
        ("tid", "3jzfcijpj2z21", "'1' at position 13"),
        ("tid", "3JZFCIJPJ2Z2A", "'J' at position 2"),
        ("tid", "3jzfcijpj2z2", "12 characters, not 13"),
        ("tid", "3jzf-cij-pj2z-2a", "'-' at position 5"),
        ("tid", "kjzfcijpj2z2a", "overflows 64 bits"),
        // One past the greatest that each package writes.
        ("scru128", "f5lxx1zz5pnorynqglhzmsp34", "overflows 128 bits"),
        ("timeflake", "7n42DGM5Tflk9n8mt7Fhc8", "overflows 128 bits"),
        ("shortuuid", "oZEq7ovRbLq6UnGMPwc8B6", "overflows 128 bits"),
        ("shortuuid", "2HCATbPFFQRhakvB2nxrTl", "'l' at position 22"),
        ("cuid", "dmb4xys7y0002017d9sa07596", "does not begin with c"),
        ("cuid", "cmb4xys7y0002017d9sa0759", "24 characters, not 25"),
        ("cuid", "cmb4xys7y0002017d9sa075é", "'é' at position 24"),
        ("pushid", "-ORB73GTgypDliQyQjy+", "'+' at position 20"),
        ("aid", "9e112pilab120001", "16 characters, not 10"),
        ("aidx", "9E112pilab120001", "'E' at position 2"),
        ("aidx", "", "0 characters, not 16"),
    ] {
        let error = Inspector::new().kind(kind(name)).read(text).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_tid_is_a_number_but_of_no_layout() {
    let tid = "3lq2xj2q62k2r";
    let number = Converter::to(Form::Int).unwrap().convert(tid).unwrap();
    assert_eq!(number, (1_748_255_130_718_224_u64 << 10 | 23).to_string());
    assert_eq!(Converter::to(kind("tid")).unwrap().convert(&number).unwrap(), tid);
    let error = Converter::to(Kind::Tsid).unwrap().convert(tid).unwrap_err();
    assert!(error.to_string().contains("another time"), "{error}");
}

#[test]
fn a_text_is_detected_alone_only_if_few_words_spell_it() {
    for &(name, text, ..) in TEXTS {
        let expected = if ["aid", "aidx", "shortuuid"].contains(&name) { &[][..] } else { &[name] };
        assert_eq!(kinds_of(text), expected, "{text}");
    }
    // A word, a number, and times too early or too late.
    for text in
        ["clustermanagementservices", "-1234567890123456789", "2222222222222", "czzzzzzzz0002017d9sa07596"]
    {
        assert!(kinds_of(text).is_empty(), "{text}");
    }
    assert_eq!(kinds_of("0123456789abc"), ["tsid"]);
    assert_eq!(kinds_of("9m4e2mr0ui3e8a215n4g"), ["xid"]);
}

#[test]
fn a_text_is_found_in_other_text_only_when_it_is_named() {
    for &(name, text, ..) in TEXTS {
        assert!(found(Scanner::new(), text).is_empty(), "{text}");
        match Scanner::of(&kind(name)) {
            Ok(scanner) => assert_eq!(found(scanner, text), [name]),
            Err(_) => assert!(["aid", "pushid", "shortuuid"].contains(&name), "{name}"),
        }
    }
}

/// Each pair is from the kind's own package, as above.
#[test]
fn a_text_of_16_bytes_converts_to_and_from_a_uuid() {
    let max = "ffffffff-ffff-ffff-ffff-ffffffffffff";
    for (name, text, uuid) in [
        ("shortuuid", "TuH3hRrUnPVQsmGWtvBzAX", "919108f7-52d1-4320-9bac-f847db4148a8"),
        ("shortuuid", "oZEq7ovRbLq6UnGMPwc8B5", max),
        ("scru128", "03dzw7x28ig0r7tpscs51jw8f", "01970c20-445e-8000-0100-002adeadbeef"),
        ("scru128", "f5lxx1zz5pnorynqglhzmsp33", max),
        ("timeflake", "0301JMdkVUqiCTJxxHiGvh", "01970c20-445e-997a-0a3c-428548fee8c9"),
        ("timeflake", "7n42DGM5Tflk9n8mt7Fhc7", max),
    ] {
        assert_eq!(Converter::to(kind(name)).unwrap().convert(uuid).unwrap(), text);
        assert_eq!(Converter::to(Kind::Uuid).unwrap().from(kind(name)).unwrap().convert(text).unwrap(), uuid);
    }
    for name in ["cuid", "pushid", "aid", "aidx"] {
        assert!(Converter::to(kind(name)).unwrap_err().to_string().contains("only text"));
    }
}

#[test]
fn other_spellings_are_read_as_the_same_id() {
    let same = |name, text, other| assert_eq!(read_as(name, text), read_as(name, other));
    same("scru128", "03dzw7x28ig0r7tpscs51jw8f", "03DZW7X28IG0R7TPSCS51JW8F");
    same("timeflake", "0301JMdkVUqiCTJxxHiGvh", "01970c20-445e-997a-0a3c-428548fee8c9");
    same("timeflake", "0301JMdkVUqiCTJxxHiGvh", "01970c20445e997a0a3c428548fee8c9");
}

#[test]
fn a_periods_bounds_enclose_its_ids_as_text() {
    for &(name, text, time, _) in TEXTS {
        let start = at(time);
        let range = IdRange::new(&kind(name), start..idwell::Timestamp::from_unix_ns(start.unix_ns() + 1));
        if name == "shortuuid" {
            assert!(range.unwrap_err().help().unwrap().contains("uuid7"));
            continue;
        }
        let range = range.unwrap();
        assert!(
            (range.lower().to_string()..range.upper().unwrap().to_string()).contains(&text.into()),
            "{text}"
        );
    }
}

#[test]
fn a_field_in_base_36_ends_with_its_digits_and_not_its_bits() {
    let last = at("2059-05-25T17:38:27.455Z");
    assert_eq!(Explanation::of(&kind("cuid")).unwrap().ends(), Some(last));
    let range = IdRange::new(&kind("cuid"), last..at("2060-01-01")).unwrap();
    assert_eq!((range.lower().to_string(), range.upper()), ("czzzzzzzz0000000000000000".into(), None));
    assert!(IdRange::new(&kind("cuid"), at("2060-01-01")..at("2061-01-01")).is_err());

    assert_eq!(Explanation::of(&kind("aidx")).unwrap().nodes(), Some(36 * 36 * 36 * 36));
    let aid = Explanation::of(&kind("aid")).unwrap().with_count(2);
    assert_eq!(aid.ids_per_second(), Some(1_296_000.0));
    assert!((aid.odds().unwrap().probability() * 1296.0 - 1.0).abs() < 1e-9);
    assert!(aid.fits().iter().all(|verdict| verdict.answer() == Answer::No));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_changed_character_gives_an_error_or_that_very_text(place in 0..25_usize, c in "[ -~é]") {
        for &(name, text, ..) in TEXTS {
            let mut text = text.to_owned();
            let place = place % text.len();
            text.replace_range(place..=place, &c);
            if let Ok(readings) = Inspector::new().kind(kind(name)).read(&text) {
                prop_assert!(readings[0].id().to_string().eq_ignore_ascii_case(&text), "{}", text);
            }
        }
    }
}
