//! Name-based UUIDs: the same namespace and name always give the same ID.

use sha1::Digest;

use super::stamp;
use crate::Uuid;

/// The v3 (MD5) UUID of `name`. Prefer [`v5`].
pub fn v3(namespace: Uuid, name: impl AsRef<[u8]>) -> Uuid {
    stamp(digest::<md5::Md5>(namespace, name.as_ref()), 3)
}

/// The v5 (SHA-1) UUID of `name`.
pub fn v5(namespace: Uuid, name: impl AsRef<[u8]>) -> Uuid {
    let name = name.as_ref();
    stamp(short_sha1(namespace, name).unwrap_or_else(|| digest::<sha1::Sha1>(namespace, name)), 5)
}

/// The v8 UUID of `name` by SHA-256, as in RFC 9562's appendix B.2.
pub fn v8_sha256(namespace: Uuid, name: impl AsRef<[u8]>) -> Uuid {
    stamp(digest::<sha2::Sha256>(namespace, name.as_ref()), 8)
}

#[inline]
fn digest<D: Digest>(namespace: Uuid, name: &[u8]) -> [u8; 16] {
    let digest = D::new().chain_update(namespace.as_bytes()).chain_update(name).finalize();
    std::array::from_fn(|at| digest[at])
}

/// Most names fit one block with the namespace and the padding, and then need none of a hasher's buffering.
#[inline]
fn short_sha1(namespace: Uuid, name: &[u8]) -> Option<[u8; 16]> {
    let length = Some(16 + name.len()).filter(|&length| length < 56)?;
    let mut block = [0; 64];
    block[..16].copy_from_slice(namespace.as_bytes());
    block[16..length].copy_from_slice(name);
    block[length] = 0x80;
    block[56..].copy_from_slice(&(8 * length as u64).to_be_bytes());
    let mut state = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476, 0xc3d2_e1f0];
    sha1::block_api::compress(&mut state, &[block]);
    state.map(u32::to_be_bytes).as_flattened().first_chunk().copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_of_any_length_gets_the_plain_hashers_id() {
        let bytes: Vec<u8> = (1..=130).collect();
        for name in (0..=bytes.len()).map(|length| &bytes[..length]) {
            assert_eq!(
                v5(Uuid::NAMESPACE_URL, name),
                stamp(digest::<sha1::Sha1>(Uuid::NAMESPACE_URL, name), 5)
            );
        }
    }
}
