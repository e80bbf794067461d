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
    stamp(digest::<sha1::Sha1>(namespace, name.as_ref()), 5)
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
