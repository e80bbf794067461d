//! An ID's readings, drawn for people.

use idwell::internal::words::rough;
use idwell::{Reading, Timestamp};
use jiff::tz::TimeZone;

use crate::output::{FAINT, STRONG, Style, labelled, style_of};

const BITS_IN_A_ROW: u32 = 64;

/// The first reading in full, and a line for each other.
pub fn draw(readings: &[Reading], zone: &TimeZone) -> String {
    let Some((first, others)) = readings.split_first() else { return String::new() };
    let mut card = format!("{STRONG}{}{STRONG:#}  {}\n", first.id(), first.kind());
    let style = |name: &str| {
        let found = first.segments().enumerate().find(|(_, (segment, _))| segment.name() == name);
        found.map_or(FAINT, |(place, (segment, _))| style_of(segment.role(), place))
    };
    if let (Some(time), Some(text)) = (first.time(), first.time_text()) {
        card += &labelled("time", style("time"), format_args!("{text}  {}", relative(time)));
        if let Some(local) = time.to_jiff().map(|time| time.to_zoned_datetime(zone.clone())) {
            card += &labelled("local", style("time"), local.strftime("%a %Y-%m-%d %H:%M:%S%.f %:z %Z"));
        }
    }
    for (name, value) in first.fields() {
        let hex = if value > 0xffff { format!("  {FAINT}{value:#x}{FAINT:#}") } else { String::new() };
        card += &labelled(name, style(name), format_args!("{value}{hex}"));
    }
    card += &bits(first, style);
    for note in first.notes() {
        card += &labelled("note", FAINT, note);
    }
    let width = others.iter().map(|other| other.kind().len()).max().unwrap_or(0);
    for (place, other) in others.iter().enumerate() {
        let fields: Vec<_> = other.fields().map(|(name, value)| format!("{name}={value}")).collect();
        let line = format!(
            "{:width$}  {:24}  {}",
            other.kind(),
            other.time_text().unwrap_or_default(),
            fields.join(" ")
        );
        card += &labelled(if place == 0 { "or else" } else { "" }, FAINT, line.trim_end());
    }
    if !others.is_empty() {
        card += &labelled(
            "",
            FAINT,
            format_args!("{FAINT}choose with --as KIND, or rank with --near TIME{FAINT:#}"),
        );
    }
    card
}

fn relative(time: Timestamp) -> String {
    let now = Timestamp::now();
    if time <= now {
        format!("{} ago", rough(now.since(time)))
    } else {
        format!("in {}", rough(time.since(now)))
    }
}

/// The bits in rows, a space between fields, with each row's field names under it.
fn bits(reading: &Reading, style: impl Fn(&str) -> Style) -> String {
    let (mut rows, mut placed) = (Vec::<(String, String)>::new(), 0);
    for (segment, value) in reading.segments() {
        let (style, mut left) = (style(segment.name()), segment.bits());
        while left > 0 {
            if placed % BITS_IN_A_ROW == 0 {
                rows.push(Default::default());
            }
            let count = left.min(BITS_IN_A_ROW - placed % BITS_IN_A_ROW);
            (left, placed) = (left - count, placed + count);
            let digits = format!("{:01$b}", value >> left & ((1 << count) - 1), count as usize);
            let width = digits.len().max(segment.name().len());
            if let Some((upper, lower)) = rows.last_mut() {
                *upper += &format!("{style}{digits}{style:#}{:1$} ", "", width - digits.len());
                *lower +=
                    &format!("{style}{}{style:#}{:2$} ", segment.name(), "", width - segment.name().len());
            }
        }
    }
    let row = |(place, (upper, lower)): (usize, &(String, String))| {
        labelled(if place == 0 { "bits" } else { "" }, FAINT, upper.trim_end())
            + &labelled("", FAINT, lower.trim_end())
    };
    rows.iter().enumerate().map(row).collect()
}
