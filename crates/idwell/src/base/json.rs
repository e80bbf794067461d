//! Text as a JSON string.

/// Appends `text` as a JSON string. Every control character is escaped, since JSON is read on terminals too.
pub fn write_json_string(text: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    // Without an early exit, this check is vectorised.
    if text.bytes().fold(true, |plain, c| plain & (b' '..=b'~').contains(&c) & (c != b'"') & (c != b'\\')) {
        out.extend_from_slice(text.as_bytes());
    } else {
        for c in text.chars() {
            match c {
                '"' | '\\' => out.extend_from_slice(&[b'\\', c as u8]),
                _ if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') => {
                    out.extend_from_slice(format!("\\u{:04x}", u32::from(c)).as_bytes());
                }
                _ => out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
    }
    out.push(b'"');
}
