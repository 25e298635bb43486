"""Encodings, Parquet as other programs write it, archives, workbooks and statistical files."""

import datetime as dt
import sys
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from foldwise import limits
from foldwise.config.yaml_file import read_yaml

TABLE = pd.DataFrame({"x": [1.5, 2.5, 4.0, 8.0], "c": list("uvuv"), "y": list("aabb")})
X = [[1.5, 0], [2.5, 1], [4, 0], [8, 1]]


@pytest.mark.parametrize("label", ["≥65", "±1", "µg", "한국", "½", "→", "€", "naïve", "Ä"])
def test_valid_utf8_is_read_as_utf8(read, write, label):
    assert label in read(f"x,y\n1,<65\n2,{label}\n").rows.classes
    config = write(f"datasets: {{d: {{positive: {label}}}}}", "c.yaml")
    assert read_yaml(config)["datasets"]["d"]["positive"] == label


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_in_another_encoding(write, encoding):
    assert read_yaml(write("out: Größe\r\n".encode(encoding), "c.yaml")) == {"out": "Größe"}


def test_sparks_last_date_survives_and_can_be_listed_as_missing(read, tmp_path):
    days = [dt.datetime(2020, 1, day) for day in (1, 2, 3)] + [dt.datetime(9999, 12, 31)]
    table = pa.table({"until": pa.array(days, pa.timestamp("us")), "y": list("aabb")})
    path = tmp_path / "t.parquet"
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert list(read(path).frame["until"]) == days
    assert read(path, read={"missing": "9999-12-31"}).frame["until"].count() == 3


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_delta_encoded_text(read, refusal, tmp_path, monkeypatch, encoding):
    path = tmp_path / "t.parquet"
    TABLE.to_parquet(path, use_dictionary=["y"], column_encoding={"c": encoding})
    np.testing.assert_array_equal(read(path).X, X)
    if encoding == "DELTA_BYTE_ARRAY":  # which stores a repeated text once
        long = pd.DataFrame({"y": ["a" * 1000] * 5000})
        long.to_parquet(path, use_dictionary=False, column_encoding={"y": encoding})
        monkeypatch.setattr(limits, "UNPACKED_BYTES", 2_000_000)
        assert "bytes unpacked" in refusal(path)


def test_a_folder_of_parts_is_one_table_in_natural_order(read, refusal, tmp_path, monkeypatch):
    folder = tmp_path / "t.parquet"
    folder.mkdir()
    TABLE[:2].to_parquet(folder / "part-2.parquet", index=False)
    TABLE[:0].to_parquet(folder / "part-3.parquet", index=False)
    TABLE[2:].astype({"x": int}).iloc[:, ::-1].to_parquet(folder / "part-10.parquet", index=False)
    (folder / "_SUCCESS").touch()
    (folder / ".part-2.parquet.crc").write_text("crc")
    np.testing.assert_array_equal(read(folder).X, X)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "ROWS", 3)
        assert "limit of 3 rows" in refusal(folder)
    TABLE.assign(x="text").to_parquet(folder / "part-11.parquet")
    assert "same types" in refusal(folder)
    TABLE.assign(z=1).to_parquet(folder / "part-11.parquet")
    assert "part-11.parquet has 'z'" in refusal(folder)
    (folder / "notes.csv").write_text("a,b")
    assert "notes.csv in it is not Parquet" in refusal(folder)


def test_partitions_give_columns(read, tmp_path):
    table = pa.table({"x": [1, 2, 3], "year": [2020, 2021, None], "y": ["a/b", "a/b", "c d"]})
    pq.write_to_dataset(table, tmp_path / "t", partition_cols=["year", "y"])
    data = read(tmp_path / "t")
    np.testing.assert_array_equal(data.X, [[1, 2020], [2, 2021], [3, np.nan]])
    assert list(data.frame["y"]) == ["a/b", "a/b", "c d"]


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_zip_that_holds_one_table(read, refusal, write, tmp_path):
    path, text = tmp_path / "t.zip", TABLE.to_csv(index=False)
    for content in (text, TABLE.to_parquet()):
        members = {"d/": "", "d/t": content, "__MACOSX/d/._t": "", "README.txt": "About"}
        np.testing.assert_array_equal(read(zipped(path, members)).X, X)
    assert "inside a zip" in refusal(zipped(path, {"inner.zip": path.read_bytes()}))
    assert "holds 'a.csv', 'b.csv'" in refusal(zipped(path, {"a.csv": text, "b.csv": text}))
    assert "damaged" in refusal(write(path.read_bytes()[:60]))


