//! An ID of any format as one number.

/// The bytes of the widest ID.
pub(crate) const WIDEST: usize = 20;

/// A number with its low `bits` set, for 0 to 128 bits.
#[inline]
pub(crate) const fn ones(bits: u32) -> u128 {
    if bits == 0 { 0 } else { u128::MAX >> (128 - bits) }
}

/// Up to 160 bits. Only an ID that is wider than a UUID reaches into `high`, and no field may lie across the two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Bits {
    pub high: u32,
    pub low: u128,
}

impl Bits {
    /// How many bits it takes to write.
    pub fn width(self) -> u32 {
        if self.high == 0 { 128 - self.low.leading_zeros() } else { 160 - self.high.leading_zeros() }
    }

    /// The run of `bits` bits whose lowest is at `place`.
    #[inline]
    pub fn run(self, place: u32, bits: u32) -> u128 {
        let word = if place < 128 { self.low >> place } else { u128::from(self.high) >> (place - 128) };
        word & ones(bits)
    }

    /// The bytes, the highest first. A narrower ID has zeros before its own.
    pub fn to_bytes(self) -> [u8; WIDEST] {
        let mut bytes = [0; WIDEST];
        bytes[..4].copy_from_slice(&self.high.to_be_bytes());
        bytes[4..].copy_from_slice(&self.low.to_be_bytes());
        bytes
    }
}

impl From<u128> for Bits {
    fn from(low: u128) -> Self {
        Self { high: 0, low }
    }
}
