"""The times and fields of a whole column, in the column's own library."""

import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

from idwell import _native
from idwell._errors import InvalidArgument

# What the native half puts for a null.
_NULL = -(2**63)

# The libraries are optional, so their types cannot be named.
_Column: TypeAlias = Any
_Results = dict[str, _native.Numbers]


def times(column: _Column, kind: str | _native.Layout) -> _Column:
    """When each ID of a NumPy, pandas, Polars or Arrow column was made, in UTC and in that library's type.

    Times are rounded down to the microsecond. A null stays one, and an ID without a time, such as a v4, gives one.
    """
    time = _read(column, _native.ColumnReader(kind, None))["time"]
    if _is(column, "numpy", "ndarray"):
        array = sys.modules["numpy"].asarray(time).reshape(column.shape)
        if _is(column, "numpy.ma", "MaskedArray"):
            return sys.modules["numpy.ma"].MaskedArray(array, sys.modules["numpy"].isnat(array))
        return array
    if _is_pandas(column):
        pd = sys.modules["pandas"]
        # From integers, pandas takes the values as UTC with no pass over them.
        index = pd.DatetimeIndex(sys.modules["numpy"].asarray(time).view("i8"), dtype="datetime64[us, UTC]", copy=False)
        if isinstance(column, pd.Series):
            return pd.Series(index.array, index=column.index, name=column.name, copy=False)
        return index.rename(column.name) if isinstance(column, pd.Index) else index.array
    if _is(column, "polars", "Series"):
        return sys.modules["polars"].Series(time).alias(column.name)
    if _is(column, "pyarrow", "ChunkedArray"):
        return sys.modules["pyarrow"].chunked_array([sys.modules["pyarrow"].array(time)])
    return sys.modules["pyarrow"].array(time) if _is(column, "pyarrow", "Array") else time


def fields(column: _Column, kind: str | _native.Layout, names: str | Sequence[str] | None = None) -> _Column:
    """The fields of each ID of a column, or only those in `names`, as a table of that library's with 64-bit integers.

    A field of over 63 bits is left out. NumPy's table is a structured array, which is masked if there are nulls.
    """
    wanted = [] if names is None else [names] if isinstance(names, str) else list(names)
    if names is not None and not wanted:
        raise InvalidArgument("names is empty; leave it out for all the fields")
    results = _read(column, _native.ColumnReader(kind, wanted))
    if _is(column, "numpy", "ndarray"):
        return _structured(column, results)
    if _is_pandas(column):
        pd = sys.modules["pandas"]
        arrays = {name: sys.modules["numpy"].asarray(numbers) for name, numbers in results.items()}
        table = {name: pd.arrays.IntegerArray(array, array == _NULL) for name, array in arrays.items()}
        index = column.index if isinstance(column, pd.Series) else column if isinstance(column, pd.Index) else None
        return pd.DataFrame(table, index=index, copy=False)
    if _is(column, "polars", "Series"):
        pl = sys.modules["polars"]
        return pl.DataFrame({name: pl.Series(numbers) for name, numbers in results.items()})
    if _is(column, "pyarrow", "Array", "ChunkedArray"):
        pa = sys.modules["pyarrow"]
        return pa.table({name: pa.array(numbers) for name, numbers in results.items()})
    return results


def _is(column: object, library: str, *classes: str) -> bool:
    """A library that is not loaded made no column, so none is ever imported here."""
    module = sys.modules.get(library)
    return module is not None and any(isinstance(column, getattr(module, name)) for name in classes)


def _is_pandas(column: object) -> bool:
    return _is(column, "pandas", "Series", "Index") or _is(column, "pandas.api.extensions", "ExtensionArray")


def _structured(column: _Column, results: _Results) -> _Column:
    np = sys.modules["numpy"]
    table = np.empty(column.shape, [(name, np.int64) for name in results])
    for name, numbers in results.items():
        table[name] = np.asarray(numbers).reshape(column.shape)
    if not (_is(column, "numpy.ma", "MaskedArray") or any(numbers.has_nulls for numbers in results.values())):
        return table
    mask = np.empty(column.shape, [(name, bool) for name in results])
    for name in results:
        mask[name] = table[name] == _NULL
    return np.ma.MaskedArray(table, mask)


def _read(column: _Column, reader: _native.ColumnReader) -> _Results:
    if _is(column, "numpy.ma", "MaskedArray"):
        _read_numpy(reader, column.data, sys.modules["numpy.ma"].getmaskarray(column))
    elif _is(column, "numpy", "ndarray"):
        _read_numpy(reader, column)
    elif _is(column, "pandas", "DataFrame", "MultiIndex"):
        raise TypeError("expected a column, not a table; pass one of its columns")
    elif _is_pandas(column):
        _read_pandas(reader, column.array if _is(column, "pandas", "Series", "Index") else column)
    elif _is(column, "polars", "Series") and column.dtype == sys.modules["polars"].Object:
        # Polars exports these as addresses.
        reader.read_objects(column.to_list(), [])
    elif _is(column, "polars", "Expr"):
        raise TypeError("expected a Series, not an expression; call this inside its map_batches")
    else:
        _read_arrow(reader, column)
    return dict(reader.finish())


def _read_arrow(reader: _native.ColumnReader, column: _Column) -> None:
    if hasattr(column, "__arrow_c_array__"):
        reader.read_array(*column.__arrow_c_array__())
    elif hasattr(column, "__arrow_c_stream__"):
        reader.read_stream(column.__arrow_c_stream__())
    else:
        raise TypeError(
            f"expected a NumPy, pandas, Polars or Arrow column, not {type(column)}; idwell.inspect reads one ID"
        )


def _read_numpy(reader: _native.ColumnReader, array: _Column, mask: _Column = None) -> None:
    np, dtype = sys.modules["numpy"], array.dtype
    if dtype.kind in "OT":
        cells = np.asarray(array, object).ravel()
        if mask is not None:
            cells = np.where(mask.ravel(), None, cells)
        pd = sys.modules.get("pandas")
        reader.read_objects(cells, [pd.NA, pd.NaT] if pd else [])
    elif dtype.kind in "iuSUVfc" and dtype.names is None:
        # Only an array that is strided or in the other byte order is copied.
        data = np.ascontiguousarray(array, dtype.newbyteorder("=")).ravel().view(np.uint8)
        nulls = mask.ravel().view(np.uint8) if mask is not None and mask.any() else None
        reader.read_buffer(data, dtype.kind, dtype.itemsize, nulls)
    else:
        raise TypeError(f"expected integers, texts or bytes, not {dtype}")


def _read_pandas(reader: _native.ColumnReader, array: _Column) -> None:
    np, pd = sys.modules["numpy"], sys.modules["pandas"]
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        _read_arrow(reader, array.__arrow_array__())
    elif isinstance(array, pd.arrays.IntegerArray):
        _read_numpy(reader, array.to_numpy(array.dtype.numpy_dtype, na_value=0), array.isna())
    elif isinstance(array, pd.Categorical) and len(array.categories):
        # Left to pandas, integers with nulls would become floats.
        _read_numpy(reader, np.asarray(array.categories)[array.codes], array.codes < 0)
    elif array.dtype.kind in "mMb":
        raise TypeError(f"expected integers, texts or bytes, not {array.dtype}")
    elif array.dtype.kind == "f":
        _read_numpy(reader, np.empty(0))
    else:
        _read_numpy(reader, np.asarray(array, object if isinstance(array, pd.Categorical) else None))
