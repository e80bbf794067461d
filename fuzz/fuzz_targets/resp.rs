//! Any bytes are a command, the beginning of one, or refused; and where they are cut changes nothing.
#![no_main]

use idwell_resp::{Words, parse};

// The parser stands alone, and the rest of the server would only slow the build.
#[path = "../../crates/idwell-server/src/resp/parse.rs"]
mod idwell_resp;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut words = Words::default();
    let whole = parse(data, &mut words);
    let cut = data.last().map_or(0, |&byte| usize::from(byte) % data.len());
    let part = parse(&data[..cut], &mut Words::default());
    assert!(part == Ok(None) || part == whole);

    if let Ok(Some(length)) = whole {
        assert!((1..=data.len()).contains(&length));
        assert_eq!(part == Ok(None), cut < length);
        let mut array = format!("*{}\r\n", words.as_slice().len()).into_bytes();
        for word in words.as_slice() {
            array.extend([format!("${}\r\n", word.len()).as_bytes(), word, b"\r\n"].concat());
        }
        let mut again = Words::default();
        if array.len() <= idwell_resp::MAX_COMMAND {
            assert_eq!(parse(&array, &mut again), Ok(Some(array.len())));
            assert_eq!(again.as_slice(), words.as_slice());
        }
    }
});
