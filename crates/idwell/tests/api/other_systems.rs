//! The kinds that other systems make, against what those systems publish or produce.

use idwell::convert::{Converter, Form};
use idwell::scan::Scanner;
use idwell::{Inspector, Kind, Layout, inspect};

use crate::{at, read_as};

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

const TEXTS: &[Vector] = &[
    // The interop tests of bluesky-social/atproto, as its package @atproto/common-web 0.4.21 reads them.
    ("tid", "3jzfcijpj2z2a", "2023-06-30T15:03:01.887007Z", &[("clock_id", 6)]),
    // Made by that package.
    ("tid", "3lq2xj2q62k2r", "2025-05-26T10:25:30.718224Z", &[("clock_id", 23)]),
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
