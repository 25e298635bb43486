import csv
import os
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, strategies

from foldwise.files import atomic, file_name
from foldwise.store import digests
from foldwise.store.records import check_record, write_record
from foldwise.store.tables import write_tables

NAMES = strategies.text(min_size=1, max_size=200)


@given(NAMES, NAMES)
def test_any_name_is_one_path_part_of_its_own(name, other):
    safe = file_name(name)
    assert Path(safe).parts == (safe,)
    assert not safe.startswith(".")
    assert len(safe.encode()) < 200
    assert (safe == file_name(other)) == (name == other)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "kept"
    path.write_text("old")
    with pytest.raises(OSError), atomic(path) as scratch:
        scratch.write_text("half")
        raise OSError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_formulas_stay_text_in_csv_and_exact_in_parquet(tmp_path):
    texts = ["=1+1", "+SUM(A1)", "-2+3", "@x", "\t=1", " =1", "a\r=1", "-1", "plain", None]
    table = pd.DataFrame({"=name": texts, "value": -1.5})
    write_tables(tmp_path, {"t": table})

    with (tmp_path / "tables" / "t.csv").open(newline="") as file:
        cells, values = zip(*csv.reader(file), strict=True)
    guarded = [f"'{text}" for text in ["=name", *texts[:6]]]
    assert list(cells) == [*guarded, "a\r=1", "-1", "plain", ""]
    assert set(values[1:]) == {"-1.5"}
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "tables" / "t.parquet"), table)


def test_a_record_notices_any_damaged_byte(tmp_path):
    (tmp_path / "data").write_bytes(b"0123")
    record = write_record(tmp_path / "record", {"n": 12}, ["data"])
    assert check_record(tmp_path / "record") == (record, [])
    for path in (tmp_path / "data", tmp_path / "record"):
        whole = path.read_bytes()
        for position in range(len(whole) - 1):
            path.write_bytes(whole[:position] + b"x" + whole[position + 1 :])
            assert check_record(tmp_path / "record") == (None, [path])
        path.write_bytes(whole)


def test_a_remembered_digest_does_not_survive_an_edit_that_hides_its_time(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "_SETTLED_AFTER_NS", 0)
    path = tmp_path / "large"
    path.write_bytes(bytes(2**20))
    hasher = digests.RememberedDigests(tmp_path / "memory.json")
    before, status = hasher(path), path.stat()
    hasher.save()

    while path.stat().st_ctime_ns == status.st_ctime_ns:
        path.write_bytes(b"x" + bytes(2**20 - 1))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    assert digests.RememberedDigests(tmp_path / "memory.json")(path) not in (None, before)
