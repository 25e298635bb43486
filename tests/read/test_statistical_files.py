"""Dates, durations and value labels in the files of Stata, SPSS and SAS."""

import numpy as np
import pandas as pd
import pytest

from foldwise.config.dataset import DatasetConfig
from foldwise.read import read_dataset, read_like

pyreadstat = pytest.importorskip("pyreadstat")
WRITERS = {"dta": pyreadstat.write_dta, "sav": pyreadstat.write_sav, "xpt": pyreadstat.write_xport}
SPSS_2020 = 13_798_425_600  # 15 January, in seconds since 14 October 1582
ANSWERS = {1: "yes", 2: "no", 3: "maybe"}


def saved(path, values, **how):
    frame = pd.DataFrame({"x": np.array(values, float), "y": np.arange(len(values)) / 7})
    WRITERS[path.suffix[1:]](frame, str(path), **how)
    return path


def labelled(path, values, labels=ANSWERS):
    return saved(path, values, variable_value_labels={"x": labels})


def read(path, hint=None, **config):
    return read_dataset("d", DatasetConfig(path=str(path), **{"target": "y"} | config), hint)


@pytest.mark.parametrize(
    ("suffix", "form", "stored", "date"),
    [
        ("dta", "%tdnn/dd/CCYY", 21929, "2020-01-15"),
        ("dta", "%-td", -1, "1959-12-31"),
        ("dta", "%tw", 3122, "2020-01-15"),
        ("dta", "%tm", 722, "2020-03-01"),
        ("dta", "%tq", 241, "2020-04-01"),
        ("dta", "%th", 121, "2020-07-01"),
        ("dta", "%tcCCYY-NN-DD_HH:MM", 1_894_708_800_000, "2020-01-15 12:00"),
        ("dta", "%tcHH:MM", 1_894_708_800_000, "2020-01-15 12:00"),
        ("xpt", "DTDATE9.", 1_894_708_800, "2020-01-15 12:00"),
        ("xpt", "E8601DT19.", 1_894_708_800, "2020-01-15 12:00"),
        ("xpt", "MONYY7.", 21929, "2020-01-15"),
        ("xpt", "YYMMDD10.", 21929, "2020-01-15"),
        ("sav", "MOYR8", SPSS_2020, "2020-01-15"),
        ("sav", "EDATE10", SPSS_2020, "2020-01-15"),
        ("sav", "DATETIME20", SPSS_2020 + 60, "2020-01-15 00:01"),
    ],
)
def test_every_way_to_show_a_date_is_a_date(tmp_path, suffix, form, stored, date):
    path = saved(tmp_path / f"t.{suffix}", [stored, np.nan], variable_format={"x": form})
    assert read(path).frame["x"].tolist() == [pd.Timestamp(date), pd.NaT]


@pytest.mark.parametrize(
    ("suffix", "form", "per_hour"),
    [
        ("sav", "TIME9", 3600),
        ("sav", "DTIME12", 3600),
        ("xpt", "TIME9.", 3600),
        ("xpt", "MMSS8.", 3600),
        ("dta", "%tcHH:MM:SS", 3_600_000),
    ],
)
def test_durations_do_not_wrap_at_24_hours(tmp_path, suffix, form, per_hour):
    hours = np.array([6, 30.5, 203, -2])
    path = saved(tmp_path / f"t.{suffix}", hours * per_hour, variable_format={"x": form})
    assert read(path).X[:, 0].tolist() == hours.tolist()


def test_a_date_out_of_range_is_named(tmp_path):
    path = saved(tmp_path / "t.dta", [1, 1e18], variable_format={"x": "%td"})
    with pytest.raises(ValueError, match=r"'x' .* %td"):
        read(path)


def test_a_model_that_took_months_as_numbers_still_gets_them(tmp_path):
    schema = read(saved(tmp_path / "a.dta", [720, 722])).schema
    new = saved(tmp_path / "b.dta", [721, 725], variable_format={"x": "%tm"})
    assert read_like(new, schema)[1].ravel().tolist() == [721, 725]


def test_one_unlabelled_code_in_new_data_is_the_only_unknown_level(tmp_path):
    training = labelled(tmp_path / "a.sav", [1, 2, 3, 1])
    new = labelled(tmp_path / "b.sav", [1, 2, 7, np.nan])
    frame, X, [check] = read_like(new, read(training).schema)
    assert frame["x"][:3].tolist() == ["yes", "no", "7"] and "data row 3," in check.message
    np.testing.assert_array_equal(X.ravel(), [2, 1, -1, np.nan])
    assert read(training, test_path=str(new)).frame["x"][4:7].tolist() == ["yes", "no", "7"]


@pytest.mark.parametrize("config", [{}, {"categorical": "x"}])
def test_new_data_with_only_labelled_codes_is_read_as_the_training_data(tmp_path, config):
    training = read(labelled(tmp_path / "a.sav", [1, 2, 4, 5]), **config)
    X = read_like(labelled(tmp_path / "b.sav", [1, 2]), training.schema)[1]
    np.testing.assert_array_equal(X, training.X[:2])


@pytest.mark.parametrize("asked", [{"task": "regression"}, {"hint": "regression"}])
def test_a_labelled_rating_is_regressed_on_its_stored_numbers(tmp_path, asked):
    labels = {1: "never", 2: "1", 3: "2", 4: "surely"}
    path = labelled(tmp_path / "t.sav", [1, np.nan, 2, 3, 4], labels)
    assert read(path, target="x", **asked).rows.y.tolist() == [1, 2, 3, 4]


def test_labelled_waves_keep_their_order_in_time(tmp_path):
    frame = pd.DataFrame({"wave": [1.0, 2, 3], "x": [5, 3, 4], "y": [0.1, 0.7, 0.2]})
    labels = {"wave": {1: "start", 2: "middle", 3: "end"}}
    pyreadstat.write_sav(frame, str(tmp_path / "t.sav"), variable_value_labels=labels)
    assert read(tmp_path / "t.sav", time="wave").rows.times.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("values", "labels", "is_warned"),
    [
        ([1, 20, 55, 94], {1: "lowest", 100: "highest"}, False),
        ([0, 20, 50, 80, 100], {0: "cold", 50: "neutral", 100: "warm"}, False),
        ([1, 20, 55, 999], {1: "lowest", 100: "highest", 999: "refused"}, True),
        ([0, 18, 55, 99], {0: "not asked", 99: "refused"}, True),
    ],
)
def test_the_ends_of_a_scale_are_not_taken_for_missing(tmp_path, values, labels, is_warned):
    checks = read(labelled(tmp_path / "t.sav", values, labels)).checks
    assert any(check.level == "warning" for check in checks) == is_warned


def test_long_durations_that_were_exported_as_text(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n6:00:00,0.1\n30:30:00,0.5\n203:00:00,0.2\n")
    assert read(tmp_path / "t.csv").X[:, 0].tolist() == [6, 30.5, 203]
