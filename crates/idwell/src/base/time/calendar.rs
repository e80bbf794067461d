//! Printing an instant in any year. jiff stops at 9999, so later years borrow the calendar of an earlier cycle.

use jiff::tz::Offset;

use super::NS_PER_SECOND;

/// The Gregorian calendar repeats every 400 years, which are 146,097 days.
pub(super) const CYCLE_NS: i128 = 146_097 * 86_400 * NS_PER_SECOND;

pub(super) fn write(unix_ns: i128, decimals: usize, out: &mut Vec<u8>) {
    let (cycles, ns) = match u64::try_from(unix_ns) {
        Ok(ns) => (0, ns),
        Err(_) => (unix_ns.div_euclid(CYCLE_NS), unix_ns.rem_euclid(CYCLE_NS) as u64),
    };
    // 2^64 ns end in the year 2554, well within jiff's range.
    let second = jiff::Timestamp::from_second((ns / 1_000_000_000) as i64).unwrap_or_default();
    let civil = Offset::UTC.to_datetime(second);

    let mut text = *b"0000-00-00T00:00:00.000000000";
    put(&mut text[5..7], civil.month() as u32);
    put(&mut text[8..10], civil.day() as u32);
    put(&mut text[11..13], civil.hour() as u32);
    put(&mut text[14..16], civil.minute() as u32);
    put(&mut text[17..19], civil.second() as u32);
    put(&mut text[20..], (ns % 1_000_000_000) as u32);
    let end = if decimals == 0 { 19 } else { 20 + decimals };
    match i128::from(civil.year()) + cycles * 400 {
        year @ 0..=9999 => {
            put(&mut text[..4], year as u32);
            out.extend_from_slice(&text[..end]);
        }
        year => {
            out.extend_from_slice(format!("{year:+07}").as_bytes());
            out.extend_from_slice(&text[4..end]);
        }
    }
    out.push(b'Z');
}

#[inline(always)]
fn put(digits: &mut [u8], mut value: u32) {
    for digit in digits.iter_mut().rev() {
        *digit = b'0' + (value % 10) as u8;
        value /= 10;
    }
}
