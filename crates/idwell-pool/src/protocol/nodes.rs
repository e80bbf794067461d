//! The node numbers that one generator may lease: those in the pool's range that agree with its pinned fields.

use idwell::internal::issuing::Pins;

/// The candidates in rising order, without listing them: there may be 2^60.
#[derive(Clone, Copy, Debug)]
pub(super) struct Nodes {
    pins: Pins,
    /// The unpinned bits of the first candidate, pushed together.
    first: u64,
    pub count: u64,
}

impl Nodes {
    pub fn new((low, high): (u64, u64), pins: Pins) -> Self {
        let (first, end) = (rank(pins, low), rank(pins, high + 1));
        Self { pins, first, count: end - first }
    }

    pub fn nth(self, index: u64) -> u64 {
        spread(self.pins, self.first + index)
    }

    pub fn index_of(self, node: u64) -> Option<u64> {
        let index = rank(self.pins, node).checked_sub(self.first).filter(|&index| index < self.count)?;
        (self.nth(index) == node).then_some(index)
    }
}

/// The node whose unpinned bits, read together, are `free`. It rises with `free`.
fn spread(pins: Pins, mut free: u64) -> u64 {
    let (mut node, mut places) = (pins.value, !pins.mask);
    while free != 0 {
        node |= (places & places.wrapping_neg()) * (free & 1);
        (free, places) = (free >> 1, places & places.wrapping_sub(1));
    }
    node
}

/// How many nodes that agree with `pins` are below `node`.
fn rank(pins: Pins, node: u64) -> u64 {
    let (mut low, mut high) = (0, node.min(1 << (63 - pins.mask.count_ones())));
    while low < high {
        let middle = low + (high - low) / 2;
        if spread(pins, middle) < node { low = middle + 1 } else { high = middle }
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_candidates_are_those_that_a_plain_filter_finds() {
        for (mask, value) in [(0, 0), (0b11100, 0b10100), (0b00011, 0b10), (0b10001, 0b10000), (31, 9)] {
            for (low, high) in (0..32).flat_map(|low| (low..32).map(move |high| (low, high))) {
                let nodes = Nodes::new((low, high), Pins { mask, value });
                let expected: Vec<_> = (low..=high).filter(|node| node & mask == value).collect();
                assert_eq!((0..nodes.count).map(|index| nodes.nth(index)).collect::<Vec<_>>(), expected);
                for node in 0..40 {
                    assert_eq!(
                        nodes.index_of(node),
                        expected.iter().position(|&n| n == node).map(|at| at as u64)
                    );
                }
            }
        }
    }

    #[test]
    fn a_huge_range_is_not_walked() {
        assert_eq!(Nodes::new((0, (1 << 62) - 1), Pins { mask: 1, value: 1 }).count, 1 << 61);
    }
}
