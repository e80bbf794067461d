"""The boxes that DuckDB draws."""

import json

import duckdb
import pytest

AUDIT = ("audit", "-", "--column", "id", "--as", "discord", "--json")


def box(rows):
    note = "['a│b', 'two' || chr(10) || 'lines', '가', NULL, '3 rows'][range % 5 + 1]"
    return str(duckdb.sql(f"SELECT {note} AS note, 175928847299117063 + range AS id FROM range({rows})")).encode()


@pytest.mark.parametrize("rows", [0, 1, 5, 12])
def test_every_row_is_read_before_and_after_annotating(idwell, rows):
    annotated = idwell("annotate", "-", "--column", "id", "--as", "discord", feed=box(rows)).stdout
    assert annotated.count("│ 2016-04-30T11:18:25.796Z │".encode()) == rows
    for table in (box(rows), annotated):
        assert json.loads(idwell(*AUDIT, feed=table).stdout)["rows"] == rows


def test_a_box_that_leaves_out_rows_gets_no_verdict(idwell):
    done = idwell(*AUDIT, feed=box(100), status=1)
    assert (done.stdout, b"left out rows" in done.stderr) == (b"", True)
