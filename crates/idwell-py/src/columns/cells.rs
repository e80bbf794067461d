//! A run of a column's cells, as they lie in memory. Each access is checked, so wrong offsets give an error.

use idwell::{Error, Result};

/// One cell.
#[derive(Clone, Copy, Debug)]
pub enum Cell<'a> {
    Null,
    Integer(i128),
    Text(&'a [u8]),
    /// An ID's own bytes, or its text.
    Bytes(&'a [u8]),
    /// The same, where a text is padded with zeros.
    Padded(&'a [u8]),
    /// UCS-4, padded with zeros.
    Wide(&'a [u8]),
}

/// Which cells are null.
#[derive(Clone, Copy, Debug)]
pub enum Nulls<'a> {
    None,
    All,
    /// Arrow's: a bit for each cell, which is clear for a null.
    Validity(&'a [u8]),
    /// NumPy's: a byte for each cell, which is set for a null.
    Mask(&'a [u8]),
}

/// Integers of `width` bytes, in the machine's order.
#[derive(Clone, Copy, Debug)]
pub struct Integers<'a> {
    pub data: &'a [u8],
    pub width: usize,
    pub is_signed: bool,
}

impl Integers<'_> {
    #[inline(always)]
    pub fn get(self, index: usize) -> Option<i128> {
        let bytes = self.data.get(index.checked_mul(self.width)?..)?;
        let signed: i128 = match self.width {
            1 => i8::from_ne_bytes(*bytes.first_chunk()?).into(),
            2 => i16::from_ne_bytes(*bytes.first_chunk()?).into(),
            4 => i32::from_ne_bytes(*bytes.first_chunk()?).into(),
            8 => i64::from_ne_bytes(*bytes.first_chunk()?).into(),
            _ => return Some(i128::from_ne_bytes(*bytes.first_chunk()?)),
        };
        Some(if self.is_signed { signed } else { signed & ((1 << (8 * self.width)) - 1) })
    }

    #[inline(always)]
    pub fn place(self, index: usize) -> Option<usize> {
        self.get(index)?.try_into().ok()
    }
}

/// How the values are laid out.
#[derive(Debug)]
pub enum Values<'a> {
    Integers(Integers<'a>),
    /// Each is `width` bytes, and `cell` says what they are.
    Fixed {
        data: &'a [u8],
        width: usize,
        cell: fn(&'a [u8]) -> Cell<'a>,
    },
    /// Each runs from its offset to the next.
    Offsets {
        offsets: Integers<'a>,
        data: &'a [u8],
        is_text: bool,
    },
    /// Each has a length, and then either up to 12 bytes, or a prefix, a buffer's number and an offset.
    Views {
        views: &'a [[u8; 16]],
        buffers: Vec<&'a [u8]>,
        is_text: bool,
    },
    Dictionary {
        keys: Integers<'a>,
        values: Box<Cells<'a>>,
    },
}

/// `count` cells, which start `offset` cells into their buffers.
#[derive(Debug)]
pub struct Cells<'a> {
    pub values: Values<'a>,
    pub nulls: Nulls<'a>,
    pub offset: usize,
    pub count: usize,
}

impl<'a> Cells<'a> {
    #[inline(always)]
    pub fn is_null(&self, row: usize) -> bool {
        let index = self.offset + row;
        match self.nulls {
            Nulls::None => false,
            Nulls::All => true,
            Nulls::Validity(bits) => bits.get(index / 8).is_none_or(|byte| byte >> (index % 8) & 1 == 0),
            Nulls::Mask(bytes) => bytes.get(index) != Some(&0),
        }
    }

    /// All the values, if they are 64-bit integers. Those of nulls mean nothing.
    pub fn words(&self) -> Option<&'a [[u8; 8]]> {
        let Values::Integers(Integers { data, width: 8, .. }) = self.values else { return None };
        data.as_chunks().0.get(self.offset..self.offset + self.count)
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Result<Cell<'a>> {
        self.find(row)
            .ok_or_else(|| Error::argument("the column is malformed: this cell lies outside its data"))
    }

    #[inline(always)]
    fn find(&self, row: usize) -> Option<Cell<'a>> {
        if self.is_null(row) {
            return Some(Cell::Null);
        }
        let index = self.offset + row;
        let (bytes, is_text) = match &self.values {
            Values::Integers(integers) => return integers.get(index).map(Cell::Integer),
            Values::Fixed { data, width, cell } => {
                return data.get(index * width..(index + 1) * width).map(cell);
            }
            Values::Dictionary { keys, values } => return values.look_up(keys.place(index)?),
            Values::Offsets { offsets, data, is_text } => {
                (data.get(offsets.place(index)?..offsets.place(index + 1)?)?, is_text)
            }
            Values::Views { views, buffers, is_text } => {
                let view = views.get(index)?;
                let part = |number: usize| u32::from_ne_bytes(view.as_chunks().0[number]) as usize;
                let start = if part(0) <= 12 { &view[4..] } else { buffers.get(part(2))?.get(part(3)..)? };
                (start.get(..part(0))?, is_text)
            }
        };
        Some(if *is_text { Cell::Text(bytes) } else { Cell::Bytes(bytes) })
    }

    #[inline(never)]
    fn look_up(&self, key: usize) -> Option<Cell<'a>> {
        if key < self.count { self.find(key) } else { None }
    }
}
