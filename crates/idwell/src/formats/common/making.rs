//! How a format's IDs are made.

use crate::{Id, Result, Uuid};

pub(crate) enum Making {
    /// It is only read.
    Never,
    /// By a pool, from what it has reserved in a store.
    Leased,
    /// From the clock and chance.
    Plain(Steps),
    /// There is only the one.
    Constant(Uuid),
    /// From a namespace and a name.
    Hashed(fn(Uuid, &[u8]) -> Uuid),
    /// From a namespace and a name, or from the caller's own bytes.
    HashedOrGiven(fn(Uuid, &[u8]) -> Uuid),
    /// A v1 or v6: this packs a tick with a clock sequence and a node.
    Gregorian(fn(u64, u64) -> Uuid),
    /// A v2.
    Dce,
    /// A v8 whose fields a layout gives.
    FromLayout,
}

impl Making {
    /// Whether its IDs hold a 48-bit node, which a caller may state.
    pub fn has_node(&self) -> bool {
        matches!(self, Self::Gregorian(_) | Self::Dce)
    }
}

/// Appends a count of new IDs to a buffer as text, each followed by a separator.
pub(crate) type WriteMany = fn(usize, &[u8], &mut Vec<u8>) -> Result<()>;

#[derive(Debug)]
pub(crate) struct Steps {
    /// An ID for the present.
    pub now: fn() -> Result<Id>,
    /// A faster way to at most [`BATCH`] of those.
    pub write_many: Option<WriteMany>,
    /// None for a format that holds no time.
    pub at: Option<AtTick>,
    /// Whether a caller may put a prefix before each ID.
    pub takes_prefix: bool,
}

/// How a rising run of IDs is made for one stated time.
#[derive(Debug)]
pub(crate) struct AtTick {
    /// How many bits there are for counting within the tick.
    pub counter_bits: u32,
    /// The ID with this tick and count. Any other bits are drawn.
    pub id: fn(u64, u64) -> Id,
}

/// IDs made from one reading of the clock, and formatted while they are still in the cache.
pub(crate) const BATCH: usize = 1024;

/// A [`WriteMany`] for IDs that are made one at a time.
#[inline]
pub(crate) fn write_each<const LENGTH: usize>(
    count: usize,
    separator: &[u8],
    out: &mut Vec<u8>,
    text: impl Fn() -> Result<[u8; LENGTH]>,
) -> Result<()> {
    for _ in 0..count {
        out.extend_from_slice(&text()?);
        out.extend_from_slice(separator);
    }
    Ok(())
}

/// Appends `count` of `texts`, each followed by `separator`.
#[inline]
pub(crate) fn write_texts<const LENGTH: usize>(
    count: usize,
    texts: impl Iterator<Item = [u8; LENGTH]>,
    separator: &[u8],
    out: &mut Vec<u8>,
) {
    let (start, width) = (out.len(), LENGTH + separator.len());
    // A separator of one byte is in place once the room is made.
    out.resize(start + count * width, separator.first().copied().unwrap_or(0));
    for (line, text) in out[start..].chunks_exact_mut(width).zip(texts) {
        line[..LENGTH].copy_from_slice(&text);
        if separator.len() > 1 {
            line[LENGTH..].copy_from_slice(separator);
        }
    }
}
