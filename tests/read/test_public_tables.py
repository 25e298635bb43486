"""Real tables, against what R and Weka read from them."""

import json

import numpy as np
import pandas as pd
import pytest
from support import SHARED_DATA, shared_file

from foldwise.config.dataset import DatasetConfig
from foldwise.read import Schema, read_dataset, read_like

MANIFEST = SHARED_DATA / "manifest.json"
FILES = json.loads(MANIFEST.read_text()) if MANIFEST.exists() else {"manifest.json": {}}


def read(file, **config):
    return read_dataset("d", DatasetConfig(path=str(shared_file(file)), **config))


@pytest.mark.parametrize("file", FILES)
def test_a_table_is_read_as_r_or_weka_reads_it(file, tmp_path):
    known = FILES[file]
    data = read(file, target=known.get("target"))
    assert data.rows.task == known["task"]
    assert data.frame.shape == (known["rows"], known["features"] + 1)
    assert data.frame.isna().sum().sum() == known["missing_cells"]
    assert list(data.frame) == known.get("columns", list(data.frame))
    if data.rows.classes:
        counts = dict(zip(data.rows.classes, np.bincount(data.rows.y), strict=True))
        assert counts == {label: n for label, n in known["class_counts"].items() if n}
    else:
        assert data.rows.y.mean() == pytest.approx(known["target_summary"]["mean"])
        assert data.rows.y.std(ddof=1) == pytest.approx(known["target_summary"]["sd"])
    numeric = data.frame.drop(columns=data.target).select_dtypes(["int64", "float64"], "timedelta")
    assert numeric.shape[1] == known["numeric"]

    schema = Schema.model_validate_json(data.schema.model_dump_json())
    np.testing.assert_array_equal(read_like(shared_file(file), schema)[1], data.X)
    data.frame.to_parquet(tmp_path / "stored.parquet")
    stored = DatasetConfig(path=str(tmp_path / "stored.parquet"), target=data.target)
    again = read_dataset("d", stored)
    assert [(f.name, f.levels) for f in again.features] == [
        (f.name, f.levels) for f in data.features
    ]
    np.testing.assert_array_equal(again.X, data.X)


def test_a_number_can_mean_missing_and_two_columns_can_be_the_time():
    known = FILES.get("AirQualityUCI.csv")
    data = read(
        "AirQualityUCI.csv", target="C6H6(GT)", time=["Date", "Time"], read={"missing": [-200]}
    )
    assert len(data.frame) == known["rows"] - known["target_equal_minus_200"]
    assert not (data.X == -200).any()
    np.testing.assert_array_equal(data.rows.times, np.arange(len(data.frame)))


def test_a_reordered_workbook_gives_the_same_matrix(tmp_path):
    data = read("titanic.csv", target="Survived", id="PassengerId")
    copy = pd.read_csv(shared_file("titanic.csv")).drop(columns="Survived").iloc[:, ::-1]
    copy["Ticket"] = [int(ticket) if ticket.isdigit() else ticket for ticket in copy["Ticket"]]
    copy.to_excel(tmp_path / "copy.xlsx", index=False)
    frame, X, checks = read_like(tmp_path / "copy.xlsx", data.schema)
    np.testing.assert_array_equal(X, data.X)
    assert frame["PassengerId"].equals(data.frame["PassengerId"])
    assert [check for check in checks if check.level == "warning"] == []
