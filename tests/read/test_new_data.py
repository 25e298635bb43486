"""read_like and read_table."""

import numpy as np
import pandas as pd
import pytest

from foldwise.config.dataset import ReadOptions
from foldwise.errors import InputError
from foldwise.read import read_like, read_table

TRAINING = """key,x,code,flag,when,y
001,1.5,01,TRUE,31/01/2020,a
002,-200,02,FALSE,03/02/2020,b
"""


@pytest.fixture
def data(read):
    return read(TRAINING, id="key", categorical="code", read={"missing": [-200]})


def test_one_row_saved_another_way_is_typed_as_in_training(data, write):
    new = write("When;FLAG;Key;code;x\n03/02/2020;false;002;2;-200,0\n".encode("utf-16"))
    frame, X, _ = read_like(new, data.schema)
    np.testing.assert_array_equal(X, data.X[1:])
    assert list(frame["key"]) == ["002"]


@pytest.mark.parametrize("form", ["frame", "xlsx", "parquet"])
def test_stored_types_match_the_text_they_came_from(data, tmp_path, form):
    when = pd.to_datetime(["2020-01-31", "2020-02-03"])
    new = pd.DataFrame({"when": when, "flag": [True, False], "code": [1.0, 2.0], "x": [1.5, -200]})
    source = new if form == "frame" else tmp_path / f"new.{form}"
    if form != "frame":
        (new.to_excel if form == "xlsx" else new.to_parquet)(source, index=False)
    np.testing.assert_array_equal(read_like(source, data.schema)[1], data.X)


def test_every_row_keeps_its_place_and_unknown_levels_are_reported(data, write):
    _, X, checks = read_like(write("x,code,flag,when,y\n1,03,NA,,\n,,,,\n2,01,,,c\n"), data.schema)
    np.testing.assert_array_equal(X[:, :3], [[1, -1, np.nan], [np.nan] * 3, [2, 0, np.nan]])
    assert [c.column for c in checks if c.check == "unknown_levels"] == ["code"]


def test_absent_columns_and_stray_words_are_named_together(data, write):
    with pytest.raises(InputError, match=r"(?s)needs: 'code', 'when'.*'big' in data row 1"):
        read_like(write("x,flag\nbig,TRUE\n"), data.schema)


def test_data_without_a_header_may_lack_its_target(read, write):
    data = read("a,1,u\nb,2,v\n", target="V1")
    for content in ("2,v\n", "b,2,v\n", "V3,V2\nv,2\n"):
        np.testing.assert_array_equal(read_like(write(content), data.schema)[1], [[2, 1]])
    with pytest.raises(InputError, match="training data had 3"):
        read_like(write("1,b,2,v\n"), data.schema)


def test_a_single_column_keeps_its_decimal_commas(read, write):
    schema = read("x,y\n1,a\n2,b\n").schema
    np.testing.assert_array_equal(read_like(write("x\n1,5\n2,5\n"), schema)[1], [[1.5], [2.5]])


def test_labels_declared_apart_stay_apart(read, write):
    data = read("@attribute c {a,A}\n@attribute y {p,q}\n@data\na,p\nA,q\n")
    np.testing.assert_array_equal(read_like(write("c\na\nA\na\n"), data.schema)[1], [[1], [0], [1]])


def test_read_table_keeps_chosen_columns_as_text(write):
    path = write("actual,p\n01,0.5\nNA,0.25\n")
    assert read_table(path)[0]["actual"][0] == 1
    chosen = read_table(path, text=["Actual"])[0]
    assert chosen.to_dict("list") == {"actual": ["01", "NA"], "p": [0.5, 0.25]}
    assert list(read_table(path, text=True)[0]["p"]) == ["0.5", "0.25"]


def test_a_point_in_a_column_that_was_whole_is_asked_about(read, write):
    schema = read("x,y\n950,a\n3400,b\n").schema
    with pytest.raises(InputError, match=r"'2\.500' may have a decimal mark or a thousands mark"):
        read_like(write("x\n2.500\n"), schema)
    assert read_like(write("x\n2.5\n"), schema)[1].tolist() == [[2.5]]


def test_dotted_dates_do_not_take_the_month_first_from_training(read, write):
    schema = read("when,y\n01/31/2020,a\n02/03/2020,b\n").schema
    with pytest.raises(InputError, match="day or the month first"):
        read_like(write("when\n01.12.2023\n"), schema)


def test_ones_and_zeros_match_booleans(data, write):
    new = write("x,code,flag,when\n1.5,01,1,31/01/2020\n,02,0,03/02/2020\n")
    _, X, checks = read_like(new, data.schema)
    np.testing.assert_array_equal(X, data.X)
    assert all(check.level == "guess" for check in checks)


def test_an_empty_column_is_reported(data, write):
    checks = read_like(write("x,code,flag,when\n1,01,,\n2,01,TRUE,\n"), data.schema)[2]
    assert [c.column for c in checks if c.check == "all_missing"] == ["when"]


def test_read_table_leaves_out_pandas_row_numbers(write):
    assert list(read_table(write(",a,b\n0,0.5,0.6\n1,0.7,0.8\n"))[0]) == ["a", "b"]


@pytest.mark.parametrize("options", [{"decimal": ","}, {}])
@pytest.mark.parametrize(
    ("cells", "is_assumed"),
    [('"1,075",a', True), ("1,075;a", True), ("1.075,a", True), ("1.075,0.5", False)],
)
def test_a_decimal_comma_in_training_is_not_taken_for_thousands(
    read, write, options, cells, is_assumed
):
    schema = read('x,y\n"1,25",a\n"2,5",b\n', read=options).schema
    new = write(f"x{';' if ';' in cells else ','}other\n{cells}\n")
    _, X, checks = read_like(new, schema)
    assert X.item() == 1.075
    assert ("assumed_decimal" in {check.check for check in checks}) == is_assumed


def test_a_decimal_mark_that_is_given_overrules_that_of_training(read, write):
    schema = read("x;y\n1,25;a\n2,5;b\n").schema
    new = write('x,y\n"1,075",a\n')
    assert read_like(new, schema, ReadOptions(decimal="."))[1].item() == 1075
