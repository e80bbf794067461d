//! The raw memory of columns: Python's buffers, and Arrow's C data and stream interfaces.
//!
//! These interfaces state no sizes that could be checked, so all of this rests on one assumption: a capsule with one of
//! Arrow's names holds what Arrow's specification says, and an array matches the schema that came with it. What leaves
//! this file is slices, which borrow from their owner.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use pyo3::buffer::{PyBuffer, PyUntypedBuffer};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::arrow::{Shape, malformed, shape_of};
use super::cells::Integers;
use crate::convert::Object;
use crate::errors::bad_argument;

/// `ArrowSchema`. One that is dropped here is released.
#[repr(C)]
#[derive(Debug)]
pub struct Schema {
    format: *const c_char,
    name: *const c_char,
    metadata: *const c_char,
    flags: i64,
    n_children: i64,
    children: *mut *mut Schema,
    dictionary: *mut Schema,
    release: Option<unsafe extern "C" fn(*mut Schema)>,
    private_data: *mut c_void,
}

/// `ArrowArray`. One that is dropped here is released.
#[repr(C)]
#[derive(Debug)]
struct RawArray {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *const *const u8,
    children: *mut *mut RawArray,
    dictionary: *mut RawArray,
    release: Option<unsafe extern "C" fn(*mut RawArray)>,
    private_data: *mut c_void,
}

/// `ArrowArrayStream`. It stays in its capsule, which releases it.
#[repr(C)]
#[derive(Clone, Copy)]
struct Stream {
    get_schema: Option<unsafe extern "C" fn(*mut Stream, *mut Schema) -> c_int>,
    get_next: Option<unsafe extern "C" fn(*mut Stream, *mut RawArray) -> c_int>,
    get_last_error: Option<unsafe extern "C" fn(*mut Stream) -> *const c_char>,
    release: Option<unsafe extern "C" fn(*mut Stream)>,
    private_data: *mut c_void,
}

macro_rules! owned {
    ($($name:ident),+) => {$(
        impl $name {
            fn released() -> Self {
                // SAFETY: each member is a number, a raw pointer or an optional function, for which zero is valid.
                unsafe { std::mem::zeroed() }
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                if let Some(release) = self.release {
                    // SAFETY: it has not been released, or its `release` would be null.
                    unsafe { release(self) }
                }
            }
        }

        // SAFETY: Arrow lets any thread release one, and the data behind it never changes.
        unsafe impl Send for $name {}
    )+};
}

owned!(Schema, RawArray);

impl Schema {
    pub fn format(&self) -> &[u8] {
        // SAFETY: a schema's format is a C string that lives as long as it does.
        if self.format.is_null() { b"" } else { unsafe { CStr::from_ptr(self.format) }.to_bytes() }
    }

    pub fn dictionary(&self) -> Option<&Self> {
        // SAFETY: it is null, or a schema that this one owns.
        unsafe { self.dictionary.as_ref() }
    }
}

/// An array that is not released, with its schema.
#[derive(Clone, Copy, Debug)]
pub struct Array<'a>(&'a Schema, &'a RawArray);

