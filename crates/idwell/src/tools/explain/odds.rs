//! The birthday problem.

use super::Explanation;
use crate::formats::common::fields::Role;
use crate::formats::common::traits::Chance;
use crate::formats::layout::integer::IntegerLayout;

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
        let (probability, assumption) = match chances(about).filter(|_| !is_leased) {
            Some((values, assumption)) => (birthday(count, values), assumption),
            None => (0.0, "all come from one pool, which fails before it would repeat an ID".into()),
        };
        Self { count, probability, assumption }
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

/// Among how many values chance alone chooses, and when. None where nothing is left to chance.
fn chances(about: &Explanation) -> Option<(f64, String)> {
    let random = about.bits_for(Role::Random);
    let (bits, assumption) = match about.traits().chance {
        Chance::Reserved => return None,
        Chance::Among { values, made } => {
            return Some((values as f64, format!("{made}, with {values} values to draw from")));
        }
        Chance::Stated { bits, assumption } => (bits, assumption.into()),
        Chance::Random { made } => (random, format!("{made}, with {random} random bits")),
        Chance::RandomBits { bits, made } => (bits, format!("{made}, with {bits} random bits")),
        Chance::Counted => {
            let made = "all are made in one millisecond, each by its own process";
            let room = "idwell keeps one bit as room for its counter, which doubles small odds";
            (random, format!("{made}, with {random} random bits; {room}"))
        }
    };
    Some((2_f64.powi(bits as i32), assumption))
}

/// The chance of a repeat among `count` even draws from so many `values`.
fn birthday(count: u128, values: f64) -> f64 {
    if count < 2 {
        return 0.0;
    }
    let n = count as f64;
    if n > values {
        return 1.0;
    }
    // Subtracting from 1 would round small odds to 0, so the chance of no repeat is kept as a logarithm.
    let log_of_none: f64 = if count <= SUMMED {
        (1..count).map(|taken| (-(taken as f64) / values).ln_1p()).sum()
    } else {
        let pairs = n * (n - 1.0) / 2.0 / values;
        -pairs * (1.0 + (2.0 * n - 1.0) / (6.0 * values) + pairs / (3.0 * values))
    };
    -log_of_none.exp_m1()
}
