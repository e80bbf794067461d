"""The times and fields of columns, against `inspect` row by row."""

import gc
import random
import uuid
from collections.abc import Callable
from datetime import datetime, timezone
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import idwell

DRAWS = random.Random(1)
# More than two of the blocks in which integers are read. A serial number, which has no time, is in the last.
INTEGERS = [*(DRAWS.getrandbits(62) for _ in range(700)), 5]
UUIDS = [
    DRAWS.choice([idwell.uuid1, idwell.uuid6, idwell.uuid7])(at=datetime.fromtimestamp(1e9 + n * 7.001, timezone.utc))
    for n in range(300)
] + [uuid.uuid4(), uuid.UUID(int=idwell.uuid7().int & ~0xFFFF)]
TEXTS = [*map(str, UUIDS), str(UUIDS[0]).upper(), UUIDS[1].hex, f"{{{UUIDS[2]}}}"]


def holed(ids: list[Any]) -> list[Any]:
    return [None if row % 7 == 3 else id for row, id in enumerate(ids)]


def expected(ids: list[Any], kind: str) -> list[datetime | None]:
    return [None if id is None else idwell.inspect(id, kind)[0].time for id in ids]


def listed(times: object) -> list[datetime | None]:
    if isinstance(times, np.ndarray):
        assert times.dtype == "datetime64[us]"
        return [time and time.replace(tzinfo=timezone.utc) for time in times.tolist()]
    times = times.to_arrow() if isinstance(times, pl.Series) else times
    times = times if isinstance(times, pa.ChunkedArray) else pa.array(times)
    times.validate(full=True)
    assert times.type == pa.timestamp("us", "UTC")
    return times.to_pylist()


def masked(ids: list[Any]) -> object:
    filler = next(id for id in ids if id is not None)
    return np.ma.array([filler if id is None else id for id in ids], mask=[id is None for id in ids])


def chunked(ids: list[Any]) -> object:
    whole = pa.array(ids)
    return pa.chunked_array([whole[:13], whole[13:13], whole[13:]])


Build = Callable[[list[Any]], Any]
FOR_BOTH: dict[str, Build] = {
    "numpy objects": lambda ids: np.array(ids, object),
    "numpy masked": masked,
    "pandas objects": lambda ids: pd.Series([pd.NA if id is None else id for id in ids], dtype=object),
    "pandas nullable": lambda ids: pd.Series(pd.array(ids)),
    "pandas arrow": lambda ids: pd.Series(pd.arrays.ArrowExtensionArray(chunked(ids))),
    "pandas category": lambda ids: pd.Series(pd.array(ids)).astype("category"),
    "polars": pl.Series,
    "polars chunked": lambda ids: pl.concat([pl.Series(ids[:9]), pl.Series(ids)[9:]], rechunk=False),
    "polars objects": lambda ids: pl.Series(ids, dtype=pl.Object),
    "arrow": pa.array,
    "arrow chunked": chunked,
    "arrow dictionary": lambda ids: pa.array(ids).dictionary_encode(),
    "arrow null in dictionary": lambda ids: pa.array(ids).dictionary_encode("encode"),
}
FOR_TEXTS: dict[str, Build] = {
    "pandas default": pd.Series,
    "pandas python strings": lambda ids: pd.Series(ids, dtype="string[python]"),
    "numpy strings": lambda ids: np.array(ids, np.dtypes.StringDType(na_object=None)),
    "numpy bytes": lambda ids: np.array([id or "" for id in ids], "S"),
    "polars category": lambda ids: pl.Series(ids, dtype=pl.Categorical),
    "arrow large": lambda ids: pa.array(ids, pa.large_string()),
    "arrow view": lambda ids: pa.array(ids, pa.string_view()),
    "arrow binary": lambda ids: pa.array(ids).cast(pa.binary()),
}
CASES = {
    **{f"integers, {name}": (build, INTEGERS, "twitter") for name, build in FOR_BOTH.items()},
    **{f"texts, {name}": (build, TEXTS, "uuid") for name, build in (FOR_BOTH | FOR_TEXTS).items()},
    "digits, view": (FOR_TEXTS["arrow view"], [*map(str, INTEGERS), "7"], "discord"),
    "decimals": (lambda ids: pa.array([id and Decimal(id) for id in ids], pa.decimal128(20)), INTEGERS, "twitter"),
    "narrow": (lambda ids: pa.array(ids, pa.uint32()), [2**32 - n for n in range(1, 20)], "discord"),
    "top bit": (lambda ids: pa.array(ids, pa.uint64()), [2**63 + id for id in INTEGERS], "discord"),
    "uuid objects": (pd.Series, UUIDS, "uuid"),
    "uuid bytes": (lambda ids: pa.array([id and id.bytes for id in ids], pa.uuid()), UUIDS, "uuid"),
    "uuid bytearrays": (lambda ids: pd.Series([id and bytearray(id.bytes) for id in ids]), UUIDS, "uuid"),
    "uuid memoryviews": (lambda ids: pd.Series([id and memoryview(id.bytes) for id in ids]), UUIDS, "uuid"),
    "uuid padded": (lambda ids: np.array([id.bytes if id else b"" for id in ids], "S16"), UUIDS, "uuid"),
}


