//! The birthday problem.

use super::Explanation;
use crate::Kind;
use crate::format::Role;
use crate::layout::integer::IntegerLayout;

/// Up to this count, the product is taken term by term. Past it, odds short of 1 need so many values that three
/// terms of a series are enough.
const SUMMED: u128 = 4096;

/// The chance that some two among a number of IDs are equal, and what that figure assumes.
#[derive(Clone, Debug)]
pub struct Odds {
    count: u128,
    probability: f64,
    assumption: String,
}

impl Odds {
    pub(super) fn new(about: &Explanation, count: u128) -> Self {
        let is_leased = about.layout.as_ref().is_some_and(|layout| IntegerLayout::new(layout).is_ok());
        if is_leased || about.kind == Kind::Ticket {
            let assumption = "all come from one pool, which fails before it would repeat an ID".into();
            return Self { count, probability: 0.0, assumption };
        }
        let (bits, assumption) = chance_bits(about);
        Self { count, probability: birthday(count, bits), assumption }
    }

    /// How many IDs.
    pub fn count(&self) -> u128 {
        self.count
    }

    /// From 0 to 1. It keeps its precision however small it is.
    pub fn probability(&self) -> f64 {
        self.probability
    }

    /// How the IDs are taken to be made, in words. For a kind with a time, it is the worst case: one tick.
    pub fn assumption(&self) -> &str {
        &self.assumption
    }
}

/// How many bits chance alone keeps apart, and when.
fn chance_bits(about: &Explanation) -> (u32, String) {
    const APART: &str = "each by its own process";
    let random = about.bits_for(Role::Random);
    let (bits, making) = match about.kind {
        Kind::Nil | Kind::Max => return (0, "there is only one such ID".into()),
        Kind::Uuid3 | Kind::Uuid5 | Kind::Uuid8 => {
            return (122, "each is 122 bits of the hash of a different name, not chosen to collide".into());
        }
        // A random node has its multicast bit set.
        Kind::Uuid1 | Kind::Uuid6 => (47 + 14, format!("all are made in one tick, {APART} on a random node")),
        Kind::Uuid2 => (47, format!("all differ only in their random node, and are made {APART}")),
        Kind::ObjectId | Kind::Xid => (64, format!("all are made in one second, {APART}")),
        Kind::Uuid | Kind::Uuid7 | Kind::TypeId | Kind::Ulid => {
            let making = format!("all are made in one millisecond, {APART}, with {random} random bits");
            return (
                random,
                making + "; idwell keeps one bit as room for its counter, which doubles small odds",
            );
        }
        Kind::Ksuid => (random, "all are made in one second".into()),
        Kind::Layout(_) => (random, "all are made in one tick, with every other field equal".into()),
        _ => (random, "each is drawn on its own".into()),
    };
    (bits, format!("{making}, with {bits} random bits"))
}

/// The chance of a repeat among `count` even draws from 2^`bits` values.
fn birthday(count: u128, bits: u32) -> f64 {
    if count < 2 {
        return 0.0;
    }
    if 1_u128.checked_shl(bits).is_some_and(|values| count > values) {
        return 1.0;
    }
    let (n, values) = (count as f64, 2_f64.powi(bits as i32));
    // Subtracting from 1 would round small odds to 0, so the chance of no repeat is kept as a logarithm.
    let log_of_none: f64 = if count <= SUMMED {
        (1..count).map(|taken| (-(taken as f64) / values).ln_1p()).sum()
    } else {
        let pairs = n * (n - 1.0) / 2.0 / values;
        -pairs * (1.0 + (2.0 * n - 1.0) / (6.0 * values) + pairs / (3.0 * values))
    };
    -log_of_none.exp_m1()
}
