//! Integer arithmetic in SQL. Each function takes and gives an operand: text that needs no brackets around it.

use super::Dialect;
use crate::base::bits::ones;

/// The most bits that every database holds in an integer that is not negative.
pub(super) const WORD: u32 = 63;

pub(super) fn sum(terms: impl IntoIterator<Item = String>) -> String {
    let terms: Vec<_> = terms.into_iter().filter(|term| term != "0").collect();
    match &terms[..] {
        [] => "0".into(),
        [only] => only.clone(),
        _ => format!("({})", terms.join(" + ")),
    }
}

pub(super) fn times(value: &str, factor: u64) -> String {
    match factor {
        0 => "0".into(),
        1 => value.into(),
        _ => format!("({value} * {factor})"),
    }
}

pub(super) fn quotient(dialect: Dialect, value: &str, divisor: u64) -> String {
    match dialect {
        _ if divisor == 1 => value.into(),
        Dialect::Postgres | Dialect::Sqlite => format!("({value} / {divisor})"),
        Dialect::MySql => format!("({value} DIV {divisor})"),
        Dialect::DuckDb => format!("({value} // {divisor})"),
    }
}

pub(super) fn remainder(dialect: Dialect, value: &str, divisor: u64) -> String {
    match dialect {
        // Its `mod` is optional, and gives a float.
        Dialect::Sqlite => format!("({value} % {divisor})"),
        // Many drivers take `%` for a placeholder.
        Dialect::Postgres | Dialect::MySql | Dialect::DuckDb => format!("mod({value}, {divisor})"),
    }
}

/// The run of `bits` bits whose lowest is at `place`, in a `value` that has `width` bits.
pub(super) fn run(value: &str, width: u32, place: u32, bits: u32) -> String {
    let shifted = if place == 0 { value.into() } else { format!("({value} >> {place})") };
    // A value of 64 bits may be negative, and a shift then brings in ones.
    if place + bits == width && width <= WORD { shifted } else { format!("({shifted} & {})", ones(bits)) }
}

/// `value` where `condition` holds, and else `NULL`. Unlike `AND`, this fixes which is evaluated first.
pub(super) fn when(condition: &str, value: &str) -> String {
    format!("CASE WHEN {condition} THEN {value} END")
}
