//! Standard output, and the styles used on a terminal.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use idwell::Role;

use crate::failure::{Failure, Result};
use crate::interrupt;

pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();

/// Large enough that system calls cost little, and small enough to stay in the cache.
pub const CHUNK: usize = 64 * 1024;

/// Writes and empties `buffer`, which holds whole lines. An interrupt waits for it, so no line is cut short.
pub fn flush(buffer: &mut Vec<u8>) -> Result {
    let mut out = std::io::stdout().lock();
    let written = interrupt::deferred(|| out.write_all(buffer).and_then(|()| out.flush()));
    buffer.clear();
    written.map_err(Failure::writing)
}

/// Prints text for people. Its styles are dropped unless the output is a terminal.
pub fn show(text: &str) -> Result {
    anstream::stdout().lock().write_all(text.as_bytes()).map_err(Failure::writing)
}

pub fn show_json(value: &impl serde::Serialize) -> Result {
    let mut line = serde_json::to_vec(value).map_err(|cause| Failure::writing(cause.into()))?;
    line.push(b'\n');
    flush(&mut line)
}

/// The colour of a field. `place` tells neighbouring node fields apart.
pub fn style_of(role: Role, place: usize) -> Style {
    match role {
        Role::Time => AnsiColor::Cyan.on_default(),
        Role::Node if place % 2 == 1 => AnsiColor::Yellow.on_default(),
        Role::Node => AnsiColor::Red.on_default(),
        Role::Sequence => AnsiColor::Green.on_default(),
        Role::Random => AnsiColor::Magenta.on_default(),
        Role::Fixed => FAINT,
        _ => AnsiColor::Blue.on_default(),
    }
}

/// Rows in aligned columns, the first of them a heading.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |(at, row): (usize, &Vec<String>)| {
        let cells: String =
            row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  ")).collect();
        let style = if at == 0 { STRONG } else { Style::new() };
        format!("{style}{}{style:#}\n", cells.trim_end())
    };
    rows.iter().enumerate().map(line).collect()
}

/// A whole number with commas between its thousands.
pub fn grouped(number: u128) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}

/// A measure, rounded to what a reader can use.
pub fn figure(value: f64) -> String {
    match value {
        1.0..100.0 => format!("{value:.1}"),
        100.0..1e15 => grouped(value as u128),
        0.01..1.0 => format!("{value:.3}"),
        _ => format!("{value:.2e}"),
    }
}

/// One line of a card: a label, and its value in a column.
pub fn labelled(label: &str, style: Style, value: impl std::fmt::Display) -> String {
    format!("  {style}{label:11}{style:#} {value}\n")
}
