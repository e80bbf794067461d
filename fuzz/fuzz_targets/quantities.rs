//! Times, counts and durations read back exactly, or are refused.
#![no_main]

use std::sync::LazyLock;

use idwell::Timestamp;
use idwell::internal::values::{parse_count, parse_duration};
use idwell::internal::words::rough;
use idwell_fuzz::{accepted, check_message, round_trip};
use jiff::tz::TimeZone;

/// It skips an hour each year, and repeats one.
static ZONE: LazyLock<TimeZone> = LazyLock::new(|| TimeZone::posix("EST5EDT,M3.2.0,M11.1.0").unwrap());

libfuzzer_sys::fuzz_target!(|text: &str| {
    let in_utc = round_trip::<Timestamp>(text);
    if let (Some(local), Some(in_utc)) = (accepted(Timestamp::parse_in(text, &ZONE)), in_utc) {
        assert!(
            [0, 4, 5].map(|hours| hours * 3_600_000_000_000).contains(&(local.unix_ns() - in_utc.unix_ns()))
        );
    }
    if let Some(count) = accepted(parse_count(text)) {
        assert_eq!(parse_count(&count.to_string()).unwrap(), count);
    }
    if let Some(duration) = accepted(parse_duration(text)) {
        assert_eq!(parse_duration(&format!("{}ns", duration.as_nanos())).unwrap(), duration);
        check_message(&rough(duration));
    }
});
