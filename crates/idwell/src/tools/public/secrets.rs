//! The secrets, their file, and the keys that are derived from them.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::str::FromStr;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use zeroize::Zeroizing;

use super::cipher::Cipher;
use crate::base::text::printable;
use crate::{Error, Result, sys};

const BYTES: usize = 32;
/// Each secret makes a bad token slower to refuse, and likelier to pass.
const MOST: usize = 16;
const LONGEST_FILE: usize = 64 * 1024;
/// Random bytes have fewer different values than this about once in 10^12 secrets.
const LEAST_VARIETY: usize = 16;

type Secret = [u8; BYTES];

/// One or more secrets. The first hides, and any reveals a token.
///
/// As text, each is a line of 64 hex digits, as `idwell secret` or `openssl rand -hex 32` prints. Blank lines, and those
/// that begin with `#`, are passed over. To rotate, add a new secret as the last line on every machine, and only
/// then move it to the first.
///
/// They are wiped when this is dropped, and neither `Debug` nor an error shows them.
#[derive(Clone)]
pub struct Secrets(Zeroizing<Vec<Secret>>);

impl Secrets {
    /// One new secret, from the operating system's random bytes.
    pub fn generate() -> Self {
        let mut secrets = Zeroizing::new(vec![[0; BYTES]]);
        while is_weak(&secrets[0]) {
            sys::seed(&mut secrets[0]);
        }
        Self(secrets)
    }

    /// The secrets in a file of up to 64 KiB, in UTF-8 or, after a byte-order mark, UTF-16.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if it cannot be read, has no secret or over 16, or has a
    /// line that is not a secret or is a weak one.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = path.to_string_lossy();
        let name = if Self::may_be_in(&name) {
            "the file, whose name looks like a secret,".into()
        } else {
            printable(&name)
        };
        // It never grows, so no copy is left behind in freed memory.
        let mut bytes = Zeroizing::new(vec![0; LONGEST_FILE + 1]);
        let length = File::open(path)
            .and_then(|file| fill(file, &mut bytes))
            .map_err(|cause| Error::argument(format!("{name} cannot be read for its secrets: {cause}")))?;
        if length > LONGEST_FILE {
            return Err(Error::argument(format!("{name} is over 64 KiB, too long for a file of secrets")));
        }
        let length = narrow(&mut bytes[..length]);
        Self::parse(&bytes[..length]).map_err(|error| error.within(name.trim_end_matches(',')))
    }

    /// Writes the secrets as a file holds them.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        let mut line = Zeroizing::new([b'\n'; 2 * BYTES + 1]);
        for secret in self.0.iter() {
            for (pair, byte) in line.chunks_mut(2).zip(secret) {
                pair.copy_from_slice(
                    &[byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]),
                );
            }
            out.write_all(&*line)?;
        }
        Ok(())
    }

    fn parse(text: &[u8]) -> Result<Self> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let ending = if text.contains(&b'\n') { b'\n' } else { b'\r' };
        let mut secrets = Zeroizing::new(Vec::with_capacity(MOST));
        let fault = |message: String| Error::argument(message).with_help("make a secret with: idwell secret");
        for (line, number) in text.split(|&c| c == ending).map(<[u8]>::trim_ascii).zip(1..) {
            if line.is_empty() || line.starts_with(b"#") {
                continue;
            }
            if secrets.len() == MOST {
                return Err(
                    Error::argument(format!("there are over {MOST} secrets")).with_help("drop the oldest")
                );
            }
            secrets.push([0; BYTES]);
            let secret = secrets.last_mut().expect("one was just added");
            if let Err(why) = decode(line, secret) {
                let message = format!("line {number} is not a secret of {} hex digits: {why}", 2 * BYTES);
                return Err(Error::argument(message).with_help(
                    "keep only the digits on the line; for a new file, make a secret with: idwell secret",
                ));
            }
            if is_weak(secret) {
                return Err(fault(format!(
                    "the secret on line {number} is weak: it is a pattern or a text, not random"
                )));
            }
        }
        if secrets.is_empty() { Err(fault("there is no secret".into())) } else { Ok(Self(secrets)) }
    }

    /// Whether `text` has more hex digits in a row than any ID, spaces apart, so that no message should show it.
    /// Decimal digits alone are a list of integers.
    #[doc(hidden)]
    pub fn may_be_in(text: &str) -> bool {
        const MOST_IN_AN_ID: usize = 40;
        let is_long = |run: &str| {
            run.bytes().filter(u8::is_ascii_hexdigit).count() > MOST_IN_AN_ID
                && run.bytes().any(|c| c.is_ascii_alphabetic())
        };
        text.len() > MOST_IN_AN_ID
            && text.split(|c: char| !c.is_ascii_hexdigit() && !c.is_whitespace()).any(is_long)
    }

    /// Each secret's cipher for one form and prefix.
    pub(super) fn ciphers(&self, form: &str, prefix: &str, radix: u32) -> Vec<Cipher> {
        let derive = |secret: &Secret| {
            let mac = Hmac::<Sha256>::new_from_slice(secret).expect("HMAC takes a key of any length");
            let key = mac.chain_update(format!("idwell 1 {form} {prefix}")).finalize();
            Cipher::new(key.as_bytes().as_ref(), radix)
        };
        self.0.iter().map(derive).collect()
    }
}

impl FromStr for Secrets {
    type Err = Error;

    /// Reads the text of a file. Wiping that text is the caller's task.
    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text.as_bytes())
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Secrets({} hidden)", self.0.len())
    }
}

fn decode(line: &[u8], secret: &mut Secret) -> Result<(), &'static str> {
    let digit = |c: u8| char::from(c).to_digit(16).map(|digit| digit as u8).ok_or("it has other characters");
    if line.len() < 2 * BYTES {
        return Err("it is too short");
    }
    for (byte, pair) in secret.iter_mut().zip(line.chunks(2)) {
        *byte = digit(pair[0])? << 4 | digit(pair[1])?;
    }
    match line.len() - 2 * BYTES {
        0 => Ok(()),
        extra if extra == 2 * BYTES => Err("it is as long as two, so a line break may be missing"),
        _ => Err("it is too long"),
    }
}

/// Whether a person typed it, or wrote out a text in hex. The hash of a weak password cannot be told from a good secret.
fn is_weak(secret: &Secret) -> bool {
    fn variety(bytes: impl Iterator<Item = u8>) -> usize {
        let mut is_seen = Zeroizing::new([false; 256]);
        bytes.filter(|&byte| !std::mem::replace(&mut is_seen[usize::from(byte)], true)).count()
    }
    let steps = secret.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]));
    variety(secret.iter().copied()).min(variety(steps)) < LEAST_VARIETY
        || secret.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
}

/// Reads until `buffer` is full or the file ends, and returns how much came.
fn fill(mut file: File, buffer: &mut [u8]) -> io::Result<usize> {
    let mut length = 0;
    loop {
        match file.read(&mut buffer[length..]) {
            Ok(0) => return Ok(length),
            Ok(count) => length += count,
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause),
        }
    }
}

/// Turns UTF-16, as PowerShell's `>` writes it, into ASCII in place. Returns the new length.
fn narrow(bytes: &mut [u8]) -> usize {
    let unit: fn([u8; 2]) -> u16 = match bytes {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => return bytes.len(),
    };
    let length = bytes.len() / 2 - 1;
    for place in 0..length {
        bytes[place] = unit([bytes[2 * place + 2], bytes[2 * place + 3]]).try_into().unwrap_or(b'?');
    }
    length
}