impl<'a> Array<'a> {
    pub fn format(self) -> &'a [u8] {
        self.0.format()
    }

    /// Its offset and length.
    pub fn rows(self) -> Option<(usize, usize)> {
        Some((self.1.offset.try_into().ok()?, self.1.length.try_into().ok()?))
    }

    pub fn dictionary(self) -> PyResult<Option<Self>> {
        // SAFETY: it is null, or an array that this one owns.
        match (self.0.dictionary(), unsafe { self.1.dictionary.as_ref() }) {
            (Some(schema), Some(array)) => Ok(Some(Self(schema, array))),
            (None, None) => Ok(None),
            _ => Err(malformed()),
        }
    }

    /// Its validity bits if it may have nulls, and the buffers of its values.
    #[allow(clippy::type_complexity)]
    pub fn buffers(self) -> PyResult<(Option<&'a [u8]>, Vec<&'a [u8]>)> {
        let shape = shape_of(self.format())?;
        self.sized_buffers(shape).ok_or_else(malformed)
    }

    #[allow(clippy::type_complexity)]
    fn sized_buffers(self, shape: Shape) -> Option<(Option<&'a [u8]>, Vec<&'a [u8]>)> {
        let ((offset, count), total) = (self.rows()?, usize::try_from(self.1.n_buffers).ok()?);
        let end = offset.checked_add(count)?;
        let buffer = |number: usize, items: usize, width: usize| -> Option<&'a [u8]> {
            let size = items.checked_mul(width).filter(|&size| isize::try_from(size).is_ok())?;
            if size == 0 {
                return Some(&[]);
            }
            // SAFETY: `buffers` has `total` pointers.
            let start = (number < total && !self.1.buffers.is_null())
                .then(|| unsafe { *self.1.buffers.add(number) })?;
            // SAFETY: each call below gives the size that the specification requires of that buffer for this format.
            (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start, size) })
        };
        let values = match shape {
            _ if count == 0 => return Some((None, Vec::new())),
            Shape::Null => return Some((None, Vec::new())),
            Shape::Integers { width, .. } | Shape::Fixed { width } => vec![buffer(1, end, width)?],
            Shape::Offsets { width, .. } => {
                let data = buffer(1, end.checked_add(1)?, width)?;
                vec![data, buffer(2, Integers { data, width, is_signed: true }.place(end)?, 1)?]
            }
            Shape::Views { .. } => {
                // The last buffer has the size of each that lies between it and the views.
                let extra = total.checked_sub(3)?;
                let sizes = Integers { data: buffer(total - 1, extra, 8)?, width: 8, is_signed: true };
                let extras = (0..extra).map(|number| buffer(2 + number, sizes.place(number)?, 1));
                std::iter::once(buffer(1, end, 16)).chain(extras).collect::<Option<_>>()?
            }
        };
        Some((if self.1.null_count == 0 { None } else { buffer(0, end.div_ceil(8), 1) }, values))
    }
}

/// Calls `work` with the array in the capsules of `__arrow_c_array__`.
pub fn with_array(
    schema: &Bound<'_, PyCapsule>,
    array: &Bound<'_, PyCapsule>,
    work: impl FnOnce(Array<'_>) -> PyResult<()>,
) -> PyResult<()> {
    let schema = schema.pointer_checked(Some(c"arrow_schema"))?.cast::<Schema>();
    let array = array.pointer_checked(Some(c"arrow_array"))?.cast::<RawArray>();
    // SAFETY: the names tell the types, and the capsules own them until after this call.
    let (schema, array) = unsafe { (schema.as_ref(), array.as_ref()) };
    if schema.release.is_none() || array.release.is_none() {
        return Err(malformed());
    }
    work(Array(schema, array))
}

/// Calls `check` with the schema in the capsule of `__arrow_c_stream__`, and then `work` with each array.
pub fn with_stream(
    capsule: &Bound<'_, PyCapsule>,
    check: impl FnOnce(&Schema) -> PyResult<()>,
    mut work: impl FnMut(Array<'_>) -> PyResult<()>,
) -> PyResult<()> {
    let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?.cast::<Stream>().as_ptr();
    // SAFETY: the name tells the type, and the capsule owns it until after this call.
    let calls = unsafe { *stream };
    let (Some(get_schema), Some(get_next), Some(get_last_error), Some(_)) =
        (calls.get_schema, calls.get_next, calls.get_last_error, calls.release)
    else {
        return Err(malformed());
    };
    let outcome = |status: c_int| {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: after a failed call, this gives null or a C string that lives until the next call.
        let why =
            unsafe { get_last_error(stream).as_ref().map(|text| CStr::from_ptr(text).to_string_lossy()) };
        Err(bad_argument(format!(
            "the column cannot be read: {}",
            why.unwrap_or("no reason was given".into())
        )))
    };
    let mut schema = Schema::released();
    // SAFETY: the stream is not released, and fills a place that holds nothing.
    outcome(unsafe { get_schema(stream, &raw mut schema) })?;
    check(&schema)?;
    loop {
        let mut array = RawArray::released();
        // SAFETY: as for the schema.
        outcome(unsafe { get_next(stream, &raw mut array) })?;
        if array.release.is_none() {
            return Ok(());
        }
        work(Array(&schema, &array))?;
    }
}

/// The bytes of a buffer. The caller must run no Python code while it reads them, since that could write to them.
pub fn bytes_of(buffer: &PyBuffer<u8>) -> PyResult<&[u8]> {
    if buffer.len_bytes() == 0 {
        return Ok(&[]);
    }
    let bytes = buffer.as_slice_ptr().ok_or_else(|| bad_argument("the column's bytes are not contiguous"))?;
    // SAFETY: the exporter keeps this memory in place until `buffer` is dropped.
    Ok(unsafe { bytes.as_ref() })
}

/// The cells of a contiguous buffer of Python objects, as NumPy exports one.
pub fn objects_of<'py>(
    py: Python<'py>,
    buffer: &PyUntypedBuffer,
) -> PyResult<impl ExactSizeIterator<Item = Object<'py>>> {
    if buffer.format() != c"O" || buffer.item_size() != size_of::<usize>() || !buffer.is_c_contiguous() {
        return Err(bad_argument("the column is no contiguous array of objects"));
    }
    let cells = buffer.buf_ptr().cast::<*mut pyo3::ffi::PyObject>();
    // SAFETY: the exporter keeps the cells in place until `buffer` is dropped, and each is null or a reference that it
    // owns. Python code may replace a cell between two steps, so each step reads one anew and takes its own reference.
    let cell = move |row| unsafe { Bound::from_borrowed_ptr_or_opt(py, cells.add(row).read_unaligned()) };
    Ok((0..buffer.item_count()).map(move |row| cell(row).unwrap_or_else(|| py.None().into_bound(py))))
}

