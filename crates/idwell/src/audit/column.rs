//! The rows, as bare bits.

use crate::format::{Bits, Format, ones};
use crate::inspect::integer;
use crate::uuid::formats;
use crate::{Id, Kind, Ksuid, NanoId, ObjectId, Tsid, TypeId, Ulid, Uuid, Xid};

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
    pub kind: Kind,
    pub marks: Vec<Mark>,
    /// `stride` words for each row, the highest first.
    words: Vec<u64>,
    stride: usize,
    /// The highest ID, if the kind is written in decimal.
    ceiling: Option<u64>,
    /// The one UUID version that is allowed.
    version: Option<&'static Format>,
    /// The first TypeID, whose prefix the rest must have.
    prefixed: Option<TypeId>,
}

impl Column {
    pub fn new(kind: Kind) -> Self {
        let width = kind.format().map_or(63, Format::width);
        let ceiling = (width <= 64 && kind != Kind::Tsid).then(|| ones(width) as u64);
        let version = match &kind {
            Kind::Layout(_) => Some(&formats::V8),
            _ => {
                use formats::{MAX, NIL, V1, V2, V3, V4, V5, V6, V7, V8};
                let name = kind.to_string();
                [&V1, &V2, &V3, &V4, &V5, &V6, &V7, &V8, &NIL, &MAX].into_iter().find(|one| one.name == name)
            }
        };
        let stride = width.div_ceil(64) as usize;
        Self { kind, marks: Vec::new(), words: Vec::new(), stride, ceiling, version, prefixed: None }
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
            let Some(id) = decimal(text).filter(|&id| id <= ceiling) else { return false };
            self.words.push(id);
        } else {
            let Some(Bits { high, low }) = self.parse(text) else { return false };
            let words = match self.stride {
                1 => [low as u64, 0, 0],
                2 => [(low >> 64) as u64, low as u64, 0],
                _ => [u64::from(high) << 32 | (low >> 96) as u64, (low >> 32) as u64, (low as u32).into()],
            };
            words.iter().take(self.stride).for_each(|&word| self.words.push(word));
        }
        self.marks.push(Mark::First);
        true
    }

    pub fn push_invalid(&mut self) {
        self.words.resize(self.words.len() + self.stride, 0);
        self.marks.push(Mark::Invalid);
    }

    #[inline]
    fn parse(&mut self, text: &str) -> Option<Bits> {
        Some(match self.kind {
            Kind::ObjectId => text.parse::<ObjectId>().ok()?.to_u128().into(),
            Kind::Xid => Id::Xid(text.parse().ok()?).bits(),
            Kind::Ulid => text.parse::<Ulid>().ok()?.0.into(),
            Kind::Ksuid => text.parse::<Ksuid>().ok()?.0,
            Kind::NanoId => text.parse::<NanoId>().ok()?.0.into(),
            Kind::Tsid if text.len() > 13 => u128::from(decimal(text)?).into(),
            Kind::Tsid => Id::Tsid(text.parse().ok()?).bits(),
            Kind::TypeId => {
                let id: TypeId = text.parse().ok()?;
                (self.prefixed.get_or_insert(id).prefix() == id.prefix()).then(|| id.uuid().as_u128())?.into()
            }
            _ => {
                let id = crate::uuid::parse(text).ok()?;
                let fits = self.version.is_none_or(|version| std::ptr::eq(version, formats::of(id)));
                fits.then(|| id.as_u128())?.into()
            }
        })
    }

    #[inline(always)]
    pub fn key(&self, row: usize) -> &[u64] {
        &self.words[row * self.stride..][..self.stride]
    }

    /// The whole ID, or a KSUID's top 128 bits.
    #[inline(always)]
    pub fn head(&self, row: usize) -> u128 {
        match self.stride {
            1 => self.words[row].into(),
            stride => u128::from(self.words[row * stride]) << 64 | u128::from(self.words[row * stride + 1]),
        }
    }

    pub fn id(&self, row: usize) -> Id {
        let head = self.head(row);
        let object_id = || ObjectId::from_parts((head >> 64) as u32, head as u64);
        match (&self.kind, self.prefixed) {
            _ if self.holds_integers() => Id::Integer(head as u64),
            (_, Some(prefixed)) => Id::TypeId(prefixed.with_uuid(Uuid::from_u128(head))),
            (Kind::ObjectId, _) => Id::ObjectId(object_id()),
            (Kind::Xid, _) => Id::Xid(Xid::from(object_id())),
            (Kind::Ulid, _) => Id::Ulid(Ulid(head)),
            (Kind::NanoId, _) => Id::NanoId(NanoId(head)),
            (Kind::Tsid, _) => Id::Tsid(Tsid::from(head as u64)),
            (Kind::Ksuid, _) => {
                let low = head << 32 | u128::from(self.key(row)[2]);
                Id::Ksuid(Ksuid(Bits { high: (head >> 96) as u32, low }))
            }
            _ => Id::Uuid(Uuid::from_u128(head)),
        }
    }

    /// The rows that hold an ID for the first time.
    #[inline]
    pub fn firsts(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..self.len()).filter(|&row| self.marks[row] == Mark::First)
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

/// Reads digits eight at a time, since this is the largest cost of a row.
#[inline]
fn decimal(text: &str) -> Option<u64> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    // Up to 19 digits cannot overflow.
    if !(1..20).contains(&text.len()) {
        return integer::parse(text).ok();
    }
    let (eights, rest) = text.as_bytes().as_chunks::<8>();
    let mut number = 0;
    for eight in eights {
        let digits = u64::from_le_bytes(*eight) ^ (EACH * 0x30);
        if (digits | digits.wrapping_add(EACH * 0x76)) & (EACH * 0x80) != 0 {
            return None;
        }
        let twos = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
        number = number * 100_000_000 + (fours & 0xffff) * 10_000 + (fours >> 32);
    }
    rest.iter().try_fold(number, |number, c| c.is_ascii_digit().then(|| number * 10 + u64::from(c - b'0')))
}
