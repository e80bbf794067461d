//! The kind of the IDs in a column.

use crate::{Error, Inspector, Kind, Reading, Result};

/// The stated kind, or else the one that most of `sample` is. UUIDs of several versions are [`Kind::Uuid`].
///
/// # Errors
/// If no kind fits, or several do.
pub fn kind_of_column(sample: &[String], stated: Option<Kind>) -> Result<Kind> {
    let inspector = match stated {
        Some(Kind::Snowflake) => Inspector::new().kind(Kind::Snowflake),
        Some(kind) => return Ok(kind),
        None => Inspector::new(),
    };
    let mut tally: Vec<(Kind, usize, Reading)> = Vec::new();
    let mut first_fault = None;
    for text in sample {
        let readings = inspector
            .read(text)
            .or_else(|fault| unrounded(text).map_or(Err(fault), |id| inspector.read(&id)));
        for reading in readings.map_err(|fault| _ = first_fault.get_or_insert(fault)).unwrap_or_default() {
            let Ok(kind) = reading.kind().parse() else { continue };
            match tally.iter_mut().find(|(known, ..)| *known == kind || known.is_uuid() && kind.is_uuid()) {
                Some((known, count, _)) => {
                    *count += 1;
                    if *known != kind {
                        *known = Kind::Uuid;
                    }
                }
                None => tally.push((kind, 1, reading)),
            }
        }
    }
    // A few IDs from a wrong clock must not rule the true layout out.
    let most = tally.iter().map(|&(_, count, _)| count).max().unwrap_or(0);
    tally.retain(|&(_, count, _)| 10 * count >= 9 * most);
    let error = match &tally[..] {
        [(kind, ..)] => return Ok(kind.clone()),
        [] => match first_fault {
            Some(fault) => Error::id(format!("the column holds no ID of a known kind: {fault}")),
            None => Error::id("the column holds no IDs to tell their kind from"),
        }
        .with_help(
            "name the kind or layout with --as (ticket for serial numbers), or another column with --column",
        ),
        [(first, ..), ..] => {
            let choices = tally.iter().map(|(kind, _, reading)| match reading.time() {
                Some(time) => format!("{kind} (from {:.10})", time.to_string()),
                None => kind.to_string(),
            });
            Error::argument(format!("the IDs could be {}", choices.collect::<Vec<_>>().join(", ")))
                .with_help(format!("say which with --as, such as --as {first}"))
        }
    };
    Err(error)
}

/// The integer near a spreadsheet's `1.37635E+18`, which still tells the layout.
pub fn unrounded(text: &str) -> Option<String> {
    let number: f64 = text.contains(['.', ',', 'e', 'E']).then(|| text.replace(',', ".").parse().ok())??;
    (1e15..1.8e19).contains(&number).then(|| format!("{number:.0}"))
}
