//! The text that carries a span from one request to the next, so that no server has to remember it.
//!
//! It is a body, a seal and a checksum, with dots between. The checksum tells a damaged token. The seal is keyed by the
//! pool's identity, which only the store holds, so nobody can edit a token and have it believed. A change to the pool
//! breaks every seal. What is left of such a token is a claim to be some slot's holder, which the slot then decides.

use std::fmt::Write;

use hmac::{Hmac, KeyInit, Mac};
use idwell::internal::issuing::{IntegerLayout, Pins};
use idwell::internal::words::quoted;
use idwell::{Error, ErrorKind, Result};
use sha2::{Digest, Sha256};

use crate::protocol::span::{Span, first_tick_in};
use crate::record::{Holder, LIMIT, Pool};

const FORMAT: u64 = 1;
const LONGEST: usize = 512;
const SEAL_BYTES: usize = 16;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Token {
    pub span: Span,
    pub pins: Pins,
    /// Whether a server wrote just this, for the pool as it is now.
    pub is_sealed: bool,
}

pub(super) fn write(pool: &Pool, pins: Pins, span: &Span) -> String {
    let Span { node, start, end, holder, era, overwritten } = span;
    let body = format!(
        "{FORMAT}.{}.{}.{}.{}.{node}.{start}.{end}.{overwritten}.{}.{}",
        pool.name,
        checksum(&pool.record.layout),
        pins.mask,
        pins.value,
        holder.id,
        era.as_deref().unwrap_or_default()
    );
    let seal = hex(&sealer(pool, &body).finalize().into_bytes()[..SEAL_BYTES]);
    with_checksum(&format!("{body}.{seal}"))
}

/// The span in `text`, for a holder that now gives its name as `process`.
pub(super) fn read(
    text: &str,
    pool: &Pool,
    layout: &IntegerLayout,
    process: &(String, u32),
) -> Result<Token> {
    let damaged = || {
        Error::argument("the span token is damaged, or is not one")
            .with_help("send the token of the last reply unchanged")
    };
    let (sealed, _) = text
        .rsplit_once('.')
        .filter(|&(sealed, sum)| text.len() <= LONGEST && checksum(sealed) == sum)
        .ok_or_else(damaged)?;
    let (body, seal) = sealed.rsplit_once('.').ok_or_else(damaged)?;
    let number = |text: &str| text.parse().ok().filter(|&number| number < LIMIT).ok_or_else(damaged);
    let parts: Vec<_> = body.split('.').collect();
    if number(parts[0])? > FORMAT {
        return Err(Error::new(ErrorKind::NewerFormat, "the span token is from a newer server")
            .with_help("upgrade this server"));
    }
    let [_, name, shape, mask, value, node, start, end, overwritten, id, era] = parts[..] else {
        return Err(damaged());
    };
    if name != pool.name {
        return Err(Error::argument(format!(
            "the span token is for pool {}, not {}",
            quoted(name),
            pool.title()
        )));
    }
    if shape != checksum(&pool.record.layout) {
        return Err(Error::new(
            ErrorKind::Conflict,
            format!("{} was made again with other settings", pool.title()),
        )
        .with_help("open it again"));
    }
    let (pins, node) = (Pins { mask: number(mask)?, value: number(value)? }, number(node)?);
    if pins.mask.max(node) > layout.last_node() || node & pins.mask != pins.value {
        return Err(damaged());
    }
    let tick = |text: &str| number(text).map(|tick| tick.min(layout.end_tick() as u64) as i64);
    let first_tick = first_tick_in(id).ok_or_else(damaged)?.min(layout.end_tick() as u64) as i64;
    let is_sealed = unhex(seal).is_some_and(|seal| sealer(pool, body).verify_truncated_left(&seal).is_ok());
    let span = Span {
        node,
        start: tick(start)?.max(first_tick),
        end: if is_sealed { tick(end)? } else { 0 },
        holder: Holder { id: id.into(), host: process.0.clone(), pid: process.1 },
        era: (!era.is_empty()).then(|| era.into()),
        overwritten: tick(overwritten)? as u64,
    };
    Ok(Token { span, pins, is_sealed })
}

fn sealer(pool: &Pool, body: &str) -> Hmac<Sha256> {
    let sealer = Hmac::<Sha256>::new_from_slice(pool.record.identity.as_bytes());
    sealer.expect("HMAC takes a key of any length").chain_update(body)
}

pub(in crate::protocol) fn with_checksum(text: &str) -> String {
    format!("{text}.{}", checksum(text))
}

fn checksum(text: &str) -> String {
    hex(&Sha256::digest(text)[..4])
}

fn hex(bytes: &[u8]) -> String {
    let mut text = String::new();
    for byte in bytes {
        write!(text, "{byte:02x}").expect("a String takes any text");
    }
    text
}

fn unhex(seal: &str) -> Option<[u8; SEAL_BYTES]> {
    u128::from_str_radix(seal, 16).ok().map(u128::to_be_bytes)
}
