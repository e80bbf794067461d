//! The secret that callers present.

use std::io::Read;
use std::path::Path;

use idwell::{Error, Result};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

const LONGEST: usize = 1024;

/// A token, kept as its hash so that a comparison gives away neither its bytes nor its length.
pub struct Token([u8; 32]);

impl Token {
    /// The text of a file, trimmed.
    ///
    /// # Errors
    /// [`InvalidArgument`](idwell::ErrorKind::InvalidArgument) if it cannot be read, or sent in a header.
    pub fn read(path: &Path) -> Result<Self> {
        let mut text = String::new();
        let read = std::fs::File::open(path)
            .and_then(|file| file.take(8 * LONGEST as u64).read_to_string(&mut text));
        read.map_err(|cause| {
            Error::argument(format!("cannot read the token from {}: {cause}", path.display()))
        })?;
        let token = text.trim_start_matches('\u{feff}').trim();
        if !(1..=LONGEST).contains(&token.len()) || token.contains(char::is_control) {
            return Err(Error::argument(format!(
                "{} must hold one line of 1 to {LONGEST} bytes",
                path.display()
            )));
        }
        Ok(Self(Sha256::digest(token).into()))
    }

    pub(crate) fn accepts(&self, presented: &[u8]) -> bool {
        Sha256::digest(presented)[..].ct_eq(&self.0).into()
    }
}

impl std::fmt::Debug for Token {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Token(…)")
    }
}
