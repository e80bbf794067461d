//! Finding the cells of an Arrow array, by its format.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use super::cells::{Cell, Cells, Integers, Nulls, Values};
use super::ffi::{Array, Schema};
use super::floats;
use crate::errors::bad_argument;

/// Refuses a type that holds no IDs, even if the column has no rows.
pub fn check_type(schema: &Schema) -> PyResult<()> {
    shape_of(schema.format())?;
    schema.dictionary().map_or(Ok(()), check_type)
}

/// What an array's buffers hold, after the first.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Null,
    Integers { width: usize, is_signed: bool },
    Fixed { width: usize },
    Offsets { width: usize, is_text: bool },
    Views { is_text: bool },
}

pub fn shape_of(format: &[u8]) -> PyResult<Shape> {
    let text = String::from_utf8_lossy(format);
    let refusal = |what: &str| PyTypeError::new_err(format!("expected integers, texts or bytes, not {what}"));
    let is_signed = format.first().is_some_and(u8::is_ascii_lowercase);
    Ok(match &*text {
        "n" => Shape::Null,
        "c" | "C" => Shape::Integers { width: 1, is_signed },
        "s" | "S" => Shape::Integers { width: 2, is_signed },
        "i" | "I" => Shape::Integers { width: 4, is_signed },
        "l" | "L" => Shape::Integers { width: 8, is_signed },
        "u" | "z" => Shape::Offsets { width: 4, is_text: text == "u" },
        "U" | "Z" => Shape::Offsets { width: 8, is_text: text == "U" },
        "vu" | "vz" => Shape::Views { is_text: text == "vu" },
        "e" | "f" | "g" => return Err(floats()),
        "+s" => return Err(refusal("a table or a struct; pass one of its columns")),
        "b" => return Err(refusal("booleans")),
        _ if text.starts_with('t') => return Err(refusal("dates or times")),
        _ => match text.split([':', ',']).collect::<Vec<_>>()[..] {
            ["w", width] => Shape::Fixed { width: width.parse().map_err(|_| malformed())? },
            // A decimal without a fraction, as NUMERIC(20) is read.
            ["d", _, "0"] | ["d", _, "0", "128"] => Shape::Integers { width: 16, is_signed: true },
            ["d", _, "0", "64"] => Shape::Integers { width: 8, is_signed: true },
            ["d", ..] => return Err(refusal("these decimals; cast them to integers")),
            _ => return Err(refusal(&format!("Arrow's format {text:?}"))),
        },
    })
}

pub fn malformed() -> PyErr {
    bad_argument("the column breaks the rules of Arrow's C interface")
}

pub fn cells(array: Array<'_>) -> PyResult<Cells<'_>> {
    let (offset, count) = array.rows().ok_or_else(malformed)?;
    let shape = shape_of(array.format())?;
    let (validity, buffers) = array.buffers()?;
    let nulls = match shape {
        Shape::Null => Nulls::All,
        _ => validity.map_or(Nulls::None, Nulls::Validity),
    };
    let data = buffers.first().copied().unwrap_or_default();
    let values = match (shape, array.dictionary()?) {
        (Shape::Integers { width, is_signed }, Some(values)) => {
            Values::Dictionary { keys: Integers { data, width, is_signed }, values: Box::new(cells(values)?) }
        }
        (_, Some(_)) => return Err(malformed()),
        (Shape::Null, _) => Values::Fixed { data, width: 0, cell: Cell::Bytes },
        (Shape::Integers { width, is_signed }, _) => Values::Integers(Integers { data, width, is_signed }),
        (Shape::Fixed { width }, _) => Values::Fixed { data, width, cell: Cell::Bytes },
        (Shape::Offsets { width, is_text }, _) => {
            let offsets = Integers { data, width, is_signed: true };
            Values::Offsets { offsets, data: buffers.get(1).copied().unwrap_or_default(), is_text }
        }
        (Shape::Views { is_text }, _) => {
            let buffers = buffers.into_iter().skip(1).collect();
            Values::Views { views: data.as_chunks().0, buffers, is_text }
        }
    };
    Ok(Cells { values, nulls, offset, count })
}
