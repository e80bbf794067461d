//! What is worth saying about a UUID beyond its fields.

use super::byte_order::{self, is_sound};
use super::fields;
use super::gregorian::MULTICAST;
use crate::formats::common::reading::Notes;
use crate::{Reading, Timestamp, Uuid};

pub(super) fn of(reading: &Reading, notes: &mut Notes) {
    let id = Uuid::from_u128(reading.id().bits().low);
    let bytes = id.as_bytes();
    let version = fields::version(id);
    notes.extend(reordered(id).map(Into::into));
    if matches!(version, Some(1 | 2 | 6)) && id.as_u128() as u64 & MULTICAST == 0 {
        let octets: Vec<_> = bytes[10..].iter().map(|byte| format!("{byte:02x}")).collect();
        notes.push(
            format!("reveals a MAC address, {}, unless its maker invented one", octets.join(":")).into(),
        );
    }
    match version {
        Some(2) => {
            notes.push("the true time is up to 7m 9s later: v2 drops the low 32 bits of it".into());
            match reading.field("domain") {
                Some(0) => notes.push("reveals a POSIX user ID".into()),
                Some(1) => notes.push("reveals a POSIX group ID".into()),
                _ => {}
            }
        }
        Some(3 | 5) => notes.push("a hash of a name, which cannot be recovered but can be guessed".into()),
        Some(8) if reading.time().is_none() => {
            notes.push("only its maker knows what a v8's bits mean".into())
        }
        Some(1..=8) => {}
        Some(version) => notes.push(format!("version {version} is not assigned").into()),
        None if id.is_nil() || id.is_max() => {}
        None => notes.push(match bytes[8] >> 5 {
            0..=3 => "the old NCS variant, which has no version".into(),
            6 => "the old Microsoft variant, which has no version".into(),
            _ => "a reserved variant, which has no version".into(),
        }),
    }
}

/// For a UUID that no generator would have made: another byte order in which it holds a likely time.
fn reordered(id: Uuid) -> Option<String> {
    // Nearly every UUID is sound by this date, and is spared a reading of the clock.
    const START_OF_2026: Timestamp = Timestamp::from_unix_ms(1_767_225_600_000);
    if is_sound(id, START_OF_2026) {
        return None;
    }
    let now = Some(Timestamp::now()).filter(|&now| !is_sound(id, now))?;
    byte_order::ALL.into_iter().find_map(|order| {
        let undone = order.undo(id);
        let time = super::time(undone).filter(|_| is_sound(undone, now))?;
        Some(format!(
            "its bytes may be in the order of {}: idwell inspect --from {} reads a {} made at {time}",
            order.used_by,
            order.name,
            fields::of(undone).name
        ))
    })
}
