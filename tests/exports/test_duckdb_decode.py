"""The expressions of `idwell sql decode`, run on DuckDB against `idwell inspect`."""

import json
import random
import uuid
from pathlib import Path

import duckdb
import pytest

LISTING = Path(__file__).parents[2] / "crates/idwell-cli/tests/cli/sql_decode/kinds.txt"
KINDS = [line.split() for line in LISTING.read_text().splitlines() if not line.startswith("#")]
COLUMN = "Id\"` '; DROP TABLE t; -- é\\"
QUOTED = '"' + COLUMN.replace('"', '""') + '"'
CROCKFORD = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
YEAR_290_001_NS = 9_089_380_483_200 * 10**9
STRAYS = ["", "n/a", "12x", str(2**64), "8" + "Z" * 25, "017f22e2-79b0-7cc3-98c4-dc0c0c07398g"]
STRAYS += ["01ARZ3NDEKT\u017fV4RRFFQ69G5FAV", "0AWE5HZP3SKT\u0131"]


@pytest.fixture(scope="module")
def database():
    with duckdb.connect() as connection:
        connection.execute("SET TimeZone = 'Australia/Lord_Howe'; SET default_collation = 'nocase'; SET threads = 1")
        yield connection


def numbers(idwell, spelling, kind, width):
    """Random IDs, those around each power of two, and those around 1970 and the last instant that is decoded."""
    draw = random.Random(16).getrandbits
    ids = [2**width - 1] + [n for bit in range(width) for n in (2**bit - 1, 2**bit, draw(width) >> bit % 2 * bit)]
    if spelling.startswith("uuid"):
        free = ~(15 << 76 | 3 << 62)
        ids = [n & free | int(spelling[4:] or at % 8 + 1) << 76 | 2 << 62 for at, n in enumerate(ids)]
        ids += [0, 2**128 - 1, 4 << 76 | 2 << 62, ids[0] | 1 << 62]
    if spelling in ("integer", "uuid6", "uuid8"):
        for eve, day in [("1969-12-31", "1970-01-01"), ("+290000-12-31", "+290001-01-01")]:
            done = idwell("range", kind, f"{eve}T23:59:59.999999999Z", day, "--json", status=None)
            if done.returncode == 0:
                bounds = filter(None, json.loads(done.stdout).values())
                ids += [int(text) if spelling == "integer" else uuid.UUID(text).int for text in bounds]
    return ids


def spell(spelling, bits, width):
    if spelling in ("ulid", "tsid"):
        return "".join(CROCKFORD[bits >> place & 31] for place in reversed(range(0, width, 5)))
    if spelling == "integer":
        return str(bits)
    return f"{bits:024X}" if spelling == "objectid" else str(uuid.UUID(int=bits)).upper()


def columns(ids, texts, width):
    """How the column holds the IDs, its type, and its values as SQL."""
    yield "text", "VARCHAR", [f"'{text}'" for text in texts + STRAYS]
    yield "binary", "BLOB", [f"unhex('{n:0{width // 4}x}')" for n in ids]
    if width == 128:
        yield "uuid", "UUID", [f"'{uuid.UUID(int=n)}'" for n in ids]
    if width == 64:
        yield "integer", "UBIGINT", [f"'{n}'" for n in ids]
        yield "integer", "BIGINT", [f"'{n - (n >> 63 << 64)}'" for n in ids]


def expected_row(reading, fields):
    ns = int(reading.get("unix_ns", YEAR_290_001_NS))
    values = [reading.get("fields", {}).get(name) for name in fields]
    return (ns // 1000 if ns < YEAR_290_001_NS else None, *(value and int(value) for value in values))


@pytest.mark.parametrize(("spelling", "kind"), KINDS)
def test_the_time_and_every_field_agree_with_inspect(idwell, database, spelling, kind):
    width = {"integer": 64, "tsid": 64, "objectid": 96}.get(spelling, 128)
    ids = numbers(idwell, spelling, kind, width)
    texts = [(str.upper if at % 2 else str.lower)(spell(spelling, n, width)) for at, n in enumerate(ids)]
    lines = idwell("inspect", "--json", "--as", kind, feed="\n".join(texts).encode(), status=None).stdout.splitlines()
    readings = [next(iter(json.loads(line)["readings"]), {}) for line in lines]
    assert len(readings) == len(ids)
    assert sum("time" in reading for reading in readings) > 3
    fields = sorted({name for reading in readings for name in reading.get("fields", {})})

    for stored, declaration, values in columns(ids, texts, width):
        call = ("sql", "decode", kind, "--dialect", "duckdb", "--column", COLUMN, "--stored", stored)
        time, *others = (idwell(*call, "--field", name).stdout.decode() for name in ["time", *fields])
        rows = ",".join(f"({n}, {value})" for n, value in enumerate([*values, "NULL"]))
        database.execute(f"CREATE OR REPLACE TABLE t (n int, {QUOTED} {declaration}); INSERT INTO t VALUES {rows}")
        cells = ", ".join([f"epoch_us({time})", *others])
        padded = readings + [{}] * (len(values) + 1 - len(readings))
        expected = [expected_row(reading, fields) for reading in padded]
        assert database.execute(f"SELECT {cells} FROM t ORDER BY n").fetchall() == expected, declaration


def test_a_uuid_column_gives_a_timestamp_in_utc(idwell, database):
    time = idwell("sql", "decode", "v7", "--dialect", "duckdb").stdout.decode()
    row = "SELECT '017f22e2-79b0-7cc3-98c4-dc0c0c07398f'::UUID AS id"
    answer = database.execute(f"SELECT typeof({time}), ({time})::VARCHAR FROM ({row})").fetchone()
    assert answer == ("TIMESTAMP", "2022-02-22 19:22:22")
