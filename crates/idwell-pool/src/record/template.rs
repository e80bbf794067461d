//! A series' template, such as `INV-{year}-{n:6}`.

use std::fmt::Write;

use idwell::internal::words::quoted;
use idwell::{Error, ErrorKind, Result, Timestamp};
use jiff::tz::TimeZone;

const LONGEST: usize = 128;
/// The digits of the largest ticket.
const WIDEST: usize = 19;
const FORM: &str = "write text, one {n} or {n:WIDTH}, and any of {year}, {yy}, {month}, {day} and {scope}";

/// A stretch of time with one counter for each scope, as the digits YYYYMMDD. A part that the template lacks is zero.
pub(crate) type Period = u32;

#[derive(Clone, Debug, PartialEq, Eq)]
enum Piece {
    Text(String),
    Year,
    ShortYear,
    Month,
    Day,
    Scope,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Template {
    /// What stands before the number, and what after it.
    sides: [Vec<Piece>; 2],
    /// The fewest digits of the number.
    pub width: usize,
}

/// Refuses text that is too long, or that would not stay plain text on one line.
pub(crate) fn check_text(what: &str, text: &str, longest: usize) -> Result<()> {
    if !(1..=longest).contains(&text.len()) {
        return Err(Error::argument(format!("{what} has from 1 to {longest} bytes, not {}", text.len())));
    }
    // Besides controls: separators of lines, marks that reverse the text around them, and what bad UTF-8 becomes.
    let is_unsafe = |c: char| {
        c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffd}')
    };
    match text.chars().find(|&c| is_unsafe(c)) {
        Some(c) => Err(Error::argument(format!(
            "{what} must be plain UTF-8 text on one line, and {} has the character U+{:04X}",
            quoted(text),
            u32::from(c)
        ))),
        None => Ok(()),
    }
}

impl Template {
    pub fn parse(text: &str) -> Result<Self> {
        check_text("a template", text, LONGEST)?;
        let refuse =
            |why: &str| Error::argument(format!("the template {} {why}", quoted(text))).with_help(FORM);
        let (mut sides, mut width, mut rest) = ([Vec::new(), Vec::new()], None, text);
        while !rest.is_empty() {
            let side = &mut sides[usize::from(width.is_some())];
            let (plain, braced) = rest.split_at(rest.find(['{', '}']).unwrap_or(rest.len()));
            if !plain.is_empty() {
                side.push(Piece::Text(plain.into()));
                rest = braced;
                continue;
            }
            let part;
            (part, rest) = braced
                .strip_prefix('{')
                .and_then(|inside| inside.split_once('}'))
                .ok_or_else(|| refuse("has a brace without its pair"))?;
            match part {
                "year" => side.push(Piece::Year),
                "yy" => side.push(Piece::ShortYear),
                "month" => side.push(Piece::Month),
                "day" => side.push(Piece::Day),
                "scope" => side.push(Piece::Scope),
                _ if part == "n" || part.starts_with("n:") => {
                    let digits = parse_width(part.strip_prefix("n:").unwrap_or("1"));
                    if width.replace(digits.ok_or_else(|| refuse("needs a width from 1 to 19"))?).is_some() {
                        return Err(refuse("has more than one {n}"));
                    }
                }
                _ => return Err(refuse(&format!("has the unknown part {{{part}}}"))),
            }
        }
        let template = Self { sides, width: width.ok_or_else(|| refuse("has no {n}"))? };
        match template.date_parts() {
            [false, true, _] => {
                Err(refuse("has {month} without a year, so its texts would repeat each year"))
            }
            [_, false, true] => {
                Err(refuse("has {day} without {month} and a year, so its texts would repeat"))
            }
            _ => Ok(template),
        }
    }

    fn has(&self, piece: &Piece) -> bool {
        self.sides.iter().any(|side| side.contains(piece))
    }

    pub fn shows_scope(&self) -> bool {
        self.has(&Piece::Scope)
    }

    /// Whether it shows the year, the month and the day. Templates that agree in these have the same counters.
    pub fn date_parts(&self) -> [bool; 3] {
        [
            self.has(&Piece::Year) || self.has(&Piece::ShortYear),
            self.has(&Piece::Month),
            self.has(&Piece::Day),
        ]
    }