/// Asks Linux for huge pages, as NumPy does. With small ones, page faults take most of a long column's time.
pub fn prefer_huge_pages(room: &mut [MaybeUninit<i64>]) {
    #[cfg(target_os = "linux")]
    {
        unsafe extern "C" {
            fn madvise(start: *mut c_void, size: usize, advice: c_int) -> c_int;
        }
        const MADV_HUGEPAGE: c_int = 14;
        const HUGE_PAGE: usize = 2 << 20;

        let (size, start) = (size_of_val(room), room.as_mut_ptr());
        let skipped = start.addr().next_multiple_of(HUGE_PAGE) - start.addr();
        let whole = size.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if whole > 0 {
            // SAFETY: the range lies within `room`, and this advice changes no contents. A refusal costs only time.
            unsafe { madvise(start.byte_add(skipped).cast(), whole, MADV_HUGEPAGE) };
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = room;
}

/// What an exported array points into.
struct Exported {
    buffers: [*const u8; 2],
    _values: Arc<Vec<i64>>,
    _validity: Vec<u8>,
}

/// The capsules for `__arrow_c_array__`. `format` is of a 64-bit type, and `validity` is empty or has a bit for each value.
pub fn export<'py>(
    py: Python<'py>,
    format: &'static CStr,
    values: Arc<Vec<i64>>,
    validity: Vec<u8>,
) -> PyResult<(Bound<'py, PyCapsule>, Bound<'py, PyCapsule>)> {
    unsafe extern "C" fn release_schema(schema: *mut Schema) {
        // SAFETY: Arrow passes the schema itself, which owns nothing.
        unsafe { (*schema).release = None }
    }
    unsafe extern "C" fn release_array(array: *mut RawArray) {
        // SAFETY: Arrow passes the array itself, once, and its private data is the box that was made below.
        unsafe {
            drop(Box::from_raw((*array).private_data.cast::<Exported>()));
            (*array).release = None;
        }
    }
    const NULLABLE: i64 = 2;

    assert!(validity.is_empty() || validity.len() == values.len().div_ceil(8));
    let mut schema = Schema::released();
    (schema.format, schema.name, schema.flags) = (format.as_ptr(), c"".as_ptr(), NULLABLE);
    schema.release = Some(release_schema);

    let length = values.len() as i64;
    let valid: i64 = validity.iter().map(|byte| i64::from(byte.count_ones())).sum();
    let (bits, null_count) =
        if validity.is_empty() { (null(), 0) } else { (validity.as_ptr(), length - valid) };
    let buffers = [bits, values.as_ptr().cast()];
    let owner = Box::into_raw(Box::new(Exported { buffers, _values: values, _validity: validity }));
    let array = RawArray {
        length,
        null_count,
        offset: 0,
        n_buffers: 2,
        n_children: 0,
        // SAFETY: `owner` is the live box above.
        buffers: unsafe { &raw const (*owner).buffers }.cast(),
        children: null_mut(),
        dictionary: null_mut(),
        release: Some(release_array),
        private_data: owner.cast(),
    };
    Ok((
        PyCapsule::new_with_value(py, schema, c"arrow_schema")?,
        PyCapsule::new_with_value(py, array, c"arrow_array")?,
    ))
}
