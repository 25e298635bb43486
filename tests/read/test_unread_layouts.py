"""A format or layout that is not read gets one message, which names the cause."""

import bz2
import gzip
import lzma
import sqlite3

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from foldwise.checks import run_checks
from foldwise.config.dataset import DatasetConfig
from foldwise.config.designs import MAIN, Design
from foldwise.errors import InputError
from foldwise.read import read_dataset
from foldwise.split import partition

X = np.random.default_rng(0).normal(size=(30, 4)).round(2)
FRAME = pd.DataFrame(X, columns=list("abcy"))
CSV = FRAME.to_csv(index=False).encode()


def read(path, **config):
    return read_dataset("d", DatasetConfig(path=str(path), **{"target": "y"} | config))


def as_sqlite(path):
    FRAME.to_sql("t", connection := sqlite3.connect(path))
    connection.close()


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("MATLAB", lambda path: savemat(path, {"X": X})),
        ("SVMlight", lambda path: dump_svmlight_file(X * (X > 0), X[:, 0] > 0, str(path))),
        ("SVMlight", lambda path: dump_svmlight_file(X, X[:, 0], str(path), comment="dense")),
        ("NumPy", lambda path: np.save(path, X)),
        ("pickle", FRAME.to_pickle),
        ("Feather", FRAME.to_feather),
        ("SQLite", as_sqlite),
        ("JSON", lambda path: FRAME.to_json(path, orient="records")),
        ("JSON", lambda path: FRAME.to_json(path, orient="records", lines=True)),
        ("bzip2", lambda path: path.write_bytes(bz2.compress(CSV))),
        ("xz", lambda path: path.write_bytes(lzma.compress(CSV))),
        ("R data", lambda path: path.write_bytes(gzip.compress(b"X\n\0\0\0\3" + bytes(40)))),
    ],
)
def test_another_format_is_named(tmp_path, name, write):
    write(path := tmp_path / "table.npy")
    with pytest.raises(InputError, match=f"{name}.* file, which foldwise does not read") as error:
        read(path)
    assert len(error.value.problems) == 1


def test_clock_times_are_not_taken_for_svmlight(tmp_path):
    (tmp_path / "t.txt").write_text("".join(f"{i / 4} 8:{10 + i} 17:30\n" for i in range(20)))
    assert read(tmp_path / "t.txt", target="V1").X.shape == (20, 2)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "above", [[range(4)], [range(1, 5)], [["Survey"], [], range(1, 5)]], ids=str
)
def test_column_numbers_above_the_header(tmp_path, suffix, above):
    cells = pd.DataFrame([*map(list, above), list(FRAME), *X.tolist()], dtype=object)
    path = tmp_path / f"t.{suffix}"
    (cells.to_csv if suffix == "csv" else cells.to_excel)(path, header=False, index=False)
    with pytest.raises(InputError, match=f"read.skip_rows to {len(above)}") as error:
        read(path)
    assert len(error.value.problems) == 1
    np.testing.assert_array_equal(read(path, read={"skip_rows": len(above)}).X, X[:, :3])


def test_column_numbers_below_the_header_are_warned_of(tmp_path):
    (tmp_path / "t.csv").write_bytes(CSV.replace(b"y\n", b"y\n1,2,3,4\n"))
    assert any("numbers the columns" in c.message for c in read(tmp_path / "t.csv").checks)


@pytest.mark.parametrize("empty", ["", "NA"])
def test_columns_that_are_filled_only_in_rows_without_a_target(tmp_path, empty):
    visits = FRAME.assign(record=np.arange(30) // 3, never=np.nan)
    entries = pd.DataFrame({"record": range(10), "arm": ["a", "b"] * 5, "weight": X[:10, 0]})
    pd.concat([entries, visits]).to_csv(tmp_path / "t.csv", index=False, na_rep=empty)
    config = DatasetConfig(path=str(tmp_path / "t.csv"), target="y", group="record")
    data = read_dataset("d", config)
    splits = [partition(data.rows, config.resampling, 0, Design(MAIN, 1), 0)]
    checks = run_checks(data, config.resampling, splits)
    elsewhere, never = (check.message for check in checks if check.check == "all_missing")
    assert "'arm' and 'weight' are filled only in the rows without a target" in elsewhere
    assert never.startswith("'never' is missing in all")
