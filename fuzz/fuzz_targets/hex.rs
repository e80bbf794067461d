//! The vector codecs, hex and base 32, agree with their portable twins.
#![no_main]

use idwell::internal::codecs::{BASE32_DECODERS, DECODERS, ENCODERS};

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
    if let Some(text) = data.first_chunk() {
        let [value, twin] = BASE32_DECODERS.map(|decode| decode(text));
        assert_eq!(value, twin);
    }
});
