//! Converting between forms.

use idwell::convert::{Converter, Form};
use idwell::{ErrorKind, Result, Uuid};
use proptest::prelude::*;

const ID: &str = "00112233-4455-6677-8899-aabbccddeeff";
const UUID_FORMS: &str = "uuid urn hex int base64 ulid typeid guid-bytes mysql-swap bson-java java-longs";

/// An empty `from` leaves the form to be detected.
fn convert(from: &str, to: &str, text: &str) -> Result<String> {
    let converter = Converter::to(to.parse::<Form>()?)?;
    if from.is_empty() { converter } else { converter.from(from.parse::<Form>()?)? }.convert(text)
}

#[test]
fn each_stored_order_moves_the_bytes_as_its_system_does() {
    for (form, text) in [
        ("hex", "00112233445566778899aabbccddeeff"),
        ("guid-bytes", "33221100554477668899aabbccddeeff"),
        ("mysql-swap", "66774455001122338899aabbccddeeff"),
        ("bson-java", "7766554433221100ffeeddccbbaa9988"),
        ("base64", "ABEiM0RVZneImaq7zN3u/w=="),
        ("java-longs", "4822678189205111,-8603657889541918977"),
    ] {
        assert_eq!(convert("", form, ID).unwrap(), text);
        assert_eq!(convert(form, "uuid", text).unwrap(), ID);
    }
    assert_eq!(convert("bson-java", "uuid", "d2ZVRDMiEQD/7t3Mu6qZiA==").unwrap(), ID);
    assert_eq!(convert("mysql-swap", "uuid", "0x66774455001122338899AABBCCDDEEFF").unwrap(), ID);
}

#[test]
fn a_text_that_shows_its_form_is_detected() {
    for (text, to, expected) in [
        ("c232ab00-9414-11ec-b3c8-9f6bdeced846", "v6", "1ec9414c-232a-6b00-b3c8-9f6bdeced846"),
        ("UUID(\"00112233445566778899aabbccddeeff\")", "uuid", ID),
        ("4822678189205111,-8603657889541918977", "uuid", ID),
        ("01aryz6s41tsv4rrffq69g5fav", "uuid", "01563df3-6481-d676-4c61-efb99302bd5b"),
        ("user_01h455vb4pex5vsknk084sn02q", "typeid", "user_01h455vb4pex5vsknk084sn02q"),
        ("9m4e2mr0ui3e8a215n4g", "objectid", "4d88e15b60f486e428412dc9"),
        ("0ujtsYcgvSTl8PAuAdqWYSMnLOv", "hex", "0669f7efb5a1cd34b5f99d1154fb6853345c9735"),
        ("B-fKL9qpeab", "int", "2278584739065882267"),
        ("0", "shortcode", "A"),
    ] {
        assert_eq!(convert("", to, text).unwrap(), expected);
    }
    assert_eq!(convert("shortcode", "int", "B-fKL9qpeabPrivateSuffix").unwrap(), "2278584739065882267");
}

#[test]
fn doubt_loss_and_bad_spelling_are_refused_with_the_cause() {
    for (from, to, text, words) in [
        ("", "uuid", "00112233445566778899aabbccddeeff", "from guid-bytes"),
        ("", "uuid", "ABEiM0RVZneImaq7zN3u/w==", "from base64"),
        ("", "uuid", "01234567890123456789012345", "from ulid"),
        ("", "hex", "683330700000000000000000", "from objectid"),
        ("", "hex", "175928847299117063", "from snowflake"),
        ("", "uuid", "1,000", "from FORM"),
        ("", "uuid", "6833e66a1570af6cd0f956fe", "96 bits"),
        ("", "v6", "eb168b5e-8139-4ce4-b514-c6e19f802472", "uuid4"),
        ("", "shortcode", "18446744073709551616", "64 bits"),
        ("int", "uuid", "340282366920938463463374607431768211456", "128 bits"),
        ("int", "uuid", "+1", "only the digits"),
        ("shortcode", "int", "QAAAAAAAAAA", "overflows"),
        ("shortcode", "int", "B-fKL9qpeab?", "position 12"),
        ("ulid", "uuid", "8ZZZZZZZZZZZZZZZZZZZZZZZZZ", "overflows"),
        ("ulid", "uuid", "O1ARYZ6S41TSV4RRFFQ69G5FAV", "position 1"),
        ("base64", "uuid", "ABEiM0RVZneImaq7zN3u/x==", "bits to spare"),
        ("base64", "uuid", "ABEiM0RVZneImaq7zN3u/w", "22 characters"),
        ("guid-bytes", "uuid", ID, "position 9"),
        ("guid-bytes", "uuid", "6833e66a1570af6cd0f956fe", "12 bytes"),
        ("java-longs", "uuid", "9223372036854775808,0", "signed"),
        ("v1", "uuid", ID, "not uuid1"),
    ] {
        let error = convert(from, to, text).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidId, "{error:#}");
        assert!(format!("{error:#}").contains(words), "{text}: {error:#}");
    }
}

#[test]
fn forms_that_can_never_meet_are_refused_before_any_text() {
    for (from, to) in [("objectid", "uuid"), ("ksuid", "int"), ("twitter", "discord"), ("nanoid", "hex")] {
        assert_eq!(convert(from, to, "").unwrap_err().kind(), ErrorKind::InvalidArgument, "{from} to {to}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_form_converts_to_every_other_of_its_size(bytes: [u8; 20], zeros in 0..20_usize) {
        let mut bytes = bytes;
        bytes[..zeros].fill(0);
        for (size, forms) in
            [(8, "snowflake tsid shortcode hex base64"), (12, "objectid xid hex base64"), (16, UUID_FORMS), (20, "ksuid hex base64")]
        {
            let hex: String = bytes[..size].iter().map(|byte| format!("{byte:02x}")).collect();
            let texts: Vec<_> = forms.split(' ').map(|form| (form, convert("hex", form, &hex).unwrap())).collect();
            for (from, text) in &texts {
                for (to, expected) in &texts {
                    prop_assert_eq!(&convert(from, to, text)?, expected, "{} to {}", from, to);
                }
            }
        }
    }

    #[test]
    fn a_uuid_is_detected_rightly_or_not_at_all(bits: u128) {
        let id = Uuid::from_u128(bits).to_string();
        for form in UUID_FORMS.split(' ') {
            match convert("", "uuid", &convert("uuid", form, &id)?) {
                Ok(back) => prop_assert_eq!(&back, &id, "{}", form),
                Err(_) => prop_assert!(!["uuid", "urn", "ulid", "typeid", "int"].contains(&form), "{}", form),
            }
        }
    }

    #[test]
    fn a_refused_text_leaves_the_output_as_it_was(text in "[0-9a-fA-Z=,_é-]{0,42}") {
        for from in UUID_FORMS.split(' ').chain(["shortcode"]) {
            let mut out = Vec::new();
            let outcome = Converter::to(Form::Hex)?.from(from.parse::<Form>()?)?.write(&text, &mut out);
            prop_assert_eq!(outcome.is_err(), out.is_empty());
        }
    }
}
