//! Every tool works from the table of formats, so it knows the example, which nothing but the table names.

use super::audit::Auditor;
use super::convert::{Converter, Form};
use super::explain::Explanation;
use super::scan::Scanner;
use crate::base::bits::WIDEST;
use crate::formats::TABLE;
use crate::formats::common::detection::InText;
use crate::formats::common::format::Family;
use crate::{IdRange, Kind, Maker, MakerOptions, Seeded, Timestamp, inspect};

const ID: &str = "Q6833e66a0000002a";
const TIME: &str = "2025-05-26T03:56:26Z";

fn example() -> Kind {
    "example".parse().unwrap()
}

#[test]
fn each_row_and_its_kind_lead_to_each_other() {
    for &format in TABLE {
        let kind: Kind = format.name.parse().unwrap();
        assert!(std::ptr::eq(kind.resolve().unwrap().format, format), "{kind}");
        assert_eq!((kind.to_string(), &kind), (format.name.into(), &format.kind()));
    }
}

#[test]
fn a_new_format_is_inspected_and_found_in_text() {
    let [reading] = &inspect(ID)[..] else { panic!("{:?}", inspect(ID)) };
    assert_eq!((reading.kind(), reading.id().to_string()), ("example", ID.into()));
    assert_eq!((reading.time(), reading.field("random")), (TIME.parse().ok(), Some(42)));

    for mut scanner in [Scanner::new(), Scanner::of(&example()).unwrap()] {
        let mut found = Vec::new();
        let line = format!("GET /orders/{ID} after Q0000000100000000\n");
        scanner.feed(line.as_bytes(), |hit| found.push(hit.readings().to_vec()));
        assert_eq!(found, [[reading.clone()]]);
    }
}

#[test]
fn a_new_format_is_converted_audited_ranged_and_explained() {
    assert_eq!(Converter::to(Form::Hex).unwrap().convert(ID).unwrap(), ID[1..]);
    assert_eq!(Converter::to(example()).unwrap().from(Form::Hex).unwrap().convert(&ID[1..]).unwrap(), ID);

    let mut auditor = Auditor::new(example()).unwrap();
    [ID, "7", ID].iter().for_each(|cell| auditor.push(cell).unwrap());
    let audit = auditor.finish(Timestamp::now());
    assert_eq!((audit.invalid, audit.duplicate_ids[0].id.to_string()), (1, ID.into()));

    let second = TIME.parse().unwrap().."2025-05-26T03:56:27Z".parse().unwrap();
    let range = IdRange::new(&example(), second).unwrap();
    assert_eq!(
        [range.lower(), range.upper().unwrap()].map(|id| id.to_string()),
        ["Q6833e66a00000000", "Q6833e66b00000000"]
    );
    assert_eq!(Explanation::of(&example()).unwrap().bits(), 64);
}

#[test]
fn a_format_that_is_only_read_is_not_made() {
    let options = MakerOptions::new().at(TIME.parse().unwrap());
    let refusals =
        [Maker::new(&example(), &options).map(drop), Seeded::new(&example(), &options, 1, 1, None).map(drop)];
    assert!(
        refusals.iter().all(|made| made.as_ref().unwrap_err().to_string().contains("read but not generated"))
    );
}

#[test]
fn bits_that_no_text_of_a_new_format_spells_are_refused() {
    let from_hex = Converter::to(example()).unwrap().from(Form::Hex).unwrap();
    assert!(from_hex.convert(&"0".repeat(16)).unwrap_err().to_string().contains("no example has these bits"));
}

#[test]
fn each_row_keeps_to_what_the_tools_assume() {
    for format in TABLE {
        let (name, fields) = (format.name, format.fields);
        let stands_for_several = matches!(format.family, Family::AnyUuid | Family::AnyLayout { .. });
        assert!(stands_for_several || fields.name == name, "{name}");
        assert!(fields.width() as usize <= format.bytes.unwrap_or(WIDEST).min(WIDEST) * 8, "{name}");
        assert!(
            fields.placed().all(|(segment, place)| place >= 128 || place + segment.bits <= 128),
            "{name}"
        );
        if let InText::Word(rule) = &format.in_text {
            assert!((12..=35).contains(&rule.length), "{name}");
        }
    }
}
