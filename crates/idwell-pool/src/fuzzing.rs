//! The private parsers, for the targets in `fuzz/`.

use idwell::Result;

use crate::record::{Pool, Slot};
use crate::store::Address;

/// A pool's record, read and then written again.
///
/// # Errors
/// If it cannot be read.
pub fn rewrite_pool(text: &str) -> Result<String> {
    Pool::decode("p", text).map(|pool| pool.record.encode())
}

/// A slot's record, read and then written again.
///
/// # Errors
/// If it cannot be read.
pub fn rewrite_slot(text: &str) -> Result<String> {
    let slot = Slot::decode("slot/p/0", Some(text.into()))?;
    if slot.is_retired {
        return Ok(Slot::retired(slot.end).text.unwrap_or_default());
    }
    let rewritten = slot.loss.map_or(Slot::new(slot.end, slot.holder), |loss| Slot::marked(slot.end, loss));
    Ok(rewritten.text.unwrap_or_default())
}

/// What messages call the store at `url`. Nothing is opened.
///
/// # Errors
/// If `url` is refused.
pub fn store_name(url: &str) -> Result<String> {
    Address::parse(url).map(|address| address.name)
}
