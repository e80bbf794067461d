//! What is worth saying about an ID beyond its fields.

use std::borrow::Cow;

use super::Reading;
use crate::uuid::formats;
use crate::uuid::gregorian::MULTICAST;
use crate::{Id, Uuid};

pub(super) fn of(reading: &Reading) -> Vec<Cow<'static, str>> {
    let mut notes = Vec::new();
    match reading.id() {
        Id::Uuid(id) => about_uuid(id, reading, &mut notes),
        Id::Integer(id) if id >> 63 == 1 => {
            notes.push("its top bit is set, so a signed bigint holds it as a negative number".into())
        }
        Id::TypeId(id) => notes.push(format!("holds the UUID {}", id.uuid()).into()),
        _ => {}
    }
    if reading.kind() == "tiktok" {
        notes.push("TikTok has not published its layout; only the time is well attested".into());
    }
    notes
}

fn about_uuid(id: Uuid, reading: &Reading, notes: &mut Vec<Cow<'static, str>>) {
    let bytes = id.as_bytes();
    let version = formats::version(id);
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
