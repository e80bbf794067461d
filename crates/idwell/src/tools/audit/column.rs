//! The rows, as bare bits.

use crate::base::bits::{Bits, ones};
use crate::formats::common::resolved::Resolved;
use crate::formats::integer;
use crate::{Id, TypeId};

const SAMPLED: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    /// The first row with its ID.
    First,
    Duplicate,
    /// It parses, but has not the fields of the rest.
    Stranger,
    Invalid,
}

#[derive(Debug)]
pub(super) struct Column {
    pub kind: Resolved<'static>,
    pub marks: Vec<Mark>,
    /// `stride` words for each row, the highest first.
    words: Vec<u64>,
    stride: usize,
    /// The highest ID, if the kind is written in decimal.
    ceiling: Option<u64>,
    /// The first TypeID, whose prefix the rest must have.
    prefixed: Option<TypeId>,
}

impl Column {
    pub fn new(kind: Resolved<'static>) -> Self {
        let width = kind.fields().width();
        let ceiling = kind.format.is_decimal().then(|| ones(width) as u64);
        let stride = width.div_ceil(64) as usize;
        Self { kind, marks: Vec::new(), words: Vec::new(), stride, ceiling, prefixed: None }
    }

    pub fn len(&self) -> usize {
        self.marks.len()
    }

    pub fn holds_integers(&self) -> bool {
        self.ceiling.is_some()
    }

    /// Adds a row if `text` is a bare ID of the kind.
    #[inline]
    pub fn push(&mut self, text: &str) -> bool {
        if let Some(ceiling) = self.ceiling {
            let Some(id) = integer::decimal(text).filter(|&id| id <= ceiling) else { return false };
            self.words.push(id);
            self.marks.push(Mark::First);
            return true;
        }
        let bits = self.kind.try_parse(text, |id| bits_of(id, &mut self.prefixed));
        bits.map(|bits| self.push_bits(bits)).is_some()
    }

    /// Adds a row for an ID of the kind, unless it has another prefix than the rest.
    pub fn push_id(&mut self, id: &Id) -> bool {
        bits_of(id, &mut self.prefixed).map(|bits| self.push_bits(bits)).is_some()
    }

    #[inline]
    fn push_bits(&mut self, Bits { high, low }: Bits) {
        let words = match self.stride {
            1 => [low as u64, 0, 0],
            2 => [(low >> 64) as u64, low as u64, 0],
            _ => [u64::from(high) << 32 | (low >> 96) as u64, (low >> 32) as u64, (low as u32).into()],
        };
        words.iter().take(self.stride).for_each(|&word| self.words.push(word));
        self.marks.push(Mark::First);
    }

    pub fn push_invalid(&mut self) {
        self.words.resize(self.words.len() + self.stride, 0);
        self.marks.push(Mark::Invalid);
    }

    #[inline(always)]
    pub fn key(&self, row: usize) -> &[u64] {
        &self.words[row * self.stride..][..self.stride]
    }

    /// The whole ID, or the top 128 bits of a wider one.
    #[inline(always)]
    pub fn head(&self, row: usize) -> u128 {
        match self.stride {
            1 => self.words[row].into(),
            stride => u128::from(self.words[row * stride]) << 64 | u128::from(self.words[row * stride + 1]),
        }
    }

    pub fn id(&self, row: usize) -> Id {
        let head = self.head(row);
        let bits = match self.key(row) {
            &[_, _, last] => Bits { high: (head >> 96) as u32, low: head << 32 | u128::from(last) },
            _ => head.into(),
        };
        self.kind.format.id(bits).with_prefix_of(self.prefixed.as_ref())
    }

    /// The rows that hold an ID for the first time.
    #[inline]
    pub fn firsts(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..self.len()).filter(|&row| self.marks[row] == Mark::First)
    }

    /// Each row's number, mark and [`head`](Self::head). For a pass over all rows, it is quicker than indexing.
    #[inline(always)]
    pub fn rows(&self) -> impl Iterator<Item = (usize, Mark, u128)> + Clone {
        let heads = self.words.chunks_exact(self.stride).map(|key| match *key {
            [high, low, ..] => u128::from(high) << 64 | u128::from(low),
            _ => key[0].into(),
        });
        self.marks.iter().zip(heads).enumerate().map(|(row, (&mark, head))| (row, mark, head))
    }

    /// The [`firsts`](Self::firsts), each with its [`head`](Self::head).
    #[inline(always)]
    pub fn first_heads(&self) -> impl Iterator<Item = (usize, u128)> + Clone {
        self.rows().filter_map(|(row, mark, head)| (mark == Mark::First).then_some((row, head)))
    }

    /// A few thousand of the [`firsts`](Self::firsts), from all over the column.
    pub fn sample(&self) -> impl Iterator<Item = usize> {
        let part = self.len().div_ceil(SAMPLED).max(1);
        // The place within each part varies, so as not to fall in step with nodes that take turns.
        self.marks.chunks(part).enumerate().filter_map(move |(at, marks)| {
            let start = at * 7919 % marks.len();
            let found = (start..marks.len()).chain(0..start).find(|&place| marks[place] == Mark::First);
            found.map(|place| at * part + place)
        })
    }
}

#[inline]
fn bits_of(id: &Id, prefixed: &mut Option<TypeId>) -> Option<Bits> {
    match id {
        Id::TypeId(id) if prefixed.get_or_insert(*id).prefix() != id.prefix() => None,
        _ => Some(id.bits()),
    }
}