@pytest.mark.parametrize("case", CASES)
def test_every_sort_of_column_agrees_with_inspect(case: str) -> None:
    build, ids, kind = CASES[case]
    for cells in (ids, holed(ids)):
        column, times = build(cells), expected(cells, kind)
        for rows in (slice(None), slice(11, -1), slice(5, 5)):
            result = idwell.times(column[rows], kind)
            assert listed(result) == times[rows]
            assert type(result).__module__.split(".")[0] == type(column).__module__.split(".")[0]


@pytest.mark.parametrize("kind", ["objectid", "ulid", "ksuid", "xid", "typeid"])
def test_other_kinds_are_read_from_texts_values_and_bytes(kind: str) -> None:
    ids = [getattr(idwell, kind)(at=f"20{year}-05-26T01:02:03.456Z") for year in range(20, 30)]
    columns = [np.array(ids, object), pl.Series([str(id) for id in ids])]
    if kind != "typeid":
        columns.append(pa.array([id.bytes for id in ids]))
    for column in columns:
        assert listed(idwell.times(column, kind)) == [id.time for id in ids]


@pytest.mark.parametrize("kind", ["discord", "instagram", "sonyflake", "mastodon", "tiktok", "tsid", "js53", "baidu"])
def test_each_layout_agrees_with_inspect(kind: str) -> None:
    width = min(63, sum(bits for _, bits in idwell.Layout(kind).segments))
    ids = [DRAWS.getrandbits(width - 2) for _ in range(300)]
    assert listed(idwell.times(np.array(ids), idwell.Layout(kind))) == expected(ids, kind)
    table = idwell.fields(pa.array(ids), kind)
    assert table.to_pylist() == [idwell.inspect(id, kind)[0].fields for id in ids]


def test_numpy_arrays_may_be_strided_swapped_unaligned_or_square() -> None:
    ids, times = np.array(INTEGERS[:600]), idwell.times(np.array(INTEGERS[:600]), "twitter")
    unaligned = np.frombuffer(b"x" + ids.tobytes(), np.int64, offset=1)
    assert (idwell.times(ids[::-3], "twitter") == times[::-3]).all()
    assert (idwell.times(ids.astype(">u8"), "twitter") == times).all()
    assert (idwell.times(unaligned, "twitter") == times).all()
    assert (idwell.times(ids.reshape(20, 30).T, "twitter") == times.reshape(20, 30).T).all()


def test_names_and_indexes_are_kept() -> None:
    column = pd.Series(INTEGERS[:3], index=["a", "a", "b"], name="id")
    assert (idwell.times(column, "twitter").name, list(idwell.times(column, "twitter").index)) == (
        "id",
        ["a", "a", "b"],
    )
    assert list(idwell.fields(column, "twitter").index) == ["a", "a", "b"]
    assert isinstance(idwell.times(pd.Index(column), "twitter"), pd.DatetimeIndex)
    assert listed(idwell.times(column.array, "twitter")) == expected(INTEGERS[:3], "twitter")
    assert idwell.times(pl.Series("id", INTEGERS), "twitter").name == "id"
    assert listed(idwell.times(pa.nulls(2), "twitter")) == [None, None]
    assert listed(idwell.times(pl.Series([None, None]), "twitter")) == [None, None]


def test_fields_come_as_each_librarys_table_with_nulls() -> None:
    ids = [175928847299117063, None]
    table = {"worker": [1, None], "process": [0, None], "sequence": [7, None]}
    assert idwell.fields(chunked(ids), "discord").to_pydict() == table
    assert idwell.fields(pl.Series(ids), "discord").to_dict(as_series=False) == table
    assert pa.Table.from_pandas(idwell.fields(pd.Series(pd.array(ids)), "discord")).to_pydict() == table
    assert idwell.fields(np.array(ids), "discord").tolist() == [(1, 0, 7), (None, None, None)]
    assert idwell.fields(np.array(ids[:1]), "discord", "sequence").tolist() == [(7,)]
    with pytest.raises(idwell.InvalidArgument, match="it has worker, process, sequence"):
        idwell.fields(pa.array(ids), "discord", ["shard"])
    with pytest.raises(idwell.InvalidArgument, match="ulid has no fields"):
        idwell.fields(pa.array([str(idwell.ulid())]), "ulid")


