//! An ID's value, apart from how it was written.

use crate::base::bits::{Bits, WIDEST};
use crate::{Id, TypeId, Uuid};

pub(super) const SIZES: [usize; 4] = [8, 12, 16, WIDEST];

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

    /// `bytes` has one of the [`SIZES`].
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
