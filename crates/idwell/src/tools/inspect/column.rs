//! The kind of the IDs in a column.

use crate::{Error, Inspector, Kind, Reading, Result};

/// The stated kind, or else the one that most of `sample` is. UUIDs of several versions are [`Kind::Uuid`].
///
/// The two settings are what the caller's user sets to state a kind and to choose a column, such as `--as` and
/// `--column`. An error's advice names them.
///
/// # Errors
/// If no kind fits, or several do.
pub fn kind_of_column(
    sample: &[String],
    stated: Option<Kind>,
    kind_setting: &str,
    column_setting: &str,
) -> Result<Kind> {
    let inspector = match stated {
        Some(Kind::Snowflake) => Inspector::new().kind(Kind::Snowflake),
        Some(kind) => return Ok(kind),
        None => Inspector::new(),
    };
    // Each kind that was seen, how many IDs fit it, and the first reading as that kind.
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
    // Keep each kind with 90% of the best count, so that a few IDs from a wrong clock do not rule the true one out.
    let most = tally.iter().map(|&(_, count, _)| count).max().unwrap_or(0);
    tally.retain(|&(_, count, _)| 10 * count >= 9 * most);
    let error = match &tally[..] {
        [(kind, ..)] => return Ok(kind.clone()),
        [] => match first_fault {
            Some(fault) => Error::id(format!("the column holds no ID of a known kind: {fault}")),
            None => Error::id("the column holds no IDs to tell their kind from"),
        }
        .with_help(format!(
            "name the kind or layout with {kind_setting} (ticket for serial numbers), \
             or another column with {column_setting}"
        )),
        [(first, ..), ..] => {
            let choices = tally.iter().map(|(kind, _, reading)| match reading.time() {
                Some(time) => format!("{kind} (from {:.10})", time.to_string()),
                None => kind.to_string(),
            });
            Error::argument(format!("the IDs could be {}", choices.collect::<Vec<_>>().join(", ")))
                .with_help(format!("say which with {kind_setting}, such as {kind_setting} {first}"))
        }
    };
    Err(error)
}

/// The digits of an ID that a spreadsheet rounded, as to `1.37635E+18`. The ID is lost, but they still show its layout.
pub fn unrounded(text: &str) -> Option<String> {
    let number: f64 = text.contains(['.', ',', 'e', 'E']).then(|| text.replace(',', ".").parse().ok())??;
    (1e15..1.8e19).contains(&number).then(|| format!("{number:.0}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const V4: &str = "919108f7-52d1-4320-9bac-f847db4148a8";
    const V7: &str = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f";

    fn detect(sample: &[&str]) -> Result<Kind> {
        let sample: Vec<_> = sample.iter().map(|&text| text.into()).collect();
        kind_of_column(&sample, None, "KIND", "COLUMN")
    }

    #[test]
    fn uuids_of_several_versions_are_one_kind() {
        assert_eq!(detect(&[V7, V7]).unwrap(), Kind::Uuid7);
        for other in [V4, "00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff"] {
            assert_eq!(detect(&[V7, other]).unwrap(), Kind::Uuid, "{other}");
        }
    }

    /// `is_uuid` holds for a 122-bit layout too, so one that could be detected would be merged and lose its fields.
    #[test]
    fn no_layout_of_uuids_is_built_in() {
        assert!(!Kind::built_in().any(|kind| matches!(kind, Kind::Layout(_)) && kind.is_uuid()));
    }

    #[test]
    fn advice_names_the_callers_settings() {
        assert!(detect(&["hello"]).unwrap_err().help().unwrap().ends_with("another column with COLUMN"));
        assert!(
            detect(&["175928847299117063"]).unwrap_err().help().unwrap().starts_with("say which with KIND")
        );
    }
}
