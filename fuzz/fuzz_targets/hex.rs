//! The vector hex codec agrees with its portable twin.
#![no_main]

use idwell::internal::{DECODERS, ENCODERS};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Some(&bytes) = data.first_chunk() {
        let [text, twin] = ENCODERS.map(|encode| encode(bytes));
        assert_eq!(text, twin);
        assert_eq!(DECODERS.map(|decode| decode(text)), [Some(bytes); 2]);
    }
    if let Some(&text) = data.first_chunk() {
        let [bytes, twin] = DECODERS.map(|decode| decode(text));
        assert_eq!(bytes, twin);
    }
});
