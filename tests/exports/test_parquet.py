"""Parquet as pyarrow and DuckDB write and read it."""

import datetime
import decimal
import gzip
import io
import json
import random
import uuid

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

FIRST = 175928847299117063
MADE = datetime.datetime(2016, 4, 30, 11, 18, 25, 796000, datetime.timezone.utc)
IDS = [FIRST + (row << 22) for row in range(2500)]
V1 = uuid.UUID("c232ab00-9414-11ec-b3c8-9f6bdeced846")


def parquet(columns, **options):
    pq.write_table(pa.table(columns), file := io.BytesIO(), **options)
    return file.getvalue()


def audit(idwell, content, *flags, status=0):
    return json.loads(idwell("audit", "-", "--json", *flags, feed=content, status=status).stdout)


@pytest.mark.parametrize("compression", ["none", "snappy", "gzip", "lz4", "zstd"])
def test_every_row_of_every_group_is_read(idwell, tmp_path, compression):
    ids = [*IDS, None, IDS[0]]
    content = parquet({"note": ["x"] * len(ids), "id": ids}, compression=compression, row_group_size=1100)
    (path := tmp_path / "t").write_bytes(content)
    from_file = json.loads(idwell("audit", path, "--as", "discord", "--json", status=1).stdout)
    for report in (from_file, audit(idwell, gzip.compress(content), "--as", "discord", status=1)):
        assert (report["rows"], report["invalid"], report["duplicate_ids"][0]["rows"]) == (2502, 1, [1, 2502])


@pytest.mark.parametrize(
    ("column", "path"),
    [
        (pa.array([FIRST], pa.uint64()), "id"),
        (pa.array([str(FIRST)]).dictionary_encode(), "id"),
        (pa.array([decimal.Decimal(FIRST)], pa.decimal128(38, 9)), "id"),
        (pa.array([FIRST.to_bytes(8, "big")]), "id"),
        (pa.array([{"tags": [1, 2], "post": FIRST}]), "id.post"),
    ],
)
def test_an_integer_is_read_from_any_type(idwell, column, path):
    report = audit(idwell, parquet({"id": column}), "--column", path, "--as", "discord")
    assert report["period"]["first"] == "2016-04-30T11:18:25.796Z"


def test_a_column_of_doubles_is_rounded(idwell):
    report = audit(idwell, parquet({"id": [float(id) for id in IDS]}), "--as", "discord", status=1)
    assert report["rounding"] != "none"


def test_annotate_adds_typed_columns_and_keeps_the_rest(idwell):
    columns = {"id": [*IDS, None], "tags": [["a", None]] * 2501, "at": pa.array([MADE] * 2501)}
    content = parquet(columns, row_group_size=1000, compression="zstd")
    table = pq.read_table(io.BytesIO(idwell("annotate", "-", "--as", "discord", feed=content).stdout))
    assert table.select(list(columns)).to_pylist() == pa.table(columns).to_pylist()
    assert table["id_time"].to_pylist() == [MADE + datetime.timedelta(milliseconds=n) for n in range(2500)] + [None]
    assert table["id_sequence"].to_pylist() == [7] * 2500 + [None]


def test_rows_that_share_a_time_each_get_it(idwell):
    places = [0, 0, None, 0, 1, 1, 0]
    content = parquet({"id": [None if place is None else IDS[place] for place in places]}, row_group_size=5)
    table = pq.read_table(io.BytesIO(idwell("annotate", "-", "--as", "discord", feed=content).stdout))
    times = [None if place is None else MADE + datetime.timedelta(milliseconds=place) for place in places]
    assert table["id_time"].to_pylist() == times


def test_duckdb_reads_back_its_own_file(idwell, tmp_path):
    path = tmp_path / "t.parquet"
    duckdb.sql(f"COPY (SELECT '{V1}'::uuid AS id, {{'a': [1]}} AS rest) TO '{path}'")
    path.write_bytes(idwell("annotate", path).stdout)
    [row] = duckdb.sql(f"SELECT id, rest, epoch(id_time), id_node FROM '{path}'").fetchall()
    assert row == (V1, {"a": [1]}, 1645557742, V1.node)


@pytest.mark.parametrize(
    ("times", "options", "flags", "unix_ms"),
    [
        (pa.array([MADE], pa.timestamp("ns", "Asia/Seoul")), {}, ["--tz", "Europe/Paris"], 1462015105796),
        (pa.array([MADE.replace(tzinfo=None)], pa.timestamp("ms")), {}, ["--tz", "+01:00"], 1462011505796),
        (pa.array([MADE]), {"use_deprecated_int96_timestamps": True}, [], 1462015105796),
        (pa.array([MADE.date()]), {}, [], 1461974400000),
    ],
)
def test_backfill_reads_exact_keys_and_each_type_of_time(idwell, times, options, flags, unix_ms):
    content = parquet({"key": [" NULL"], "at": times}, **options)
    out = idwell("backfill", "-", "--key", "key", "--time", "at", "--to", "v7", *flags, feed=content).stdout
    old, new = out.decode().splitlines()[1].split(",")
    assert (old, uuid.UUID(new).int >> 80) == ('" NULL"', unix_ms)


def test_what_cannot_be_read_is_refused(idwell):
    for content, words in [
        (parquet({"id": IDS}, compression="brotli"), b"Brotli"),
        (parquet({"id": IDS})[:-20], b"as Parquet"),
    ]:
        assert words in idwell("audit", "-", "--as", "discord", feed=content, status=1).stderr
    assert b"lists" in idwell("audit", "-", "--column", "id", feed=parquet({"id": [[1]], "a": [1]}), status=2).stderr


def test_a_damaged_file_ends_with_a_status_and_never_a_panic(idwell):
    chance, content = random.Random(1), parquet({"id": IDS[:40], "note": ["a", None] * 20}, compression="none")
    for _ in range(150):
        damaged = bytearray(content)
        for _ in range(3):
            damaged[chance.randrange(5, len(damaged))] = chance.randrange(256)
        assert idwell("annotate", "-", "--as", "discord", feed=bytes(damaged), status=None).returncode in (0, 1, 2, 3)


def test_a_page_with_a_wrong_checksum_gets_no_verdict(idwell):
    content = parquet({"id": IDS[:3]}, write_page_checksum=True, compression="none", use_dictionary=False)
    damaged = content.replace(IDS[1].to_bytes(8, "little"), (IDS[1] + 1).to_bytes(8, "little"))
    assert b"checksum" in idwell("audit", "-", "--as", "discord", feed=damaged, status=1).stderr


def test_a_new_column_does_not_take_a_lists_name(idwell):
    annotated = idwell("annotate", "-", "--as", "discord", feed=parquet({"id": [FIRST], "id_time": [[1]]})).stdout
    assert pq.read_table(io.BytesIO(annotated))["id_2_time"].to_pylist() == [MADE]


@pytest.mark.parametrize(
    ("keys", "spelt"), [([b"ab", "é".encode()], ["ab", "é"]), ([b"ab", b"\0"], ["0x6162", "0x00"])]
)
def test_a_column_of_bytes_has_one_spelling(idwell, keys, spelt):
    content = parquet({"key": keys, "at": [MADE] * 2})
    out = idwell("backfill", "-", "--key", "key", "--time", "at", "--to", "v7", feed=content).stdout
    assert [line.split(",")[0] for line in out.decode().splitlines()[1:]] == spelt
