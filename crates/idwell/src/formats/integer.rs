//! The formats whose text is a decimal integer: Snowflakes of a layout, and tickets.

use std::borrow::Cow;

use super::common::detection::InText;
use super::common::fields::{FieldMap, Role, Segment, field_map};
use super::common::format::{Carrier, Family, Format};
use super::common::making::Making;
use super::common::reading::Notes;
use super::common::traits::{Chance, Disorder, Order, Traits};
use crate::base::text::quoted;
use crate::{Error, Id, Kind, Layout, Reading, Result};

static TWITTER: Layout = Layout::TWITTER;

/// What holds for any layout of integers. The layout itself gives the name and the fields.
pub(crate) static LAYOUT: Format = integers("layout", None, Family::IntegerLayout);

pub(crate) static SNOWFLAKE: Format =
    integers("snowflake", Some(Kind::Snowflake), Family::AnyLayout { made_as: &TWITTER });

const fn integers(name: &'static str, kind: Option<Kind>, family: Family) -> Format {
    Format {
        name,
        kind,
        family,
        fields: &TWITTER.field_map,
        fields_of: None,
        bytes: Some(8),
        parse: |text| parse(text).map(Id::Integer),
        carrier: Carrier::Variant(|bits| Id::Integer(bits.low as u64)),
        // Any number that no other format claims is tried as one.
        alone: None,
        in_text: InText::Digits,
        making: Making::Leased,
        notes: Some(notes),
        traits: Traits {
            order: Order::ByTimeAsNumber,
            reveals: &[],
            chance: Chance::Random { made: super::layout::ONE_TICK },
            is_one_per_tick: false,
        },
    }
}

static COUNTER: FieldMap = field_map!("ticket", None, [Segment::new("counter", Role::Sequence, 63)]);
/// A reading lists no field, since the one there is would only repeat the ID.
static NUMBER: FieldMap = field_map!("ticket", None, [Segment::new("number", Role::Sequence, 63).unlisted()]);

pub(crate) static TICKET: Format = Format {
    name: "ticket",
    kind: Some(Kind::Ticket),
    family: Family::Ticket,
    fields: &COUNTER,
    fields_of: Some(|_| Cow::Borrowed(&NUMBER)),
    bytes: Some(8),
    parse: |text| parse(text).map(Id::Integer),
    carrier: Carrier::Variant(|bits| Id::Integer(bits.low as u64)),
    alone: None,
    in_text: InText::Never,
    making: Making::Leased,
    notes: None,
    traits: Traits {
        order: Order::Not(Disorder {
            reason: "each process counts in a block of its own",
            ..Disorder::TIMELESS
        }),
        reveals: &["about how many IDs came before it, and so which others exist"],
        chance: Chance::Reserved,
        is_one_per_tick: false,
    },
};

/// A serial number that was read where a Snowflake was expected.
pub(crate) static SERIAL: FieldMap =
    field_map!("ticket", None, [Segment::new("serial", Role::Sequence, 63).unlisted()]);

/// No serial number is taken to reach this.
pub(crate) const SERIALS_END: u64 = 1 << 40;

/// Whether `id` is a Snowflake from so long after its epoch that a small number beside it is a serial one.
pub(crate) fn is_late(id: u64) -> bool {
    id >> 44 != 0
}

/// Whether `id` is small enough to be a serial number, and as a Snowflake would date from its epoch's first minute.
#[inline]
pub(crate) fn may_be_serial(field_map: &FieldMap, id: u64) -> bool {
    let age = || Some(field_map.time(u128::from(id).into())?.since(field_map.scale?.epoch()));
    id < SERIALS_END && age().is_some_and(|age| age.as_secs() < 60)
}

/// Whether `id` is surely a serial number. No Snowflake dates from the first minute of these epochs, whereas a
/// backfill or test data may well begin at an epoch that is a round date.
#[inline]
pub(crate) fn is_serial(field_map: &FieldMap, id: u64) -> bool {
    let is_known =
        |epoch| [Layout::TWITTER, Layout::INSTAGRAM, Layout::MASTODON].iter().any(|l| l.epoch() == epoch);
    may_be_serial(field_map, id) && field_map.scale.is_some_and(|scale| is_known(scale.epoch()))
}

