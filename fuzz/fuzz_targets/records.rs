//! A stored record is read and written back the same, or is called damaged or newer.
#![no_main]

use idwell::ErrorKind;
use idwell_fuzz::accepted;
use idwell_pool::fuzzing::{rewrite_pool, rewrite_slot};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for rewrite in [rewrite_pool, rewrite_slot] {
        let outcome = rewrite(text);
        if let Err(error) = &outcome {
            assert!(matches!(error.kind(), ErrorKind::Damaged | ErrorKind::NewerFormat), "{error}");
        }
        if let Some(written) = accepted(outcome) {
            assert_eq!(rewrite(&written).unwrap(), written);
        }
    }
});
