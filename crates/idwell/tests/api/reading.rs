//! Pasted forms, plausibility, bad input and serde.

use idwell::convert::Form;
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
        ("0xdAC17F958D2ee523a2206206994597C13D831ec7", "its time would be 2130"),
        ("id: 175928847299117063,", "more than an ID"),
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

#[test]
fn other_spellings_of_an_id_are_read() {
    let v7 = "AX8i4nmwfMOYxNwMDAc5jw==";
    for (id, spellings) in [
        (
            FLAKE,
            vec![
                "175928847299117063,".into(),
                "(175928847299117063);".into(),
                "175928847299117063n".into(),
                "175,928,847,299,117,063".into(),
                "175.928.847.299.117.063".into(),
                "175\u{202f}928\u{202f}847\u{202f}299\u{202f}117\u{202f}063".into(),
                "1,75,92,88,47,29,91,17,063".into(),
                "0x0271065AC1020007".into(),
                "<@!175928847299117063>".into(),
                "<a:wave:175928847299117063>".into(),
                "175928847299117063_25025320".into(),
                "order-175928847299117063".into(),
            ],
        ),
        (OID, vec![format!("0x{OID}"), format!("\\x{OID}")]),
        (
            V7,
            vec![
                format!("0x{}", V7.replace('-', "")),
                format!("X'{}'", V7.replace('-', "")),
                format!(r#"{{"$binary": {{"base64": "{v7}", "subType": "04"}}}}"#),
                format!(r#"{{"$type":"4","$binary":"{v7}"}}"#),
                format!(r#"BinData(4,"{v7}")"#),
                format!("Binary.createFromBase64('{v7}', 4)"),
                format!("HexData(4, '{}')", V7.replace('-', "")),
            ],
        ),
    ] {
        for text in spellings {
            assert_eq!(Inspector::new().read(&text).unwrap()[0].id().to_string(), id, "{text}");
        }
    }
    assert_eq!(
        inspect("<#175928847299117063>").iter().map(|one| one.kind()).collect::<Vec<_>>(),
        ["discord"]
    );
}

#[test]
fn only_a_rounded_number_is_said_to_have_lost_digits() {
    let fault =
        |text: &str| format!("{:#}", Inspector::new().kind(Layout::DISCORD.into()).read(text).unwrap_err());
    for text in ["1.7592884729911706e17", "1,75929E+17", "175928847299117056.0", "175928847299117000,00"] {
        assert!(fault(text).contains("lost"), "{text}");
    }
    for text in
        ["175928847299117063,5", "175928847299117063,175928847299117064", "1.5", "1.000", "1e3", "12,34,5"]
    {
        assert!(fault(text).contains("only the digits"), "{text}");
    }
    assert!(
        fault("175928847299117063-175928847299117064").contains("175928847299117063, 175928847299117064")
    );
}

#[test]
fn a_serial_number_gets_no_time_from_an_epoch() {
    for (kind, id) in
        [("twitter", "20"), ("twitter", "29700859247"), ("mastodon", "4000000"), ("instagram", "2")]
    {
        let reading = crate::read_as(kind, id);
        assert_eq!((reading.kind(), reading.time(), reading.notes().len()), ("ticket", None, 1));
    }
    // Test data may begin at this epoch.
    let reading = crate::read_as("js53", "20");
    assert!(reading.time() == Some(at("2025-01-01")) && reading.notes()[0].contains("serial number"));
}

#[test]
fn bytes_are_read_in_the_stated_order_and_never_in_a_guessed_one() {
    const V1: &str = "c232ab00-9414-11ec-b3c8-9f6bdeced846";
    for (form, text) in [
        (Form::MysqlSwap, "11ec9414-c232-ab00-b3c8-9f6bdeced846"),
        (Form::GuidBytes, "0x00AB32C21494EC11B3C89F6BDECED846"),
        (Form::BsonJava, r#"BinData(3,"7BEUlACrMsJG2M7ea5/Isw==")"#),
    ] {
        assert_eq!(Inspector::new().form(form.clone()).read(text).unwrap()[0].id().to_string(), V1);
        let told = Inspector::new()
            .read(text)
            .map_or_else(|error| format!("{error:#}"), |read| read[0].notes().concat());
        assert!(told.contains(&form.to_string()), "{told}");
    }
    let error = Inspector::new().form(Form::Hex).kind(Layout::DISCORD.into()).read(OID).unwrap_err();
    assert!(error.to_string().contains("96 bits"), "{error}");
}