    pub fn period_at(&self, time: Timestamp, zone: &TimeZone) -> Result<Period> {
        let [has_year, has_month, has_day] = self.date_parts().map(u32::from);
        if has_year == 0 {
            return Ok(0);
        }
        let date =
            time.to_jiff().map(|time| zone.to_datetime(time).date()).filter(|date| date.year() >= 1000);
        let date = date.ok_or_else(|| {
            Error::new(ErrorKind::Clock, format!("the clock reads {time:.0}, whose year has not four digits"))
                .with_help("correct the clock")
        })?;
        // Years that look alike must share their counters.
        let year = if self.has(&Piece::Year) { date.year() } else { 2000 + date.year() % 100 };
        Ok(year as u32 * 10_000 + date.month() as u32 * has_month * 100 + date.day() as u32 * has_day)
    }

    /// The text before the number, and the text after it.
    pub fn fill(&self, period: Period, scope: &str) -> [String; 2] {
        self.sides.each_ref().map(|side| {
            let mut out = String::new();
            for piece in side {
                match piece {
                    Piece::Text(text) => out.write_str(text),
                    Piece::Scope => out.write_str(scope),
                    Piece::Year => write!(out, "{:04}", period / 10_000),
                    Piece::ShortYear => write!(out, "{:02}", period / 10_000 % 100),
                    Piece::Month => write!(out, "{:02}", period / 100 % 100),
                    Piece::Day => write!(out, "{:02}", period % 100),
                }
                .expect("a String takes any text");
            }
            out
        })
    }
}

fn parse_width(digits: &str) -> Option<usize> {
    digits.parse().ok().filter(|width| (1..=WIDEST).contains(width) && !digits.starts_with('+'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sides(template: &str, time: &str) -> (Period, [String; 2]) {
        let template = Template::parse(template).unwrap();
        let zone = TimeZone::fixed(jiff::tz::offset(9));
        let period = template.period_at(time.parse().unwrap(), &zone).unwrap();
        (period, template.fill(period, "{n}é"))
    }

    #[test]
    fn the_date_is_that_of_the_zone_and_a_scope_stays_text() {
        let late = "2030-12-31T15:00:00Z";
        assert_eq!(sides("A{n}", late), (0, ["A".into(), String::new()]));
        assert_eq!(sides("{scope}/{n:6}/{year}", late), (20_310_000, ["{n}é/".into(), "/2031".into()]));
        assert_eq!(sides("{yy}{month}{n}", late), (20_310_100, ["3101".into(), String::new()]));
        assert_eq!(sides("{day}.{month}.{year} {n}", "2030-12-31T14:59:59Z").1[0], "31.12.2030 ");
    }

    #[test]
    fn years_that_a_template_shows_alike_are_one_period() {
        assert_eq!(sides("{yy}-{n}", "2026-06-01T00:00:00Z"), sides("{yy}-{n}", "2126-06-01T00:00:00Z"));
    }

    #[test]
    fn a_template_that_is_malformed_or_could_repeat_is_refused_with_the_cause() {
        for (template, cause) in [
            ("", "from 1 to 128 bytes"),
            (&format!("{}{{n}}", "x".repeat(126)), "not 129"),
            ("INV-{year}", "no {n}"),
            ("{n}{n:2}", "more than one"),
            ("{n:0}", "width"),
            ("{n:20}", "width"),
            ("{n:+3}", "width"),
            ("{n", "brace"),
            ("{n}}", "brace"),
            ("{{n}}", "unknown part"),
            ("{hour}{n}", "unknown part {hour}"),
            ("{day}-{n}", "{day} without"),
            ("{year}{day}-{n}", "{day} without"),
            ("{month}{day}-{n}", "{month} without"),
            ("a\n{n}", "U+000A"),
            ("\u{202e}{n}", "U+202E"),
        ] {
            let error = Template::parse(template).unwrap_err().to_string();
            assert!(error.contains(cause), "{template}: {error}");
        }
    }
}
