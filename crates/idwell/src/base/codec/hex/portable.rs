//! Hex a digit at a time: the fallback, and the reference for the vector code.

pub(crate) fn encode(bytes: [u8; 16]) -> [u8; 32] {
    std::array::from_fn(|at| b"0123456789abcdef"[usize::from((bytes[at / 2] >> (4 - at % 2 * 4)) & 15)])
}

pub(crate) fn decode(text: [u8; 32]) -> Option<[u8; 16]> {
    let number =
        text.iter().try_fold(0, |number, &c| Some(number << 4 | u128::from(char::from(c).to_digit(16)?)));
    number.map(u128::to_be_bytes)
}
