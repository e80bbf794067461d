//! ULID, KSUID, xid, TypeID, NanoID and TSID.

use std::fmt::{Debug, Display};
use std::str::FromStr;

use idwell::{Inspector, Kind, Ksuid, Maker, MakerOptions, NanoId, Tsid, TypeId, Ulid, Uuid, Xid, inspect};
use proptest::prelude::*;

use crate::seeded;

/// Each comes back from its text, and the texts sort as the values and their bytes do.
fn check_pair<T: FromStr<Err: Debug> + Display + Ord + Debug>(a: T, b: T, bytes: std::cmp::Ordering) {
    assert_eq!(a.to_string().parse::<T>().unwrap(), a);
    assert_eq!((a.to_string().cmp(&b.to_string()), a.cmp(&b)), (bytes, bytes));
}

/// Long division a byte at a time, as the format's description gives it.
fn plain_base62(mut bytes: [u8; 20]) -> String {
    let mut digit = || {
        let rest = bytes.iter_mut().fold(0, |carried, byte| {
            let part = carried * 256 + usize::from(*byte);
            *byte = (part / 62) as u8;
            part % 62
        });
        ('0'..='9').chain('A'..='Z').chain('a'..='z').nth(rest).unwrap()
    };
    let reversed: String = (0..27).map(|_| digit()).collect();
    reversed.chars().rev().collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn texts_round_trip_and_sort_as_their_bytes(a: [u8; 20], mut b: [u8; 20], shared in 0..20usize) {
        b[..shared].copy_from_slice(&a[..shared]);
        prop_assert_eq!(Ksuid::from_bytes(a).to_string(), plain_base62(a));
        check_pair(Ksuid::from_bytes(a), Ksuid::from_bytes(b), a.cmp(&b));
        let [a, b] = [a, b].map(|bytes| *bytes.first_chunk::<16>().unwrap());
        check_pair(Ulid::from_bytes(a), Ulid::from_bytes(b), a.cmp(&b));
        let typed = |bytes| TypeId::new("a_b", Uuid::from_bytes(bytes)).unwrap();
        check_pair(typed(a), typed(b), a.cmp(&b));
        let [a, b] = [a, b].map(|bytes| *bytes.first_chunk::<12>().unwrap());
        check_pair(Xid::from_bytes(a), Xid::from_bytes(b), a.cmp(&b));
        let [a, b] = [a, b].map(|bytes| u64::from_be_bytes(*bytes.first_chunk().unwrap()));
        check_pair(Tsid::from(a), Tsid::from(b), a.cmp(&b));
    }

    #[test]
    fn nanoids_and_prefixes_sort_as_their_texts(a in "[A-Za-z0-9_-]{21}", b in "[A-Za-z0-9_-]{21}", c in "([ab](_?[ab]){0,2})?", d in "([ab](_?[ab]){0,2})?") {
        check_pair::<NanoId>(a.parse().unwrap(), b.parse().unwrap(), a.cmp(&b));
        let [c, d] = [c, d].map(|prefix| TypeId::new(&prefix, Uuid::max()).unwrap());
        check_pair(c, d, c.to_string().cmp(&d.to_string()));
    }
}

#[test]
fn published_examples_are_recognised_without_a_hint() {
    for (text, kinds, time) in [
        ("01ARYZ6S41TSV4RRFFQ69G5FAV", &["ulid"][..], "2016-07-30T22:36:16.385Z"),
        ("01h455vb4pex5vsknk084sn02q", &["ulid", "typeid"], "2023-06-30T03:34:18.518Z"),
        ("order_01h455vb4pex5vsknk084sn02q", &["typeid"], "2023-06-30T03:34:18.518Z"),
        ("0ujtsYcgvSTl8PAuAdqWYSMnLOv", &["ksuid"], "2017-10-10T04:00:47Z"),
        ("9m4e2mr0ui3e8a215n4g", &["xid"], "2011-03-22T17:50:19Z"),
        ("oI23456789abc", &["tsid"], "2020-04-15T22:31:02.458Z"),
    ] {
        let readings = inspect(text);
        assert_eq!(readings.iter().map(|reading| reading.kind()).collect::<Vec<_>>(), kinds);
        assert_eq!(readings[0].time_text().unwrap(), time);
    }
}

#[test]
fn words_of_the_right_length_get_no_reading() {
    for text in
        ["Accommodation", "antidisestablishmentarianis", "hippopotamusesbathing", "remembertofeedthedog"]
    {
        assert!(inspect(text).is_empty(), "{text}");
    }
}

#[test]
fn a_fault_is_named_and_never_repaired() {
    for (kind, text, words) in [
        (Kind::Ulid, "80000000000000000000000000", "overflows"),
        (Kind::Ulid, "01ARYZ6S41TSV4RRFFQ69G5FAL", "'L' at position 26"),
        (Kind::Ksuid, "aWgEPTl1tmebfsQzFP4bxwgy80W", "overflows"),
        (Kind::Ksuid, "zzzzzzzzzzzzzzzzzzzzzzzzzzz", "overflows"),
        (Kind::Xid, "9m4e2mr0ui3e8a215n4h", "0 or g"),
        (Kind::Xid, "9M4E2MR0UI3E8A215N4G", "lower-case"),
        (Kind::TypeId, "user_01H455VB4PEX5VSKNK084SN02Q", "lower case"),
        (Kind::TypeId, "User_01h455vb4pex5vsknk084sn02q", "prefix"),
        (Kind::TypeId, "_01h455vb4pex5vsknk084sn02q", "without a prefix"),
        (Kind::TypeId, "user_81h455vb4pex5vsknk084sn02q", "overflows"),
        (Kind::Tsid, "G123456789ABC", "overflows"),
        (Kind::Tsid, "0123456789ABU", "'U'"),
        (Kind::NanoId, "V1StGXR8_Z5jdHi6B-my", "20 characters"),
    ] {
        let error = Inspector::new().kind(kind).read(text).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_run_for_one_time_rises_and_holds_that_time() {
    let time = "2024-01-01".parse().unwrap();
    for kind in [Kind::Ulid, Kind::Ksuid, Kind::Xid, Kind::TypeId] {
        let mut maker = Maker::new(&kind, &MakerOptions::new().at(time)).unwrap();
        let texts: Vec<_> = (0..2000).map(|_| maker.generate().unwrap().to_string()).collect();
        assert!(texts.is_sorted_by(|a, b| a < b), "{kind}");
        assert_eq!(Inspector::new().kind(kind).read(&texts[1999]).unwrap()[0].time(), Some(time));
    }
}