def test_an_array_of_objects_may_be_strided_or_change_while_it_is_read() -> None:
    class Meddler:
        def __str__(self) -> str:
            column[:] = [str(id) for id in INTEGERS[3:6]]
            return str(INTEGERS[0])

    column = np.array([Meddler(), str(INTEGERS[1]), str(INTEGERS[2])], object)
    assert listed(idwell.times(column, "twitter")) == expected([INTEGERS[0], *INTEGERS[4:6]], "twitter")
    assert listed(idwell.times(np.array(INTEGERS, object)[::-2], "twitter")) == expected(INTEGERS[::-2], "twitter")


def test_a_column_that_fills_huge_pages_is_read_whole() -> None:
    ids = np.random.default_rng(1).integers(2**59, 2**61, 800_000)
    times = ((ids >> 22) + 1288834974657).view("datetime64[ms]")
    assert (np.asarray(idwell.times(pa.chunked_array(np.split(ids, 8)), "twitter")) == times).all()


def test_a_result_outlives_all_else_and_inputs_are_released() -> None:
    gc.collect()
    before = pa.total_allocated_bytes()
    part = idwell.times(chunked(holed(INTEGERS)), "twitter")[100:110]
    with pytest.raises(idwell.InvalidId):
        idwell.times(chunked([*TEXTS, "x"]), "uuid")
    gc.collect()
    assert pa.total_allocated_bytes() == before
    assert part.to_pylist() == expected(holed(INTEGERS)[100:110], "twitter")


@pytest.mark.parametrize("build", FOR_BOTH)
def test_an_error_names_the_row(build: str) -> None:
    for ids, bad, kind in ((TEXTS, "né", "uuid"), (INTEGERS, -(2**62), "twitter")):
        with pytest.raises(idwell.InvalidId, match=r"^row 290: "):
            idwell.times(FOR_BOTH[build]([*holed(ids)[:290], bad, *ids]), kind)


def test_rows_are_counted_through_a_long_column_of_objects() -> None:
    for bad, error in (("x", idwell.InvalidId), (1e17, TypeError)):
        with pytest.raises(error, match=r"^row 2804: "):
            idwell.times(np.array([*INTEGERS * 4, bad], object), "twitter")
    assert listed(idwell.times(np.array(INTEGERS * 4, object), "twitter")) == expected(INTEGERS, "twitter") * 4


@pytest.mark.parametrize(
    "column",
    [
        np.array([1e17]),
        np.array([1, 1e17], object),
        np.array([np.float32(8), None], object),
        pd.Series([2**60, None]),
        pd.Series([1e17], dtype="Float64"),
        pd.Series([1e17], dtype="category"),
        pl.Series([1e17]),
        pa.array([1e17]).dictionary_encode(),
        pa.chunked_array([], pa.float32()),
    ],
)
def test_floats_are_refused(column: object) -> None:
    with pytest.raises(TypeError, match="already rounded"):
        idwell.times(column, "twitter")


@pytest.mark.parametrize(
    "column",
    [5, [5], np.array([True]), pd.DataFrame({"a": [1]}), pl.DataFrame({"a": [1]}), pl.col("a"), pa.array([[1]])],
    ids=range(7),
)
def test_what_is_no_column_of_ids_is_refused(column: object) -> None:
    with pytest.raises(TypeError, match=r"^expected "):
        idwell.times(column, "twitter")


@pytest.mark.parametrize(
    ("kind", "why"), [("uuid4", "no time"), ("snowflake", "name the layout"), ("pool:orders", r'"orders"\)\.kind')]
)
def test_a_kind_without_one_meaning_is_refused(kind: str, why: str) -> None:
    with pytest.raises(idwell.InvalidArgument, match=why):
        idwell.times(np.array([1]), kind)


def test_a_layout_says_what_to_do_with_a_pool_or_a_column(store: idwell.Connection) -> None:
    with pytest.raises(idwell.InvalidArgument, match=r'(?s)names a pool.*idwell\.pool\("orders"\)\.kind'):
        idwell.Layout("pool:orders")
    store.create("orders", "discord")
    layout = idwell.Layout(idwell.pool("orders").kind)
    assert layout == idwell.Layout("discord")
    for build in (list, np.array, pd.Series, pl.Series, pa.array):
        for read in (layout.decode, lambda column: idwell.inspect(column, layout)):
            with pytest.raises(TypeError, match=r"idwell\.times"):
                read(build(INTEGERS[:2]))


def test_no_library_is_imported_or_needed_but_the_columns_own(python: Callable[..., str]) -> None:
    source = """
        import sys, idwell

        assert not {"numpy", "pandas", "polars", "pyarrow", "pytest"} & set(sys.modules)
        sys.modules.update(numpy=None, pyarrow=None, pandas=None)
        import polars

        column = polars.Series([175928847299117063, None])
        print(idwell.times(column, "discord").dt.year().to_list(), idwell.fields(column, "discord").shape)
    """
    assert python(source) == "[2016, None] (2, 3)\n"
