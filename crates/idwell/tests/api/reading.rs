//! Pasted forms, plausibility, bad input and serde.

use idwell::{ErrorKind, Inspector, Layout, inspect};

use crate::at;

const V7: &str = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f";
const OID: &str = "6833e66a1570af6cd0f956fe";
const FLAKE: &str = "175928847299117063";

#[test]
fn pasted_wrappers_come_off() {
    let anything = [" @\r\n", "\u{feff}@", "\"@\"", "'@'", "“@”", "{@}", "=\"@\""];
    for (id, own) in [
        (V7, ["URN:UUID:@", "UUID(\"@\")", r#"{"$uuid":"@"}"#]),
        (OID, ["ObjectId(\"@\")", "new ObjectId('@')", r#"{ "$oid": "@" }"#]),
        (FLAKE, ["NumberLong(@)", "Long('@')", r#"{"$numberLong":"@"}"#]),
    ] {
        for form in anything.iter().chain(&own) {
            let readings = inspect(&form.replace('@', &id.to_uppercase()));
            assert_eq!(
                readings.first().map(|reading| reading.id().to_string()).as_deref(),
                Some(id),
                "{form}"
            );
        }
    }
}

#[test]
fn an_integer_gets_the_layouts_of_its_time_by_use_or_nearness() {
    let kinds = |inspector: Inspector| -> Vec<String> {
        inspector.read(FLAKE).unwrap().iter().map(|reading| reading.kind().into()).collect()
    };
    let today = Inspector::new().now(at("2026-01-01"));
    assert_eq!(kinds(today.clone())[..3], ["twitter", "discord", "instagram"]);
    assert_eq!(kinds(today.near(at("2016-04-30")))[0], "discord");
    assert_eq!(kinds(Inspector::new().now(at("2013-01-01"))), ["twitter", "instagram"]);
}

#[test]
fn a_text_with_no_reading_is_told_why() {
    for (text, cause) in [
        ("hello-world!", "any known kind"),
        ("12345", "serial number"),
        ("1700000000", "in seconds"),
        ("1700000000000", "in milliseconds"),
        ("1700000000000000", "in microseconds"),
        ("-5", "negative"),
        ("1.37635E+18", "spreadsheet"),
        ("18446744073709551616", "64 bits"),
        (&V7[1..], "7-4-4-4-12"),
        (&OID.replace('f', "g"), "'g' at position 14"),
        (&format!("UUID({})", "a".repeat(1000)), "1000 bytes"),
    ] {
        let error = Inspector::new().now(at("2026-01-01")).read(text).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidId);
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_bad_layout_is_told_why() {
    for (text, cause) in [
        ("time:41,worker:12,sequence:12,epoch=0", "65 bits"),
        ("worker:10,time:41,epoch=0", "first field"),
        ("time:41,sequence:12", "no epoch"),
        ("time:41,a:1,a:1,epoch=0", "repeats"),
        ("time:0,epoch=0", "width"),
        ("time:41,epoch=2025", "Unix milliseconds"),
        ("time:41,epoch=0,tick=2d", "1ns to 1d"),
        (&"x".repeat(2000), "1024 bytes"),
    ] {
        let error = text.parse::<Layout>().unwrap_err();
        assert!(error.to_string().contains(cause) && error.help().is_some(), "{error}");
    }
}

#[cfg(feature = "serde")]
#[test]
fn values_serialize_as_strings() {
    type Row = (idwell::Uuid, idwell::ObjectId, idwell::Id64, idwell::Kind, Layout, idwell::Timestamp);
    let json =
        serde_json::json!([V7, OID, FLAKE, "discord", "time:41,epoch=2025-01-01", "1582-10-15T00:00:00Z"]);
    let row: Row = serde_json::from_value(json.clone()).unwrap();
    assert_eq!(serde_json::to_value(row).unwrap(), json);
    assert!(serde_json::from_str::<idwell::Id64>("\"9223372036854775808\"").is_err());
}
