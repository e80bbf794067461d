//! A layout or kind that parses also prints, reads back, and decodes its least and greatest IDs.
#![no_main]

use idwell::internal::issuing::IntegerLayout;
use idwell::{Kind, Layout, Reading, Timestamp, uuid};
use idwell_fuzz::{accepted, round_trip};

libfuzzer_sys::fuzz_target!(|text: &str| {
    round_trip::<Kind>(text);
    let Some(layout) = round_trip::<Layout>(text) else { return };
    let width: u32 = layout.segments().iter().map(|segment| segment.bits()).sum();
    let [least, greatest]: [Reading; 2] = if layout.is_uuid() {
        [0, 255].map(|byte| layout.decode_uuid(uuid::v8([byte; 16])).unwrap())
    } else {
        [0, u64::MAX >> (64 - width)].map(|id| layout.decode(id).unwrap())
    };
    assert_eq!(least.time(), Some(layout.epoch()));
    assert!(least.fields().all(|(name, value)| value == 0 || matches!(name, "version" | "variant")));
    assert!(greatest.time() >= Some(layout.ends()));
    assert!(greatest.time_text().is_some());

    if let Some(integer) = accepted(IntegerLayout::new(&layout)) {
        assert_eq!(integer.tick_in(integer.node_bits(integer.last_node())), 0);
        let fields = integer.node_fields(integer.last_node());
        assert_eq!(integer.pins(&fields).unwrap().value, integer.last_node());
        accepted(integer.check_alive(Timestamp::from_unix_ms(1_800_000_000_000)));
    }
});
