//! Splitting a written date and time into its parts, without deciding what is ambiguous.

use std::str::FromStr;

use jiff::civil::Time;
use jiff::tz::Offset;

const LONGEST: usize = 100;
const MONTHS: &str = "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Day {
    /// Year, month and day.
    Plain(i16, i16, i16),
    /// A day and a month in either order, and the year.
    YearLast(i16, i16, i16),
    /// Three numbers as they were written, one of them a year without its century.
    Short(i16, i16, i16),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Written<'a> {
    pub day: Day,
    pub time: Option<Time>,
    pub offset: Option<Offset>,
    /// Such as CEST.
    pub abbreviation: Option<&'a str>,
}

impl<'a> Written<'a> {
    pub fn parse(cell: &'a str) -> Option<Self> {
        let text = unwrap(Some(cell).filter(|cell| cell.len() <= LONGEST)?);
        let (before, clock, after) = split_at_clock(text)?;
        let (mut words, mut is_pm, mut offset, mut abbreviation) = (Vec::new(), None, None, None);
        for word in before.split(|c: char| c.is_whitespace() || "-/.,년월일年月日".contains(c)) {
            match half_of_day(word) {
                Some(half) => is_pm = Some(half),
                None if word.is_empty() || place_in(WEEKDAYS, word).is_some() => {}
                None => words.push(word),
            }
        }
        for word in after.split_whitespace() {
            if let Some(half) = half_of_day(word) {
                is_pm = Some(half);
            } else if let Some(stated) = parse_offset(word) {
                // In "UTC +09:00" the number counts.
                offset.replace(stated).is_none_or(|old| old == stated || old.is_zero()).then_some(())?;
            } else if word.len() == 4 && number::<i16>(word).is_some() {
                words.push(word);
            } else if (3..=5).contains(&word.len()) && word.bytes().all(|c| c.is_ascii_uppercase()) {
                abbreviation = Some(word);
            } else {
                return None;
            }
        }
        let time = if clock.is_empty() && is_pm.is_none() { None } else { Some(parse_clock(clock, is_pm)?) };
        Some(Self { day: parse_day(&words)?, time, offset, abbreviation })
    }
}

/// Drops the MongoDB shell's `ISODate("…")`, and the zone's name that JavaScript and Java put after an offset.
fn unwrap(text: &str) -> &str {
    if let Some(inner) = text.strip_prefix("ISODate(").and_then(|rest| rest.strip_suffix(')')) {
        return inner.trim_matches(['"', '\'']);
    }
    let ends_in_offset = |head: &str| {
        head.ends_with('Z') || head.rsplit_once(['+', '-']).is_some_and(|(a, _)| a.contains(':'))
    };
    match text.split_once(['(', '[']) {
        Some((head, name)) if name.ends_with([')', ']']) && ends_in_offset(head) => head,
        _ => text,
    }
}

/// What comes before the time of day, that time, and what follows it.
fn split_at_clock(text: &str) -> Option<(&str, &str, &str)> {
    let Some(colon) = text.find(':') else { return Some((text, "", "")) };
    let before = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let rest = &text[before.len()..];
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit() || ":.,".contains(c));
    Some((
        before.strip_suffix(|c: char| c.is_whitespace() || "Tt".contains(c))?,
        &rest[..rest.len() - after.len()],
        after,
    ))
}

fn half_of_day(word: &str) -> Option<bool> {
    let is_one_of = |names: [&str; 3]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
    if is_one_of(["pm", "p.m.", "오후"]) {
        Some(true)
    } else {
        is_one_of(["am", "a.m.", "오전"]).then_some(false)
    }
}

/// Which of `names`, from 1, begins with `word`.
fn place_in(names: &str, word: &str) -> Option<i16> {
    let begins = |name: &str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    (word.len() >= 3).then(|| names.split(' ').position(begins))?.map(|at| at as i16 + 1)
}

fn parse_day(words: &[&str]) -> Option<Day> {
    let &[a, b, c] = words else { return None };
    let small = |word: &str| number(word).filter(|_| word.len() <= 2);
    let month = |word| place_in(MONTHS, word);
    Some(match (a.len(), c.len(), month(a), month(b)) {
        (_, 4, Some(month), _) => Day::Plain(number(c)?, month, small(b)?),
        (_, 4, _, Some(month)) => Day::Plain(number(c)?, month, small(a)?),
        (4, _, _, month) => Day::Plain(number(a)?, month.or(small(b))?, small(c)?),
        (_, 4, ..) => Day::YearLast(small(a)?, small(b)?, number(c)?),
        (.., None, month) => Day::Short(small(a)?, month.or(small(b))?, small(c)?),
        _ => return None,
    })
}

fn parse_clock(clock: &str, is_pm: Option<bool>) -> Option<Time> {
    let mut parts = clock.splitn(3, ':');
    let (hour, minute) = (number::<i8>(parts.next()?)?, number(parts.next()?)?);
    let seconds = parts.next().unwrap_or("0");
    let (second, decimals) = seconds.split_once(['.', ',']).unwrap_or((seconds, "0"));
    let hour = match is_pm {
        Some(is_pm) => (1..=12).contains(&hour).then_some(hour % 12 + 12 * i8::from(is_pm))?,
        None => hour,
    };
    // Unix time has no leap second.
    let second = number(second).map(|second| if second == 60 { 59 } else { second })?;
    Time::new(hour, minute, second, fraction(decimals, 9)? as i32).ok()
}

/// `Z`, `UTC`, `+09`, `-0330`, `+05:45:30` or `GMT+0900`.
fn parse_offset(word: &str) -> Option<Offset> {
    let signed = ["UTC", "GMT", "Z", "z"].iter().find_map(|name| word.strip_prefix(name)).unwrap_or(word);
    if signed.is_empty() {
        return Some(Offset::UTC);
    }
    let digits = signed.strip_prefix(['+', '-']).filter(|digits| digits.is_ascii())?;
    let is_compact = digits.len() == 4 && !digits.contains(':');
    let parts = if is_compact { vec![&digits[..2], &digits[2..]] } else { digits.split(':').collect() };
    let sixtieths =
        |part: &str| number::<i32>(part).filter(|&n| n < 60 && part.len() <= 2 && parts.len() <= 3);
    let seconds: i32 = parts
        .iter()
        .zip([3600, 60, 1])
        .map(|(part, unit)| Some(sixtieths(part)? * unit))
        .sum::<Option<_>>()?;
    Offset::from_seconds(if signed.starts_with('-') { -seconds } else { seconds }).ok()
}

/// Digits alone, with no sign.
pub fn number<T: FromStr>(digits: &str) -> Option<T> {
    digits.bytes().all(|c| c.is_ascii_digit()).then(|| digits.parse().ok())?
}

/// The digits after a decimal point, cut or padded to so many places.
pub fn fraction(digits: &str, places: usize) -> Option<u64> {
    let padded = digits.bytes().chain(std::iter::repeat(b'0')).take(places);
    (!digits.is_empty() && digits.bytes().all(|c| c.is_ascii_digit()))
        .then(|| padded.fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0')))
}
