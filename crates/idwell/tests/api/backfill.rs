//! New IDs for old rows.

use idwell::backfill::Backfill;
use idwell::{Id, Kind, Result, Timestamp};
use proptest::prelude::*;

const TIME: Timestamp = Timestamp::from_unix_ms(1_577_836_800_123);

fn ids(mut rows: Backfill, keys: &[impl ToString]) -> Result<Vec<Id>> {
    keys.iter().try_for_each(|key| rows.push(&key.to_string(), TIME))?;
    Ok(rows.finish()?.iter().map(|(_, id)| id).collect())
}

fn salted(kind: &str, salt: &str) -> Backfill {
    Backfill::new(&kind.parse().unwrap()).unwrap().with_salt(salt).unwrap()
}

/// Users' tables hold these IDs: no release may change them.
#[test]
fn the_ids_are_the_same_for_good() {
    for (kind, salt, expected) in [
        (
            "v7",
            "",
            [
                "016f5e66-e87b-7412-adcf-2568ecf555d8",
                "016f5e66-e87b-7414-adcf-2568ecf555d7",
                "016f5e66-e87b-7414-adcf-2568ecf555df",
                "016f5e66-e87b-741a-adcf-2568ecf555d8",
                "016f5e66-e87b-741a-adcf-2568ecf555d9",
            ],
        ),
        (
            "v7",
            "users",
            [
                "016f5e66-e87b-76bc-bfd4-e65bff921754",
                "016f5e66-e87b-76be-bfd4-e65bff921753",
                "016f5e66-e87b-76be-bfd4-e65bff92175b",
                "016f5e66-e87b-76c4-bfd4-e65bff921754",
                "016f5e66-e87b-76c4-bfd4-e65bff921755",
            ],
        ),
        (
            "ulid",
            "",
            [
                "01DXF6DT3VDC2AVKS5D3PFANER",
                "01DXF6DT3VDC2JVKS5D3PFANEQ",
                "01DXF6DT3VDC2JVKS5D3PFANEZ",
                "01DXF6DT3VDC3AVKS5D3PFANER",
                "01DXF6DT3VDC3AVKS5D3PFANES",
            ],
        ),
        (
            "ulid",
            "users",
            [
                "01DXF6DT3V8EQKZN76BFZS45TM",
                "01DXF6DT3V8EQVZN76BFZS45TK",
                "01DXF6DT3V8EQVZN76BFZS45TV",
                "01DXF6DT3V8ERKZN76BFZS45TM",
                "01DXF6DT3V8ERKZN76BFZS45TN",
            ],
        ),
        (
            "objectid",
            "",
            [
                "5e0be1000000000000000000",
                "5e0be1007fffffffffffffff",
                "5e0be1008000000000000007",
                "5e0be100c000000000000000",
                "5e0be100c000000000000001",
            ],
        ),
        (
            "objectid",
            "users",
            [
                "5e0be10014b1a2a7bc192aa8",
                "5e0be10094b1a2a7bc192aa7",
                "5e0be10094b1a2a7bc192aaf",
                "5e0be100d4b1a2a7bc192aa8",
                "5e0be100d4b1a2a7bc192aa9",
            ],
        ),
    ] {
        let made = ids(salted(kind, salt), &["-9223372036854775808", "-1", "7", "a", "b"]).unwrap();
        assert_eq!(made.iter().map(Id::to_string).collect::<Vec<_>>(), expected);
    }
    let sonyflake = Backfill::on_node(&"sonyflake".parse().unwrap(), &[("machine", 5)]).unwrap();
    let expected = [2, 1, 0].map(|rank| Id::Integer(16_830_720_012 << 24 | rank << 16 | 5));
    assert_eq!(ids(sonyflake, &[10, 9, -1]).unwrap(), expected);
}

#[test]
fn keys_that_an_object_id_cannot_order_are_refused() {
    let keys = [i64::MIN.into(), 0, i64::MAX.into(), i128::from(u64::MAX)];
    assert!(ids(salted("v7", "users"), &keys).unwrap().is_sorted());
    assert!(ids(salted("objectid", ""), &keys[..3]).unwrap().is_sorted());
    assert!(ids(salted("objectid", ""), &keys).unwrap_err().to_string().starts_with("row 4: "));
}

#[test]
fn only_a_plain_number_is_an_integer_key() {
    let made = ids(Backfill::new(&Kind::Ulid).unwrap(), &["0", "7", "+7", "-0", "007"]).unwrap();
    assert!(made.is_sorted_by(|a, b| a < b));
}

proptest! {
    #[test]
    fn an_integer_key_sorts_and_ignores_other_rows(
        keys in prop::collection::btree_set(i64::MIN..1 << 62, 1..20),
        kind in prop::sample::select(&["v7", "ulid", "objectid"]),
        salt in ".{0,5}",
    ) {
        let keys: Vec<_> = keys.into_iter().collect();
        let together = ids(salted(kind, &salt), &keys).unwrap();
        prop_assert!(together.is_sorted_by(|a, b| a < b));
        for (key, id) in keys.iter().zip(together) {
            prop_assert_eq!(ids(salted(kind, &salt), &[key]).unwrap(), [id]);
        }
    }
}