fn notes(reading: &Reading, notes: &mut Notes) {
    if reading.id().bits().low >> 63 == 1 {
        notes.push("its top bit is set, so a signed bigint holds it as a negative number".into());
    }
    notes.extend(super::layout::caveats::of(reading).map(Cow::Borrowed));
    if *reading.field_map == SERIAL {
        notes.push("a serial number from before the move to Snowflakes, which holds no time".into());
    } else if may_be_serial(&reading.field_map, reading.id().bits().low as u64) {
        notes.push("it may be a serial number: any small number reads as made at the layout's epoch".into());
    }
}

/// Whether `text` is a number in some spelling, if not one that an ID can have.
pub(crate) fn is_number(text: &str) -> bool {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    unsigned.starts_with(|c: char| c.is_ascii_digit()) && unsigned.replace(',', ".").parse::<f64>().is_ok()
}

/// The bare digits of an integer that is written in groups, as a program's literal, or as an exact float.
pub(crate) fn respelt(text: &str) -> Option<String> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|c| c.is_ascii_digit());
    let is_exact = |whole: &&str| whole.parse::<u64>().is_ok_and(|number| number < 1 << 53);
    if let Some(digits) = text.strip_suffix(['n', 'L']).or_else(|| text.strip_suffix(".0").filter(is_exact)) {
        return is_digits(digits).then(|| digits.into());
    }
    let mark = text.chars().find(|c| ",. '_’\u{a0}\u{2009}\u{202f}".contains(*c))?;
    let groups: Vec<_> = text.split(mark).collect();
    let [first, middle @ .., last] = &groups[..] else { return None };
    // India groups by twos above the last three. A lone point may be a decimal point.
    let is_grouped = first.len() <= 3
        && !first.starts_with('0')
        && [2, 3]
            .iter()
            .any(|&length| middle.iter().all(|group| group.len() == length) && first.len() <= length)
        && last.len() == 3
        && !(mark == '.' && middle.is_empty());
    (is_grouped && groups.iter().all(|group| is_digits(group))).then(|| groups.concat())
}

/// Reads decimal digits and nothing else.
#[inline]
pub(crate) fn parse(text: &str) -> Result<u64> {
    text.parse().ok().filter(|_| !text.starts_with('+')).ok_or_else(|| fault(text))
}

/// As [`parse`], for millions of rows: it reads eight digits at a time, and words no error.
#[inline]
pub(crate) fn decimal(text: &str) -> Option<u64> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    // Up to 19 digits cannot overflow.
    if !(1..20).contains(&text.len()) {
        return text.parse().ok().filter(|_| !text.starts_with('+'));
    }
    let (eights, rest) = text.as_bytes().as_chunks::<8>();
    let mut number = 0;
    for eight in eights {
        let digits = u64::from_le_bytes(*eight) ^ (EACH * 0x30);
        if (digits | digits.wrapping_add(EACH * 0x76)) & (EACH * 0x80) != 0 {
            return None;
        }
        let twos = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
        number = number * 100_000_000 + (fours & 0xffff) * 10_000 + (fours >> 32);
    }
    rest.iter().try_fold(number, |number, c| c.is_ascii_digit().then(|| number * 10 + u64::from(c - b'0')))
}

#[cold]
fn fault(text: &str) -> Error {
    let shown = quoted(text);
    if let Ok(negative @ ..0) = text.parse::<i64>() {
        return Error::id(format!(
            "{shown} is negative, as an unsigned ID with its top bit set becomes in a signed column"
        ))
        .with_help(format!("if that is what happened, the ID is {}", negative as u64));
    }
    if !text.is_empty() && text.bytes().all(|c| c.is_ascii_digit()) {
        return Error::id(format!("{shown} does not fit 64 bits"));
    }
    let has_zero_fraction = text.ends_with('0') && text.trim_end_matches('0').ends_with(['.', ',']);
    let is_long = text.replace(',', ".").parse::<f64>().is_ok_and(|number| number.abs() >= 1e10);
    if is_number(text) && is_long && (text.contains(['e', 'E']) || has_zero_fraction) {
        return Error::id(format!(
            "{shown} went through a spreadsheet or a floating-point number, which rounds long IDs"
        ))
        .with_help("the last digits are lost; export the column again as text");
    }
    Error::id(format!("{shown} is not an integer ID, which has only the digits 0-9"))
}
