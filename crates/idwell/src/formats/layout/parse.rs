//! Reading a layout's text.

use std::str::FromStr;

use super::{Layout, presets};
use crate::base::text::quoted;
use crate::base::time::duration::parse_duration;
use crate::base::time::scale::Scale;
use crate::formats::common::fields::{FieldMap, Role, Segment};
use crate::formats::uuid::fields::{VARIANT, VERSION};
use crate::{Error, Result, Timestamp};

const MAX_TEXT: usize = 1024;
const MAX_FIELDS: usize = 16;
const MAX_NAME: usize = 32;
/// 0001-01-01 to 9999-01-01, which print and parse as plain RFC 3339.
const EPOCHS_MS: std::ops::RangeInclusive<i64> = -62_135_596_800_000..=253_370_764_800_000;
const MAX_TICK_NS: u64 = 86_400_000_000_000;
const EXAMPLE: &str = "a layout looks like time:41,worker:10,sequence:12,epoch=2025-01-01";

impl FromStr for Layout {
    type Err = Error;

    /// Reads a layout, or a preset's name in any letter case.
    fn from_str(text: &str) -> Result<Self> {
        if let Some(preset) = presets::named(text) {
            return Ok(preset.layout.clone());
        }
        if text.strip_prefix("pool:").is_some_and(|name| !name.contains(',')) {
            return Err(Error::argument(format!(
                "{} names a pool, and only its store knows its layout",
                quoted(text)
            ))
            .with_help("give the pool's own kind, which its connection or generator can tell"));
        }
        parse(text).map_err(|error| {
            let error = if error.help().is_some() { error } else { error.with_help(EXAMPLE) };
            error.within(format_args!("the layout {}", quoted(text)))
        })
    }
}

fn parse(text: &str) -> Result<Layout> {
    if text.len() > MAX_TEXT {
        return Err(Error::argument(format!("it is longer than {MAX_TEXT} bytes")));
    }
    let (mut fields, mut epoch_ms, mut tick_ns) = (Vec::new(), None, None);
    for part in text.split(',').map(str::trim) {
        let repeated = match part.split_once('=').map(|(name, value)| (name.trim(), value.trim())) {
            Some(("epoch", value)) => epoch_ms.replace(epoch(value)?).is_some(),
            Some(("tick", value)) => tick_ns.replace(tick(value)?).is_some(),
            Some((name, _)) => {
                return Err(Error::argument(format!("{} is no option: use epoch or tick", quoted(name))));
            }
            None => {
                let field = field(part)?;
                let repeated = fields.iter().any(|earlier: &Segment| earlier.name == field.name);
                fields.push(field);
                repeated
            }
        };
        if repeated {
            return Err(Error::argument(format!("{} repeats an earlier name", quoted(part))));
        }
    }
    if fields.first().is_none_or(|first| first.role != Role::Time) {
        return Err(Error::argument("its first field must be time"));
    }
    if fields.len() > MAX_FIELDS {
        return Err(Error::argument(format!("it has more than {MAX_FIELDS} fields")));
    }
    let segments = match fields.iter().map(|field| field.bits).sum::<u32>() {
        ..=64 => fields,
        122 => around_version_and_variant(&fields),
        width => {
            return Err(Error::argument(format!("its fields add up to {width} bits"))
                .with_help("up to 64 bits make an integer, and exactly 122 make a uuid8"));
        }
    };
    let epoch_ms = epoch_ms.ok_or_else(|| Error::argument("it has no epoch"))?;
    let scale = Scale { epoch_ms, tick_ns: tick_ns.unwrap_or(1_000_000) };
    let mut layout =
        Layout { field_map: FieldMap { name: "".into(), segments: segments.into(), scale: Some(scale) } };
    // A text that spells any other preset keeps itself as its name, which pools and metrics already go by.
    layout.field_map.name = match presets::GUESSED.iter().find(|preset| preset.layout == layout) {
        Some(preset) => preset.layout.field_map.name.clone(),
        None => layout.to_string().into(),
    };
    Ok(layout)
}

fn field(part: &str) -> Result<Segment> {
    let (name, bits) =
        part.split_once(':').ok_or_else(|| Error::argument(format!("{} is not NAME:BITS", quoted(part))))?;
    let name = name.trim();
    let is_word = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.bytes().all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'_'));
    if !is_word || name.len() > MAX_NAME || ["version", "variant", "epoch", "tick"].contains(&name) {
        return Err(Error::argument(format!("{} cannot name a field", quoted(name))).with_help(format!(
            "a name is a letter a-z, then up to {} of a-z, 0-9 and _, and not version, variant, epoch or tick",
            MAX_NAME - 1
        )));
    }
    let (role, widest) = match name {
        "time" => (Role::Time, 64),
        "sequence" => (Role::Sequence, 64),
        "random" => (Role::Random, 121),
        _ => (Role::Node, 64),
    };
    let bits = bits.trim().parse().ok().filter(|bits| (1..=widest).contains(bits));
    let bits =
        bits.ok_or_else(|| Error::argument(format!("{} needs a width of 1 to {widest} bits", quoted(part))))?;
    Ok(Segment { name: name.to_owned().into(), ..Segment::new("", role, bits) })
}

fn epoch(text: &str) -> Result<i64> {
    let (ms, past_ns) = match text.parse() {
        // `epoch=2025` is a slip for a date far more often than it is two seconds into 1970.
        Ok(1900..=2200 | 19_000_101..=22_001_231) => {
            return Err(Error::argument(format!("the epoch {text} would be read as Unix milliseconds"))
                .with_help("write a date with hyphens, like epoch=2025-01-01"));
        }
        Ok(ms) => (ms, 0),
        Err(_) => text.parse::<Timestamp>()?.split_ms(),
    };
    if past_ns != 0 || !EPOCHS_MS.contains(&ms) {
        return Err(Error::argument("the epoch must be a whole millisecond in the years 1 to 9998"));
    }
    Ok(ms)
}

fn tick(text: &str) -> Result<u64> {
    let ns = parse_duration(text)?.as_nanos() as u64;
    if (1..=MAX_TICK_NS).contains(&ns) {
        Ok(ns)
    } else {
        Err(Error::argument("the tick must be from 1ns to 1d"))
    }
}

/// Lays 122 bits of fields into a UUID's three free runs, splitting those that meet the fixed bits.
fn around_version_and_variant(fields: &[Segment]) -> Vec<Segment> {
    let (mut segments, mut placed) = (Vec::new(), 0);
    for field in fields {
        let mut left = field.bits;
        while left > 0 {
            let run_end = [48, 60, 122].into_iter().find(|&end| end > placed).unwrap_or(122);
            let bits = left.min(run_end - placed);
            (left, placed) = (left - bits, placed + bits);
            segments.push(Segment { bits, shift: left, ..field.clone() });
            match placed {
                48 => segments.push(VERSION),
                60 => segments.push(VARIANT),
                _ => {}
            }
        }
    }
    segments
}
