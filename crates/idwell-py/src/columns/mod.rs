//! The times and fields of whole columns. `_columns.py` says where a library's column keeps its cells.

mod arrow;
mod cells;
mod ffi;
mod numbers;
mod output;

use idwell::Kind;
use idwell::internal::columns::Picker;
use pyo3::buffer::{PyBuffer, PyUntypedBuffer};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyCapsule, PyFloat, PyList, PyMemoryView, PyString};

use self::cells::{Cell, Cells, Integers, Nulls, Values};
pub use self::numbers::Numbers;
use self::output::Output;
use crate::convert::{self, Object};
use crate::errors::{bad_argument, raise};
use crate::reading::{kind_of, with_pool_help};

const FLOATS: &str = "a float has already rounded the ID; load the column as integers or texts, \
    in pandas with dtype=\"Int64\" if it has nulls";

fn floats() -> PyErr {
    PyTypeError::new_err(FLOATS)
}

/// Reads the time of each row that it is given, or with `fields`, those fields. An empty list means all of them.
#[pyclass(module = "idwell._native")]
#[derive(Debug)]
pub struct ColumnReader(Vec<Output>);

impl ColumnReader {
    fn extend(&mut self, cells: &Cells<'_>) -> PyResult<()> {
        self.0.iter_mut().try_for_each(|output| output.extend(cells)).map_err(raise)
    }

    #[inline(always)]
    fn push(&mut self, cell: Cell<'_>) -> PyResult<()> {
        self.0.iter_mut().try_for_each(|output| output.push(Ok(cell))).map_err(raise)
    }

    fn push_objects<'py>(
        &mut self,
        py: Python<'py>,
        cells: impl ExactSizeIterator<Item = Object<'py>>,
        nulls: &[Object<'py>],
    ) -> PyResult<()> {
        self.0.iter_mut().try_for_each(|output| output.reserve(cells.len())).map_err(raise)?;
        let uuid_class = crate::sys::uuid_class(py)?;
        for (row, cell) in cells.enumerate() {
            if let Ok(text) = cell.cast::<PyString>() {
                self.push(Cell::Text(text.to_string_lossy().as_bytes()))?;
            } else if cell.is_none() || nulls.iter().any(|null| null.is(&cell)) {
                self.push(Cell::Null)?;
            } else if let Ok(bytes) = cell.cast::<PyBytes>() {
                self.push(Cell::Bytes(bytes.as_bytes()))?;
            } else if let Ok(float) = cell.cast::<PyFloat>() {
                if !float.value().is_nan() {
                    return Err(PyTypeError::new_err(format!("row {row}: {FLOATS}")));
                }
                self.push(Cell::Null)?;
            } else if cell.is_exact_instance(uuid_class) {
                self.push(Cell::Text(&idwell::uuid::encode(convert::uuid(&cell)?)))?;
            } else if let Some(Ok(id)) =
                cell.is_exact_instance_of::<pyo3::types::PyInt>().then(|| cell.extract())
            {
                self.push(Cell::Integer(id))?;
            } else if cell.is_instance_of::<PyByteArray>() || cell.is_instance_of::<PyMemoryView>() {
                // Database drivers give these for a binary column.
                self.push(Cell::Bytes(&PyByteArray::from(&cell)?.to_vec()))?;
            } else if cell.hasattr("is_integer")? && !cell.hasattr("__index__")? {
                // NumPy's narrow floats are not Python's.
                return Err(PyTypeError::new_err(format!("row {row}: {FLOATS}")));
            } else {
                self.push(Cell::Text(convert::text(&cell)?.as_bytes()))?;
            }
        }
        Ok(())
    }
}

#[pymethods]
impl ColumnReader {
    #[new]
    fn new(kind: &Object, fields: Option<Vec<String>>) -> PyResult<Self> {
        let kind: Kind = kind_of(kind)?;
        let outputs: idwell::Result<Vec<_>> = match fields {
            None => Picker::time(&kind).map(|picker| vec![Output::new(None, picker)]),
            Some(names) => Picker::fields(&kind, &names)
                .map(|all| all.into_iter().map(|(name, picker)| Output::new(Some(name), picker)).collect()),
        };
        outputs.map(Self).map_err(|error| with_pool_help(error, &kind.to_string()))
    }

    /// The bytes of a NumPy array, whose `dtype` has the kind `sort` and items of `width` bytes.
    fn read_buffer(
        &mut self,
        data: PyBuffer<u8>,
        sort: char,
        width: usize,
        mask: Option<PyBuffer<u8>>,
    ) -> PyResult<()> {
        let data = ffi::bytes_of(&data)?;
        let values = match (sort, width) {
            ('i' | 'u', 1 | 2 | 4 | 8) => Values::Integers(Integers { data, width, is_signed: sort == 'i' }),
            ('S', 1..) => Values::Fixed { data, width, cell: Cell::Padded },
            ('U', 1..) => Values::Fixed { data, width, cell: Cell::Wide },
            ('V', 1..) => Values::Fixed { data, width, cell: Cell::Bytes },
            ('f' | 'c', _) => return Err(floats()),
            _ => return Err(bad_argument(format!("items of the type {sort}{width} hold no IDs"))),
        };
        let nulls = mask.as_ref().map(ffi::bytes_of).transpose()?.map_or(Nulls::None, Nulls::Mask);
        self.extend(&Cells { values, nulls, offset: 0, count: data.len() / width })
    }

    /// Python's own values, in a list or in a contiguous NumPy array. None, NaN and each of `nulls` is a null.
    fn read_objects(&mut self, cells: &Object, nulls: Vec<Object>) -> PyResult<()> {
        match cells.cast::<PyList>() {
            Ok(list) => self.push_objects(cells.py(), list.iter(), &nulls),
            Err(_) => self.push_objects(
                cells.py(),
                ffi::objects_of(cells.py(), &PyUntypedBuffer::get(cells)?)?,
                &nulls,
            ),
        }
    }

    fn read_array(&mut self, schema: &Bound<'_, PyCapsule>, array: &Bound<'_, PyCapsule>) -> PyResult<()> {
        ffi::with_array(schema, array, |array| self.extend(&arrow::cells(array)?))
    }

    fn read_stream(&mut self, stream: &Bound<'_, PyCapsule>) -> PyResult<()> {
        ffi::with_stream(stream, arrow::check_type, |array| self.extend(&arrow::cells(array)?))
    }

    /// Each result, with its name.
    fn finish(&mut self) -> Vec<(String, Numbers)> {
        self.0.drain(..).map(Output::finish).collect()
    }
}
