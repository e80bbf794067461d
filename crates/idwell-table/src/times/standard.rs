//! The fast path for a time as databases write it, such as `2025-05-26 14:30:00.123+09`.

use jiff::civil::Time;
use jiff::tz::Offset;

use super::written::{Day, Written};

/// What [`Written::parse`] gives, or None for a cell of any other shape.
#[inline]
pub fn parse(cell: &str) -> Option<Written<'static>> {
    let (head, mut rest) = cell.as_bytes().split_first_chunk::<19>()?;
    let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1, b' ' | b'T', h0, h1, b':', n0, n1, b':', s0, s1] = head
    else {
        return None;
    };
    let mut nanos = 0;
    if let [b'.', after @ ..] = rest {
        let count = after.iter().take(9).take_while(|c| c.is_ascii_digit()).count();
        let (digits, after) = after.split_at_checked(count).filter(|_| count > 0)?;
        nanos = digits.iter().fold(0, |sum, c| sum * 10 + i32::from(c - b'0')) * 10_i32.pow(9 - count as u32);
        rest = after;
    }
    let offset = match *rest {
        [] => None,
        [b'Z'] => Some(Offset::UTC),
        [sign, h0, h1] => Some(offset(sign, pair(h0, h1)?, 0)?),
        [sign, h0, h1, b':', m0, m1] => Some(offset(sign, pair(h0, h1)?, pair(m0, m1)?)?),
        _ => return None,
    };
    let year = i16::from(pair(y0, y1)?) * 100 + i16::from(pair(y2, y3)?);
    let day = Day::Plain(year, pair(m0, m1)?.into(), pair(d0, d1)?.into());
    let time = Time::new(pair(h0, h1)?, pair(n0, n1)?, pair(s0, s1)?, nanos).ok()?;
    Some(Written { day, time: Some(time), offset, abbreviation: None })
}

#[inline]
fn pair(tens: u8, ones: u8) -> Option<i8> {
    (tens.is_ascii_digit() && ones.is_ascii_digit()).then(|| ((tens - b'0') * 10 + (ones - b'0')) as i8)
}

fn offset(sign: u8, hours: i8, minutes: i8) -> Option<Offset> {
    let seconds = i32::from(hours) * 3600 + i32::from(minutes) * 60;
    match sign {
        b'+' if minutes < 60 => Offset::from_seconds(seconds).ok(),
        b'-' if minutes < 60 => Offset::from_seconds(-seconds).ok(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_it_reads_the_general_parser_reads_alike() {
        let mut read = 0;
        for fraction in ["", ".5", ".123", ".123456789", ".1234567891"] {
            for zone in ["", "Z", "+09", "-03:30", "+25:59"] {
                let cell = format!("2025-05-26 13:50:50{fraction}{zone}");
                assert_eq!(parse(&cell).is_some(), fraction.len() <= 10, "{cell}");
                for at in 0..=cell.len() {
                    for new in
                        ["", "0", "2", "6", "9", "00", " ", "T", "Z", "-", "+", ":", ".", ",", "/", "é"]
                    {
                        let cell = format!("{}{new}{}", &cell[..at], cell.get(at + 1..).unwrap_or(""));
                        if let Some(written) = parse(&cell) {
                            assert_eq!(Some(written), Written::parse(&cell), "{cell}");
                            read += 1;
                        }
                    }
                }
            }
        }
        assert!(read > 1000, "{read}");
    }
}
