"""Labels, missing values, dates and free text."""

import numpy as np
import pandas as pd
import pytest


def table(**columns):
    n_rows = len(next(iter(columns.values())))
    columns.setdefault("y", ["a", "b"] * (n_rows // 2) + ["a"] * (n_rows % 2))
    return pd.DataFrame({"n": range(n_rows), **columns}).to_csv(index=False)


def kinds(data):
    return [check.check for check in data.checks]


@pytest.mark.parametrize("labels", [["NA", "None"], ["01", "1"], ["0", "1"], ["FALSE", "TRUE"]])
def test_classes_survive_as_typed(read, labels):
    assert read(table(y=labels * 2)).rows.classes == tuple(labels)


def test_na_is_a_label_unless_the_numbers_use_it_too(read):
    regions = ["NA", "EU", "None", "EU"]
    assert read(table(r=regions)).features[1].levels == ("EU", "NA", "None")
    both = table(r=regions, x=[1, "NA", 2, 3])
    assert read(both).features[1].levels == ("EU", "None")
    assert "r" in [check.column for check in read(both).checks if check.check == "missing"]
    assert "NA" in read(both, read={"not_missing": "NA"}).features[1].levels
    kept = read(table(r=["?", "a", "b", "a"]), read={"not_missing": "?"})
    assert kept.features[1].levels == ("?", "a", "b")


def test_spellings_of_one_label_are_merged_unless_kept_apart(read):
    content = table(y=["Yes", "yes", " yes ", "yes", "no", "no"])
    assert read(content).rows.classes == ("no", "yes")
    assert "merged_labels" in kinds(read(content))
    assert len(read(content, read={"merge_labels": False}).rows.classes) == 4
    assert read(table(y=["1", "1.0", "1", "0"])).rows.classes == ("0", "1")


def test_stray_words_among_numbers_are_named(read, refusal):
    content = table(x=[1, 2, "unknown", 4, 5, 6])
    assert "'x' of t.csv should hold numbers, but has 'unknown' in data row 3" in refusal(content)
    assert refusal(content).endswith("(datasets.d.read.missing)")
    assert np.isnan(read(content, read={"missing": "unknown"}).X[2, 1])
    assert "unknown" in read(content, categorical="x").features[1].levels
    assert read(content, drop="x").frame["x"][2] == "unknown"


def test_a_mix_of_numbers_and_many_words_is_labels_with_a_warning(read):
    assert "mixed_column" in kinds(read(table(x=[2, 3, 4, "5more"] * 3)))


def test_rows_without_a_target_are_counted_and_later_rows_keep_their_numbers(read, refusal):
    data = read(table(y=[1.5, "", 2.5, "NA", "inf", 3.5]))
    assert list(data.frame["n"]) == [0, 2, 5]
    assert data.frame.index.equals(pd.RangeIndex(3))
    assert any("3 rows" in check.message for check in data.checks)
    assert "data row 6" in refusal(table(x=[1, 2, 3, 4, 5, "o"], y=["", *"ababa"]))


def test_an_infinite_number_is_missing_with_a_warning(read):
    data = read(table(x=[1, "inf", "-1e999", 2]))
    np.testing.assert_array_equal(data.X[:, 1], [1, np.nan, np.nan, 2])
    assert "infinite" in kinds(data)


@pytest.mark.parametrize(
    ("values", "task"),
    [
        ([0, 1], "classification"),
        ([2, 4], "classification"),
        (range(10), "classification"),
        ([1, 2, 3, "U"], "classification"),
        (range(3, 9), "regression"),
        (range(30), "regression"),
        ([0.5, 1.5, 2.5], "regression"),
    ],
)
def test_the_task_is_guessed(read, values, task):
    assert read(table(y=list(values) * 3)).rows.task == task


def test_a_stray_word_does_not_turn_a_measured_target_into_classes(refusal):
    assert "'oops' in data row 31" in refusal(table(y=[*range(30), "oops"]))


@pytest.mark.parametrize(
    "form",
    [
        *["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%y"],
        *["%d-%m-%Y", "%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%d%b%Y"],
        *["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S.%fZ", "%d/%m/%Y %H.%M.%S", "%m/%d/%y %I:%M %p"],
    ],
)
def test_the_usual_spellings_of_dates(read, form):
    moments = pd.to_datetime(["1970-01-31 18:30", "2024-02-03 00:05", "2012-12-01 12:00"])
    expected = moments if "%M" in form else moments.normalize()
    assert list(read(table(when=moments.strftime(form))).frame["when"]) == list(expected)


def test_short_and_zoned_dates(read):
    data = read(table(when=["1/31/2024 9:05", "2024-2-3", "2024-03-01T12:00:00+02:00", "2024-04"]))
    expected = ["2024-01-31 09:05", "2024-02-03 00:00", "2024-03-01 10:00", "2024-04-01 00:00"]
    assert list(data.frame["when"]) == list(pd.to_datetime(expected))


def test_an_ambiguous_day_order_is_asked_for_unless_another_column_shows_it(read, refusal):
    unsure = ["03/04/2020", "05/06/2020"]
    assert refusal(table(a=unsure)).endswith("(datasets.d.read.day_first)")
    assert read(table(a=unsure), read={"day_first": True}).frame["a"][0].month == 4
    assert read(table(a=unsure, b=["01/31/2020"] * 2)).frame["a"][0].month == 3
    assert "month first" in refusal(table(a=["01/31/2020"] * 2), read={"day_first": True})


def test_dates_and_times_become_the_parts_that_vary(read):
    data = read(table(d=["1970-01-02", "1970-02-02", ""], t=["18.30.00", "6:15 am", "0:00"]))
    assert [f.name for f in data.features] == ["n", "d:days", "d:month", "d:weekday", "t:hour"]
    assert data.schema.sources == ("n", "d", "d", "d", "t")
    expected = [[1, 1, 4, 18.5], [32, 2, 0, 6.25], [np.nan, np.nan, np.nan, 0]]
    np.testing.assert_array_equal(data.X[:, 1:], expected)


def test_free_text_is_left_out_and_a_large_category_stays_one_column(read):
    content = table(
        note=[f"note {i}" for i in range(6000)], c=[f"c{i % 3000}" for i in range(6000)]
    )
    data = read(content)
    assert data.schema.sources == ("n", "c")
    assert len(data.features[1].levels) == 3000
    assert "free_text" in kinds(data)
    assert read(content, categorical="note").schema.sources == ("n", "note", "c")


@pytest.mark.parametrize(
    "cells",
    [
        *[("01.2020", "10.2021"), ("1/2020", "10/2021"), ("Jan-20", "Oct-21")],
        *[("2020Q1", "2021-Q4"), ("Q1 2020", "Q4/2021"), ("1. 1. 2020", "01. 10. 2021")],
    ],
)
def test_months_and_quarters_are_their_first_day(read, cells):
    expected = pd.to_datetime(["2020-01-01", "2021-10-01"])
    assert list(read(table(when=cells)).frame["when"]) == list(expected)


def test_an_iso_week_is_its_monday(read):
    found = read(table(when=["2020-W01", "2020W53"])).frame["when"]
    assert list(found) == list(pd.to_datetime(["2019-12-30", "2020-12-28"]))


def test_rates_that_look_like_months_stay_numbers(read):
    assert list(read(table(rate=["1.2020", "1.1998"])).frame["rate"]) == [1.202, 1.1998]


@pytest.mark.parametrize("cells", [("950", "3.447"), ("12", "2.500")])
def test_points_between_tabs_that_may_mark_thousands_are_asked_about(read, refusal, cells):
    content = table(x=cells).replace(",", "\t")
    assert refusal(content).endswith("(datasets.d.read.decimal)")
    found = read(content, read={"decimal": ","}).frame["x"]
    assert list(found) == [int(cell.replace(".", "")) for cell in cells]


def test_three_decimals_between_tabs_are_a_recorded_guess(read):
    data = read(table(x=["1.250", "3.447"]).replace(",", "\t"))
    assert list(data.frame["x"]) == [1.25, 3.447] and "decimal" in kinds(data)


def test_percentages_among_bare_numbers_get_a_warning(read):
    assert "mixed_units" in kinds(read(table(x=["86", "66%"])))
    assert "mixed_units" not in kinds(read(table(x=["0", "66%"])))


@pytest.mark.parametrize("label", ["NA", "NULL", "."])
def test_a_class_that_may_mean_missing_gets_a_warning(read, label):
    [found] = [c for c in read(table(y=["a", "b", label])).checks if c.level == "warning"]
    assert found.message.startswith(f"{label!r} is a class.")


@pytest.mark.parametrize(
    "content", ["x,c,y\n-,-,-\n1,u,a\n2,v,b\n", " x | c | y\n---+---+---\n 1 | u | a\n 2 | v | b\n"]
)
def test_a_line_of_dashes_below_the_header_is_no_data(read, content):
    assert read(content).frame.equals(read("x,c,y\n1,u,a\n2,v,b\n").frame)


def test_a_first_row_of_signs_is_data(read):
    assert len(read("a,b,y\n-,-,-\n+,-,+\n-,+,-\n").frame) == 3


def test_points_that_are_no_decimals_do_not_decide_for_other_columns(read, refusal):
    content = "when;price;x;y\n{};19,5;1.991;a\n{};10,5;950;b\n"
    assert list(read(content.format("01.2020", "02.2020")).frame["x"]) == [1991, 950]
    assert "'1.991' may have a decimal mark" in refusal(content.format("1.1", "2.1"))


@pytest.mark.parametrize("form", ["%b-%d", "%y-%m-%d"])
def test_days_that_are_read_as_years_get_a_warning(read, form):
    days = pd.date_range("2023-01-01", periods=20)
    assert "short_year" in kinds(read(table(when=days.strftime(form))))
    assert "short_year" not in kinds(read(table(when=days.strftime("%d-%m-%y"))))


def test_a_word_among_numbers_does_not_make_a_header(read):
    content = "1,0,m,A5\n" + "".join(f"{i},{i % 2},{'mf'[i % 2]},{i}00\n" for i in range(2, 9))
    assert read(content, target="V2", categorical="V4").frame.shape == (8, 4)
    assert list(read("# a b y\n1 2 u\n3 4 v\n").frame) == ["a", "b", "y"]


def test_periods_in_parquet_are_dates(read, tmp_path):
    months = pd.PeriodIndex(["2020-01", None, "2021-03"], freq="M")
    pd.DataFrame({"month": months, "y": list("aba")}).to_parquet(tmp_path / "p.parquet")
    assert (
        read(tmp_path / "p.parquet")
        .frame["month"]
        .equals(pd.Series(months.to_timestamp().as_unit("us")))
    )
