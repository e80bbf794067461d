//! Any text is read as an ID that prints and reads back, or is refused.
#![no_main]

use idwell::internal::output::write_inspection;
use idwell::{Id64, Inspector, Kind, ObjectId, Timestamp, Uuid, uuid};
use idwell_fuzz::{accepted, round_trip};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // The `uuid` crate takes more forms, but none of these lengths.
    let expected = Uuid::try_parse_ascii(data).ok().filter(|_| matches!(data.len(), 32 | 36));
    assert_eq!(accepted(uuid::parse(data)), expected);
    if let Some(id) = expected {
        assert_eq!(uuid::encode(id), id.to_string().as_bytes());
    }

    let text = &String::from_utf8_lossy(data);
    round_trip::<ObjectId>(text);
    round_trip::<Id64>(text);
    round_trip::<idwell::Ulid>(text);
    round_trip::<idwell::Ksuid>(text);
    round_trip::<idwell::Xid>(text);
    round_trip::<idwell::TypeId>(text);
    round_trip::<idwell::NanoId>(text);
    round_trip::<idwell::Tsid>(text);
    accepted(text.parse::<uuid::Domain>());

    let now = Timestamp::from_unix_ms(1_800_000_000_000);
    let detecting = Inspector::new().now(now);
    inspect(&detecting, text);
    let kinds: Vec<_> = Kind::built_in().collect();
    let choice = data.iter().map(|&byte| usize::from(byte)).sum::<usize>() % kinds.len();
    inspect(&detecting.near(now).kind(kinds[choice].clone()), text);
});

fn inspect(inspector: &Inspector, text: &str) {
    let (outcome, mut json) = (inspector.read(text), Vec::new());
    write_inspection(text, outcome.as_deref(), b"", &mut json);
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&json).unwrap()["input"], text);
    if let Some(readings) = accepted(outcome) {
        // The canonical text may have fewer readings: a ULID in lower case is also a TypeID.
        for reading in readings {
            assert!(inspector.read(&reading.id().to_string()).unwrap().contains(&reading), "{reading:?}");
        }
    }
}