def test_xls(read, tmp_path):
    book = pytest.importorskip("xlwt").Workbook()
    sheet = book.add_sheet("Data")
    for i, row in enumerate([["Title"], [], list(TABLE), *TABLE.to_numpy().tolist()]):
        for j, cell in enumerate(row):
            sheet.write(i, j, cell)
    book.save(tmp_path / "t.xls")
    np.testing.assert_array_equal(read(tmp_path / "t.xls").X, X)


def test_ods(read, refusal, tmp_path):
    pytest.importorskip("odf")
    TABLE.to_excel(tmp_path / "t.ods", index=False)
    np.testing.assert_array_equal(read(tmp_path / "t.ods").X, X)
    huge = (
        '<table:table><table:table-row table:number-rows-repeated="1000000"><table:table-cell '
        'table:number-columns-repeated="1000" office:value-type="float" office:value="1"/>'
    )
    assert "cells in a sheet" in refusal(zipped(tmp_path / "t.ods", {"content.xml": huge}))


@pytest.mark.parametrize("writer", ["write_dta", "write_sav"])
def test_value_labels(read, refusal, write, tmp_path, writer):
    frame = pd.DataFrame(
        {
            "income": [10.5, 20, -9, 30],
            "sex": [1, 2, np.nan, 1],
            "seen": [dt.date(2020, 1, day) for day in (1, 2, 3, 4)],
            "y": [0, 1, 0, 1],
        }
    )
    labels = {"income": {-9: "refused"}, "sex": {1: "Mädchen", 2: "boy"}, "y": {0: "ok", 1: "ill"}}
    path = tmp_path / "t"
    getattr(pytest.importorskip("pyreadstat"), writer)(frame, path, variable_value_labels=labels)
    data = read(path)
    assert list(data.frame["y"]) == ["ok", "ill", "ok", "ill"]
    assert data.features[1].levels == ("Mädchen", "boy")
    np.testing.assert_array_equal(data.X[:, :2], [[10.5, 0], [20, 1], [-9, np.nan], [30, 0]])
    assert data.frame["seen"][3] == pd.Timestamp("2020-01-04")
    [warning] = [check.message for check in data.checks if check.level == "warning"]
    assert "-9 is 'refused'" in warning
    assert "cannot be read as" in refusal(write(path.read_bytes()[:150]))


def test_old_stata_and_sas_transport_files(read, refusal, tmp_path, monkeypatch):
    pytest.importorskip("pyreadstat").write_xport(TABLE, tmp_path / "t.xpt")
    TABLE.astype({"y": "category"}).to_stata(tmp_path / "t.dta", write_index=False, version=114)
    for name in ("t.xpt", "t.dta"):
        data = read(tmp_path / name)
        np.testing.assert_array_equal(data.X, X)
        assert data.rows.classes == ("a", "b")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    assert "pip install pyreadstat" in refusal(tmp_path / "t.dta")


@pytest.mark.parametrize("above", ["", "A title\n\n"])
@pytest.mark.parametrize("types", ["c\td\tc\td", "continuous\t1 2\tc\tdiscrete"])
def test_oranges_types_and_roles(read, types, above):
    rows = "1.5\t1\t7\t0\n?\t2\t8\t1\n2.5\t?\t9\t0\n"
    data = read(f"{above}x\tcode\tkey\ty\n{types}\n\t\tmeta\tclass\n{rows}", target=None)
    assert (data.target, data.rows.classes, data.features[1].levels) == (
        "y",
        ("0", "1"),
        ("1", "2"),
    )
    np.testing.assert_array_equal(data.X, [[1.5, 0], [np.nan, 1], [2.5, np.nan]])


def test_labels_that_look_like_oranges_types_are_data(read):
    assert len(read("x,y\nc,d\nm,c\nd,d\nc,c\n").frame) == 4


def test_several_rows_of_words_below_the_header_are_left_out(read):
    data = read("a,b,y\nAge,Height,Outcome\nyears,cm,kind\n" + "1,2,p\n3,4,q\n" * 4)
    assert (len(data.frame), data.rows.classes) == (8, ("p", "q"))
