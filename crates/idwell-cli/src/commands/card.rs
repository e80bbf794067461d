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
        let aside = match value {
            _ if name == "node" && matches!(first.kind(), "uuid1" | "uuid2" | "uuid6") => value.to_be_bytes()
                [10..]
                .iter()
                .map(|byte| format!("{byte:02x}"))
                .collect::<Vec<_>>()
                .join(":"),
            0x1_0000.. => format!("{value:#x}"),
            _ => String::new(),
        };
        let aside = if aside.is_empty() { aside } else { format!("  {FAINT}{aside}{FAINT:#}") };
        card += &labelled(name, style(name), format_args!("{value}{aside}"));
    }
    card += &bits(first, style);
    for note in first.notes() {
        card += &labelled("note", FAINT, note);
    }
    for (place, line) in summaries(others).enumerate() {
        card += &labelled(if place == 0 { "or else" } else { "" }, FAINT, line);
    }
    card
}

/// A line for each reading, with none put forward as the answer.
pub fn draw_candidates(readings: &[Reading]) -> String {
    let Some(first) = readings.first() else { return String::new() };
    let (id, count) = (first.id(), readings.len());
    let lines: String = summaries(readings).map(|line| format!("  {line}\n")).collect();
    format!(
        "{STRONG}{id}{STRONG:#}  fits {count} kinds, and does not say which made it\n{lines}  \
         {FAINT}choose with --as KIND or --near TIME, or paste the post's whole address{FAINT:#}\n"
    )
}

fn summaries(readings: &[Reading]) -> impl Iterator<Item = String> {
    let width = readings.iter().map(|reading| reading.kind().len()).max().unwrap_or(0);
    readings.iter().map(move |reading| {
        let fields: Vec<_> = reading.fields().map(|(name, value)| format!("{name}={value}")).collect();
        let time = reading.time_text().unwrap_or_default();
        format!("{:width$}  {time:24}  {}", reading.kind(), fields.join(" ")).trim_end().into()
    })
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
