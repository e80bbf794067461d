//! Standard output, and the styles used on a terminal.

use std::fmt;
use std::io::Write;
use std::sync::LazyLock;

use anstyle::AnsiColor;
use idwell::Role;

use crate::failure::{Failure, Result};
use crate::interrupt;

pub const STRONG: Style = Style(anstyle::Style::new().bold());
pub const FAINT: Style = Style(anstyle::Style::new().dimmed());
pub const ERROR: Style = Style(AnsiColor::Red.on_default().bold());
const PLAIN: Style = Style(anstyle::Style::new());

/// Whether standard output is a terminal that shows styles, or the environment forces them.
static HAS_STYLES: LazyLock<bool> =
    LazyLock::new(|| anstream::stdout().current_choice() != anstream::ColorChoice::Never);

/// A style of standard output. `{style}` begins it and `{style:#}` ends it. Off a terminal, both write nothing.
#[derive(Clone, Copy, Debug)]
pub struct Style(anstyle::Style);

impl Style {
    /// Appends `parts` in this style. Off a terminal it only copies them, which is quicker than `write!`.
    pub fn append(self, parts: &[&str], out: &mut String) {
        if *HAS_STYLES {
            *out += &format!("{self}{}{self:#}", parts.concat());
        } else {
            parts.iter().for_each(|part| out.push_str(part));
        }
    }
}

impl fmt::Display for Style {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *HAS_STYLES { self.0.fmt(f) } else { Ok(()) }
    }
}

/// Large enough that system calls cost little, and small enough to stay in the cache.
pub const CHUNK: usize = 64 * 1024;

/// Writes and empties `buffer`, which holds whole lines. An interrupt waits for it, so no line is cut short.
pub fn flush(buffer: &mut Vec<u8>) -> Result {
    let mut out = std::io::stdout().lock();
    let written = interrupt::deferred(|| out.write_all(buffer).and_then(|()| out.flush()));
    buffer.clear();
    written.map_err(Failure::writing)
}

/// Prints text for people. Off a terminal, any escape sequence in it is dropped.
pub fn show(text: &str) -> Result {
    anstream::stdout().lock().write_all(text.as_bytes()).map_err(Failure::writing)
}

/// Prints and empties `lines`, whose only escape sequences are those of a [`Style`].
///
/// Off a terminal they have none, so this skips the search that [`show`] makes, which would slow a long stream.
pub fn flush_styled(lines: &mut String) -> Result {
    let lines = std::mem::take(lines);
    if *HAS_STYLES { show(&lines) } else { flush(&mut lines.into_bytes()) }
}

pub fn show_json(value: &impl serde::Serialize) -> Result {
    let mut line = serde_json::to_vec(value).map_err(|cause| Failure::writing(cause.into()))?;
    line.push(b'\n');
    flush(&mut line)
}

/// The colour of a field. `place` tells neighbouring node fields apart.
pub fn style_of(role: Role, place: usize) -> Style {
    Style(match role {
        Role::Time => AnsiColor::Cyan.on_default(),
        Role::Node if place % 2 == 1 => AnsiColor::Yellow.on_default(),
        Role::Node => AnsiColor::Red.on_default(),
        Role::Sequence => AnsiColor::Green.on_default(),
        Role::Random => AnsiColor::Magenta.on_default(),
        Role::Fixed => FAINT.0,
        _ => AnsiColor::Blue.on_default(),
    })
}

/// Rows in aligned columns, the first of them a heading.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |(at, row): (usize, &Vec<String>)| {
        let cells: String =
            row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  ")).collect();
        let style = if at == 0 { STRONG } else { PLAIN };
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
pub fn labelled(label: &str, style: Style, value: impl fmt::Display) -> String {
    format!("  {style}{label:11}{style:#} {value}\n")
}
