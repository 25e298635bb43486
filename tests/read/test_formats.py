"""ARFF, Parquet and xlsx."""

import datetime as dt
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ARFF = """% a comment
@RELATION 'a test'
@ATTRIBUTE 'the size'\tINTEGER [0,9]
@attribute mark {'?', a, A,
  'it\\'s, so'}
@attribute when date "dd/MM/yyyy HH:mm"
@attribute note string
@attribute class {unused, no, yes}
@data
1.5, '?', '03/04/2020 10:30', 'x y', no % remark
?,?,?,?,yes
{1 A, 2 "04/04/2020 00:00", 3 z, 4 no}
{0 2, 1 'it\\'s, so', 4 yes}
3 a ? z no
"""


def test_arff(read):
    data = read(ARFF, target=None)
    assert (data.target, data.rows.classes) == ("class", ("no", "yes"))
    assert data.features[1].levels == ("?", "A", "a", "it's, so")
    np.testing.assert_array_equal(data.X[:, :2], [[1.5, 0], [np.nan] * 2, [0, 1], [2, 3], [3, 2]])
    assert data.frame["when"][0] == pd.Timestamp("2020-04-03 10:30")
    assert data.frame["note"][0] == "x y"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("3 a ? z no", "3 b ? z no", "Line 14 of t.csv has 'b'"),
        ("3 a ? z no", "x a ? z no", "numeric attribute 'the size'"),
        ("3 a ? z no", "3 a ? z", "4 values for 5 attributes"),
        ("3 a ? z no", "3 a ? z no, {2}", "weight"),
        ("4 yes}", "5 yes}", "positions below 5"),
        ("03/04/2020", "03/14/2020", "date attribute"),
        ("note string", "note relational", "the type 'relational'"),
    ],
)
def test_a_fault_in_arff_names_its_line(refusal, old, new, cause):
    assert cause in refusal(ARFF.replace(old, new), target=None)


def test_parquet_types(read, tmp_path):
    noon = dt.datetime(2020, 1, 1, 12, tzinfo=dt.UTC)
    columns = {
        "whole": pa.array([1, None], pa.uint8()),
        "half": pa.array(np.array([0.5, np.nan], np.float16)),
        "money": pa.array([Decimal("0.10"), None]),
        "flag": [True, None],
        "declared": pa.array(["a", "A"]).dictionary_encode(),
        "code": ["01", "1"],
        "zoned": pa.array([noon, None], pa.timestamp("ns", "Asia/Tokyo")),
        "day": [dt.date(1970, 1, 3), None],
        "clock": [dt.time(6, 30), None],
        "nothing": [None, None],
        "list": [[1], None],
        "record": [{"a": "b"}, None],
        "bytes": [b"\xff", None],
        "y": [1.0, 0.0],
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    data = read(tmp_path / "t.parquet")
    np.testing.assert_array_equal(data.X[0], [1, 0.5, 0.1, 0, 1, 0, 18262.5, 2, 6.5, np.nan])
    np.testing.assert_array_equal(np.flatnonzero(~np.isnan(data.X[1])), [4, 5])
    assert data.rows.classes == ("0", "1")
    left_out = [check.column for check in data.checks if check.level == "warning"]
    assert left_out == ["list", "record", "bytes"]
    data.frame.to_parquet(tmp_path / "stored.parquet")


def test_a_pandas_index_is_a_column_only_if_it_has_a_name(read, tmp_path):
    frame = pd.DataFrame({"x": [1, 2, 3], "y": [True, False, True]}, index=[9, 3, 4])
    frame.to_parquet(tmp_path / "t.parquet")
    assert list(read(tmp_path / "t.parquet").frame) == ["x", "y"]
    for index in (frame.index, pd.RangeIndex(5, 8)):
        frame.set_axis(index).rename_axis("key").to_parquet(tmp_path / "t.parquet")
        data = read(tmp_path / "t.parquet", id="key")
        assert list(data.frame["key"]) == [str(key) for key in index]


def test_repeated_names_in_parquet(read, tmp_path):
    table = pa.table([[1, 2], ["u", "v"], ["a", "b"]], names=["x", "x", "y"])
    pq.write_table(table, tmp_path / "t.parquet")
    np.testing.assert_array_equal(read(tmp_path / "t.parquet").X, [[1, 0], [2, 1]])


def test_a_workbook_with_notes_a_title_and_mixed_cells(read, refusal, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in [
        [None, "Parcels"],
        [],
        [None, "x", "code", "when", "y"],
        [None, 1.234, 1, dt.datetime(1970, 1, 2), 1],
        [],
        [None, "2,5", "01", "1970-01-03", 0],
        [None, "#N/A", "b", None, "1"],
    ]:
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    data = read(tmp_path / "t.xlsx")
    np.testing.assert_array_equal(data.X[:, :3], [[1.234, 1, 1], [2.5, 0, 2], [np.nan, 2, np.nan]])
    assert data.rows.classes == ("0", "1")
    assert "sheet" in [check.check for check in data.checks]
    assert "Did you mean 'Data'?" in refusal(tmp_path / "t.xlsx", read={"sheet": "Dta"})
