//! The JSON that the command line and the service both give for an inspected text.
//!
//! It is written by hand because a million lines a second go through it.

use crate::base::codec::write_decimal;
use crate::base::json::write_json_string;
use crate::{Error, Reading};

/// Appends `{"input":…,"readings":[…]}`, with `"error"` if there are none. `extra` is members to put first.
pub fn write_inspection(input: &str, outcome: Result<&[Reading], &Error>, extra: &[u8], out: &mut Vec<u8>) {
    out.push(b'{');
    out.extend_from_slice(extra);
    out.extend_from_slice(b"\"input\":");
    write_json_string(input, out);
    out.extend_from_slice(b",\"readings\":[");
    separated(outcome.unwrap_or_default(), out, write_reading);
    out.push(b']');
    if let Err(error) = outcome {
        out.extend_from_slice(b",\"error\":");
        write_json_string(&format!("{error:#}"), out);
    }
    out.push(b'}');
}

/// Kinds, IDs and field names are ASCII without quotes or backslashes, so they need no escaping.
fn write_reading(reading: &Reading, out: &mut Vec<u8>) {
    out.extend_from_slice(b"{\"kind\":\"");
    out.extend_from_slice(reading.kind().as_bytes());
    out.extend_from_slice(b"\",\"id\":\"");
    reading.id().write(out);
    if let (Some(scale), Some(time)) = (reading.field_map.scale, reading.time()) {
        out.extend_from_slice(b"\",\"time\":\"");
        time.write(scale.decimals(), out);
        out.extend_from_slice(b"\",\"unix_ns\":\"");
        match i64::try_from(time.unix_ns()) {
            Ok(ns) => write_decimal(ns, out),
            Err(_) => write_decimal(time.unix_ns(), out),
        }
    }
    out.extend_from_slice(b"\",\"fields\":{");
    separated(reading.fields(), out, |(name, value), out| {
        out.push(b'"');
        out.extend_from_slice(name.as_bytes());
        out.extend_from_slice(b"\":\"");
        write_decimal(value, out);
        out.push(b'"');
    });
    out.extend_from_slice(b"},\"notes\":[");
    separated(reading.notes(), out, |note, out| write_json_string(&note, out));
    out.extend_from_slice(b"]}");
}

fn separated<T>(items: impl IntoIterator<Item = T>, out: &mut Vec<u8>, write: impl Fn(T, &mut Vec<u8>)) {
    for (place, item) in items.into_iter().enumerate() {
        if place > 0 {
            out.push(b',');
        }
        write(item, out);
    }
}
