"""Guesses that change what a model sees are right, or are warnings."""

import numpy as np
import pandas as pd
import pytest

from foldwise.config.dataset import DatasetConfig
from foldwise.read import Schema, read_dataset, read_like


def column(cells, y="ab"):
    return "x\ty\n" + "".join(f"{cell}\t{y[i % len(y)]}\n" for i, cell in enumerate(cells))


def warnings_of(checks):
    return {check.check: check.message for check in checks if check.level == "warning"}


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("20210131T000000", "2021-01-31"),
        ("20210131T1830", "2021-01-31 18:30"),
        ("20210131T18", "2021-01-31 18:00"),
        ("20210131T183005Z", "2021-01-31 18:30:05"),
        ("20210131T183005.5+0100", "2021-01-31 17:30:05.5"),
        ("20210131_183005", "2021-01-31 18:30:05"),
        ("20210131 18:30", "2021-01-31 18:30"),
    ],
)
def test_the_basic_form_of_iso_8601_is_a_date(read, cell, moment):
    assert read(column([cell, cell])).frame["x"][0] == pd.Timestamp(moment)


@pytest.mark.parametrize(
    "form", ["{} kg", "{}k", "({},200)", "USD {}", "1h{}m", "5'{}\"", "PT{}M", "{} janv. 2021"]
)
def test_a_quantity_in_an_unknown_spelling_is_a_warning(read, form):
    cells = column([form.format(i % 25 + 1) for i in range(100)])
    assert "25 unrelated labels" in warnings_of(read(cells).checks)["unread_quantity"]
    assert not warnings_of(read(cells, categorical="x").checks)


@pytest.mark.parametrize("form", ["C{}", "site {}", "ward_{}b"])
def test_codes_are_not_quantities(read, form):
    assert not warnings_of(read(column([form.format(i % 25) for i in range(100)])).checks)


def test_na_in_much_of_a_column_of_labels_is_a_warning(read):
    def table(n_none):
        return "x,garage,y\nNA,in,a\n" + "1,NA,a\n" * n_none + "2,out,b\n" * (99 - n_none)

    message = warnings_of(read(table(30)).checks)["missing"]
    assert "'garage'" in message and "30%" in message and "not_missing" in message
    assert not warnings_of(read(table(3)).checks)
    kept = read(table(30), read={"not_missing": "NA"})
    assert kept.features[1].levels == ("NA", "in", "out") and not warnings_of(kept.checks)
    assert not warnings_of(read(table(30), read={"missing": "NA"}).checks)


@pytest.mark.parametrize(
    ("cells", "check"),
    [
        (["-", "1", "2"] * 10, "missing"),
        (["01234", "20095"], "leading_zeros"),
        (["01.2020", "02.2020"], "months"),
        (["01.02.2020", "03.04.2020"], "day_first"),
        (["13.02.2020", "03.04.2020"], None),
        (["NA", "1", "2"] * 10, None),
    ],
)
def test_a_guess_about_much_of_a_column_is_a_warning(read, cells, check):
    assert list(warnings_of(read(column(cells)).checks)) == ([check] if check else [])


@pytest.mark.parametrize(("no", "yes"), [("0", "1"), ("No", "Yes"), ("FALSE", "TRUE")])
def test_a_rare_no_is_positive_with_a_warning(read, no, yes):
    common = column(range(9), [no, yes, yes])
    data = read(common)
    assert data.rows.classes[data.rows.positive] == no
    assert "`positive`" in warnings_of(data.checks)["positive"]
    assert not warnings_of(read(common, positive=no).checks)
    assert not warnings_of(read(column(range(9), [no, no, yes])).checks)


@pytest.mark.parametrize(
    ("y", "config", "hint", "task"),
    [
        ("0123", {}, None, "classification"),
        ("0123", {}, "regression", "regression"),
        ("345678", {}, "classification", "classification"),
        ("0123", {"task": "classification"}, "regression", "classification"),
        ("ab", {}, "regression", "classification"),
        (np.arange(60) / 7, {}, "classification", "regression"),
    ],
)
def test_the_metrics_settle_a_guess_of_the_task(write, y, config, hint, task):
    config = DatasetConfig(path=str(write(column(range(60), y))), target="y", **config)
    assert read_dataset("d", config, hint).rows.task == task


def test_a_column_in_other_units_is_a_warning(read, write):
    rng = np.random.default_rng(0)
    for draw in (lambda n: rng.normal(70, 10, n), lambda n: rng.lognormal(3, 1, n)):
        training = column(draw(300))
        stored = read(training).schema.model_dump_json()
        schema = Schema.model_validate_json(stored)
        for factor in (1, 88, 0.001):
            checks = read_like(pd.DataFrame({"x": factor * draw(50)}), schema)[2]
            assert list(warnings_of(checks)) == ([] if factor == 1 else ["other_units"])
    assert "'x' that runs from" in read_like(pd.DataFrame({"x": [1e5]}), schema)[2][0].message
    test = write(column(88 * draw(50)), "test.csv")
    assert "other_units" in warnings_of(read(training, test_path=str(test)).checks)
    old = Schema(columns=[{"name": "x", "kind": "number"}], target="y")
    assert read_like(pd.DataFrame({"x": [1e5]}), old)[2] == []


def test_a_test_file_without_the_target_points_to_predict(refusal, write):
    message = refusal("x,y\n1,a\n2,b\n", test_path=str(write("x,z\n1,2\n", "test.csv")))
    assert "`foldwise predict`" in message and "Choose from" not in message
