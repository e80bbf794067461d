//! An ID's value, apart from how it was written.

use crate::base::bits::Bits;
use crate::formats::TABLE;
use crate::{Id, TypeId, Uuid};

/// A bit for each size, in bytes, that the IDs of some format have.
const SIZES: u32 = {
    let (mut sizes, mut row) = (0, 0);
    while row < TABLE.len() {
        if let Some(bytes) = TABLE[row].bytes {
            sizes |= 1 << bytes;
        }
        row += 1;
    }
    sizes
};

/// Those sizes, from the least.
pub(super) fn sizes() -> impl Iterator<Item = usize> {
    let mut left = SIZES;
    std::iter::from_fn(move || {
        let size = (left != 0).then_some(left.trailing_zeros())?;
        left &= left - 1;
        Some(size as usize)
    })
}

/// What `measure` makes of each size, as in "8, 12 or 16".
pub(super) fn sizes_in_words(measure: fn(usize) -> usize) -> String {
    let mut measures: Vec<_> = sizes().map(|size| measure(size).to_string()).collect();
    measures.dedup();
    let last = measures.pop().unwrap_or_default();
    format!("{} or {last}", measures.join(", "))
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Value {
    pub bits: Bits,
    /// In bytes. A plain number has none.
    pub size: Option<usize>,
    /// The TypeID that was read, for its prefix.
    pub typed: Option<TypeId>,
}

impl Value {
    pub fn new(bits: u128, size: Option<usize>) -> Self {
        Self { bits: bits.into(), size, typed: None }
    }

    pub fn of(id: Id, size: Option<usize>) -> Self {
        Self { bits: id.bits(), size, typed: if let Id::TypeId(typed) = id { Some(typed) } else { None } }
    }

    /// `bytes` has one of the [`sizes`].
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let (high, low) = bytes.split_at(bytes.len().saturating_sub(16));
        let number = |bytes: &[u8]| bytes.iter().fold(0, |number, &byte| number << 8 | u128::from(byte));
        Self {
            bits: Bits { high: number(high) as u32, low: number(low) },
            size: Some(bytes.len()),
            typed: None,
        }
    }

    pub fn uuid(&self) -> Uuid {
        Uuid::from_u128(self.bits.low)
    }
}
