"""One table, saved in the ways that people save it."""

import gzip

import numpy as np
import pandas as pd
import pytest

from foldwise.read.formats import delimited, text

CLEAN = """size,town,weight,y
1.5,Málaga,1200,no
2.25,Köln,,yes
-3,Málaga,15000,no
4,Köln,7,yes
"""
HEADER, BODY = CLEAN.split("\n", 1)
SEMICOLONS = CLEAN.replace(",", ";")
X = [[1.5, 1, 1200], [2.25, 0, np.nan], [-3, 1, 15000], [4, 0, 7]]
FORMS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "runs of spaces": CLEAN.replace(",,", ",?,").replace(",", "   "),
    "space after separator": CLEAN.replace(",", ", "),
    "space before quote": CLEAN.replace(",", ", ").replace("Köln", '"Köln"'),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"').replace("15000", '"15,000"'),
    "thousands spaces": CLEAN.replace("15000", "15\u00a0000"),
    "currency": CLEAN.replace("1200", "$1200").replace("15000", '"$15,000.00"'),
    "percent": CLEAN.replace("1.5", "150%").replace("2.25", "225 %"),
    "exponent": CLEAN.replace("15000", "1.5E+04").replace(",7", ",+7"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big end": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "cp1252": CLEAN.encode("cp1252"),
    "split accents": CLEAN.replace("ö", "o\u0308", 1),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "title": "Parcels, by town\n\n" + CLEAN,
    "padded title": "Parcels,,,\n,,,\n" + CLEAN,
    "notes": "Exported,2024-01-31\nRows,4\n\n" + CLEAN,
    "padded notes": "Exported,2024-01-31,,\nRows,4,,\n,,,\n" + CLEAN,
    "group names": "Parcel,,Result,\n" + CLEAN,
    "units": f"{HEADER}\ncm,,kg,\n{BODY}",
    "footer": CLEAN + "\nSource: the depot\n",
    "dashes for units": f"{HEADER}\n-,,-,-\n{BODY}",
    "totals": CLEAN + "Total,,16207,\n",
    "joined files": CLEAN.replace("-3", HEADER + "\n-3"),
    "full-width letters": CLEAN.replace("yes", "ｙｅｓ", 1),
    "sep line": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("no\n", "no\n\n,,,\n  \n"),
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "trailing column in data": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "spaces in names": CLEAN.replace(HEADER, " size , town,weight ,y "),
    "question mark": CLEAN.replace(",,", ",?,"),
    "NA": CLEAN.replace(",,", ",NA,"),
    "sheet error": CLEAN.replace(",,", ",#DIV/0!,"),
    "pandas index": "".join(f"{i - 1 if i else ''},{r}\n" for i, r in enumerate(CLEAN.split())),
    "R row names": HEADER + "\n" + "".join(f"{i},{r}\n" for i, r in enumerate(BODY.split(), 1)),
}


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_table(read, form, large, monkeypatch):
    if large:
        monkeypatch.setattr(delimited, "LARGE_BYTES", 0)
    data = read(FORMS[form])
    np.testing.assert_array_equal(data.X, X)
    assert [feature.name for feature in data.features] == ["size", "town", "weight"]
    assert data.features[1].levels == ("Köln", "Málaga")
    assert (data.rows.classes, list(data.rows.y)) == (("no", "yes"), [0, 1, 0, 1])


@pytest.mark.parametrize(
    ("form", "check"),
    [
        ("semicolons", "separator"),
        ("decimal commas", "decimal"),
        ("clean", "header"),
        ("clean", "task"),
        ("cp1252", "encoding"),
        ("title", "skip_rows"),
        ("units", "units_row"),
        ("footer", "footer"),
        ("totals", "total_row"),
        ("NA", "missing"),
        ("pandas index", "row_names"),
    ],
)
def test_a_guess_is_recorded(read, form, check):
    assert check in [found.check for found in read(FORMS[form]).checks]


