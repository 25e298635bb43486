"""Input past a limit is refused before it is held in memory."""

import gzip
import tracemalloc
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from foldwise import limits

MIB = 2**20


@pytest.fixture
def lean_refusal(refusal):
    def lean_refusal(path):
        tracemalloc.start()
        try:
            message = refusal(path)
            assert tracemalloc.get_traced_memory()[1] < 64 * MIB
        finally:
            tracemalloc.stop()
        return message

    return lean_refusal


@pytest.mark.parametrize(
    ("piece", "cause"),
    [
        (b"1,a\n", "limit of 20,000,000 rows"),
        (b"a", "bytes in a line"),
        (b"a" * 1023 + b"\n", "times its size"),
    ],
    ids=["rows", "line", "bytes"],
)
def test_a_gzip_bomb(lean_refusal, write, piece, cause):
    assert cause in lean_refusal(write(gzip.compress(piece * (MIB // len(piece))) * 5000))


def test_too_many_columns(lean_refusal, write):
    assert "50,000 columns" in lean_refusal(write("a," * 60_000 + "y\n"))


def test_a_sparse_arff_with_too_many_cells(lean_refusal, write):
    header = "".join(f"@attribute a{i} real\n" for i in range(5000))
    assert "500,000,000 cells" in lean_refusal(write(header + "@data\n" + "{}\n" * 200_000))


def test_parquet_is_refused_by_its_metadata(lean_refusal, tmp_path):
    pq.write_table(pa.table({"y": pa.nulls(limits.ROWS + 1)}), tmp_path / "t.parquet")
    assert "20,000,000 rows" in lean_refusal(tmp_path / "t.parquet")


def test_parquet_that_repeats_a_long_text(lean_refusal, tmp_path):
    cells = pa.DictionaryArray.from_arrays([0] * 10_000, ["a" * 500_000])
    pq.write_table(pa.table({"y": cells}), tmp_path / "t.parquet", write_statistics=False)
    assert "bytes unpacked" in lean_refusal(tmp_path / "t.parquet")


def test_a_workbook_with_a_far_cell(lean_refusal, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "t.xlsx")
    assert "cells in a sheet" in lean_refusal(tmp_path / "t.xlsx")


def test_a_workbook_bomb(lean_refusal, tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("xl/workbook.xml", "w") as part,
    ):
        for _ in range(130):
            part.write(b" " * MIB)
    assert "times its size" in lean_refusal(tmp_path / "t.xlsx")


def test_too_many_classes(refusal):
    rows = "".join(f"{i},c{i}\n" for i in range(limits.CLASSES + 1))
    assert "1,001 classes" in refusal("x,y\n" + rows)


def test_a_workbook_with_far_cells_that_have_no_address(lean_refusal, tmp_path):
    cell = "<c><v>1</v></c>"
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.writestr("xl/sheet1.xml", f'<row>{cell * 99}</row><row r="999999">{cell}</row>')
    assert "cells in a sheet" in lean_refusal(tmp_path / "t.xlsx")