def test_options_replace_guesses(read):
    options = {"separator": ":", "decimal": ",", "header": True, "encoding": "cp850"}
    content = "a:b:c:d\n" + SEMICOLONS.replace(".", ",").replace(";", ":")
    data = read(content.encode("cp850"), task="classification", read=options | {"skip_rows": 1})
    np.testing.assert_array_equal(data.X, X)
    assert data.checks == []


@pytest.mark.parametrize("above", ["", "Parcels\n\n"])
def test_without_a_header_columns_are_numbered(read, above):
    data = read(above + BODY, target="v4")
    assert list(data.frame) == ["V1", "V2", "V3", "V4"]
    np.testing.assert_array_equal(data.X, X)


def test_a_header_is_told_from_data_without_the_help_of_numbers(read):
    words = "red,big,no\nblue,big,yes\nred,small,no\n"
    assert len(read(words, target="V3").frame) == 3
    assert len(read("colour,size,y\n" + words).frame) == 3
    assert list(read("2019,2020,y\n1,2,3.5\n4,5,6.5\n").frame) == ["2019", "2020", "y"]


@pytest.mark.parametrize("cell", ["1.234", "1,234"])
def test_an_ambiguous_mark_is_asked_for(read, refusal, cell):
    content = f"x;y\n{cell};a\n5;b\n"
    assert refusal(content).endswith("(datasets.d.read.decimal)")
    assert read(content, read={"decimal": cell[1]}).X[0, 0] == 1.234
    assert read(content, read={"decimal": ",."[cell[1] == ","]}).X[0, 0] == 1234


def test_a_wrong_decimal_option_is_refused(refusal):
    assert "has a decimal point" in refusal(SEMICOLONS, read={"decimal": ","})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("Köln,,", "Köln,"), "Line 3 of t.csv has 3 cells"),
        (CLEAN.replace("Köln,,", "Köln,a,b,"), "Line 3 of t.csv has 5 cells"),
        (CLEAN.replace(",yes", ',"yes', 1), "quote in line 3"),
        (CLEAN.replace(",yes", ',"yes'), "quote in line 3"),
        (HEADER + "\n", "no rows"),
        ("", "no rows"),
        (bytes(range(256)), "read.encoding"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-20], "damaged gzip"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(refusal, content, cause):
    assert cause in refusal(content)


def test_quoted_cells_hold_separators_quotes_and_line_ends(read):
    data = read('x,y\n"a,b",p\n"say ""hi""",q\n"two\nlines",p\n5" nail,q\n')
    assert list(data.frame["x"]) == ["a,b", 'say "hi"', "two\nlines", '5" nail']


def test_repeated_and_empty_names_are_told_apart(read):
    data = read("x,x,,y\n1,2,3,a\n4,5,6,b\n")
    assert list(data.frame) == ["x", "x (2)", "V3", "y"]
    assert [check.column for check in data.checks if check.check == "column_name"] == [
        "x (2)",
        "V3",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_large_file_is_read_as_a_small_one_is(read, refusal, monkeypatch, encoding):
    rows = "".join(f'{i}.5,{i % 3},"a\nb",{i % 2:02}\n' for i in range(400))
    content = f"x,late,note,y\n{rows}NA,é,NA,01\n".encode(encoding)
    small = read(content, categorical="late")
    monkeypatch.setattr(delimited, "LARGE_BYTES", 0)
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 1)
    monkeypatch.setattr(text, "CHUNK_BYTES", 100)
    large = read(content, categorical="late")
    pd.testing.assert_frame_equal(large.frame, small.frame)
    assert large.checks == small.checks
    assert large.rows.classes == ("00", "01")
    assert "'é' in data row 401" in refusal(content)


def test_thousands_commas_beside_decimal_commas_are_not_misread(read, refusal):
    content = "a;b;y\n0,5;1,360;p\n0,25;955;q\n1;870;p\n2;990;q\n"
    assert "looks like thousands" in refusal(content)
    assert read(content, read={"decimal": ","}).X[0, 1] == 1.36


def test_a_quoted_list_does_not_turn_points_into_thousands_marks(refusal):
    assert "'1.234' may have a decimal mark" in refusal('x,z,y\n1.234,"1,2",a\n2.345,"1,3",b\n')
