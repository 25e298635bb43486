import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_wine
from support import reference, shared_file

from foldwise.config.dataset import DatasetConfig
from foldwise.learners import OneRule, Ripper
from foldwise.learners.conditions import ABOVE, AT_MOST, EQUALS, Condition, ConditionSearch
from foldwise.learners.readable import number_text, threshold_between
from foldwise.read import read_dataset

FINITE = st.floats(-1e300, 1e300)


@given(FINITE, FINITE)
def test_a_printed_threshold_parts_its_two_values(a, b):
    low, high = min(a, b), max(np.nextafter(min(a, b), np.inf), a, b)
    assert low <= float(number_text(threshold_between(low, high))) < high


@pytest.mark.parametrize(("low", "high", "text"), [(0.1, 0.2, "0.15"), (1234.56, 1790, "1510")])
def test_thresholds_are_short(low, high, text):
    assert number_text(threshold_between(low, high)) == text


@pytest.mark.parametrize(("file", "weka"), reference("weka_learners")["one_rule"].items())
def test_one_rule_agrees_with_weka(file, weka):
    data = read_dataset("data", DatasetConfig(path=str(shared_file(file))))
    model = OneRule(data.features).fit(data.X, data.rows.y)
    assert data.features[model.column_].name == weka["column"]
    # Equal but for hypothyroid, where ours gets one more of 3,772 rows right.
    assert 0 <= (model.predict(data.X) == data.rows.y).sum() - weka["training_rows_right"] <= 1


def test_one_rule_reads_as_intervals():
    frame = pd.DataFrame({"age": [*range(18), None]})
    model = OneRule().fit(frame, [0] * 6 + [1] * 6 + [0] * 6 + [1])
    assert model.n_rules_ == 4
    assert model.describe(["no", "yes"]).splitlines() == [
        "if age <= 5.5 then no (6 of 6)",
        "if 5.5 < age <= 11.5 then yes (6 of 6)",
        "if age > 11.5 then no (6 of 6)",
        "if age is missing then yes (1 of 1)",
    ]
    assert model.predict(pd.DataFrame({"age": [5.5, 5.6, None]})).tolist() == [0, 1, 1]


def test_one_rule_pools_single_levels():
    model = OneRule().fit(pd.DataFrame({"town": list("aaabc")}), list("xxxyy"))
    assert model.describe().splitlines() == [
        "if town = a then x (3 of 3)",
        "if town is any other level then y (2 of 2)",
    ]
    assert model.predict(pd.DataFrame({"town": ["z", None]})).tolist() == ["y", "x"]


@pytest.mark.parametrize("seed", range(20))
def test_the_search_finds_the_best_gain_of_all_conditions(seed):
    random = np.random.default_rng(seed)
    columns = random.integers(5, size=(4, 60)).astype(float)
    columns[random.random(columns.shape) < 0.15] = np.nan
    is_category, rows = np.array([True, False, True, False]), random.permutation(60)[:40]
    positive = random.random(40) < 0.4

    def gain(condition):
        met = positive[condition.holds(columns[condition.column, rows])]
        shares = [(each.sum() + 1) / (len(each) + 1) for each in (met, positive)]
        return met.sum() * np.log(shares[0] / shares[1]) * (met.sum() >= 2)

    levels = [Condition(column, EQUALS, code) for column in (0, 2) for code in range(5)]
    cuts = [
        Condition(column, side, value)
        for column in (1, 3)
        for side in (AT_MOST, ABOVE)
        for value in np.unique(columns[column, rows])[:-2]  # not the largest, nor NaN
    ]
    best = ConditionSearch(columns, is_category).best(rows, positive, 2)
    assert gain(best) == pytest.approx(max(map(gain, levels + cuts)))


def test_ripper_recovers_planted_rules_through_noise():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(10, size=(1500, 3)), columns=["age", "debt", "noise"])
    frame["job"] = random.choice(["cook", "nurse", "pilot"], size=len(frame))
    y = np.select([(frame.age <= 2) & (frame.job == "cook"), frame.debt > 7], ["a", "b"], "c")
    y[:40] = random.choice(["a", "b", "c"], size=40)
    model = Ripper(random_state=0).fit(frame, y)
    rules = [set(re.split("if | and | then | \\(", line)) for line in model.describe().splitlines()]
    assert model.n_rules_ == 3
    assert rules[0] > {"age <= 2.5", "job = cook", "a"}
    assert rules[1] > {"debt > 7.5", "b"}
    assert rules[2] > {"otherwise c"}


def test_ripper_finds_no_rule_in_noise():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(500, 5)), random.random(500) < 0.3
    assert Ripper(random_state=0).fit(X, y).describe() == f"always: False ({(~y).sum()} of 500)"


def test_following_the_printed_rules_gives_their_counts_and_the_predictions():
    frame, y = load_wine(return_X_y=True, as_frame=True)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1)
    frame = frame.rename(columns=lambda name: name.replace("/", "_"))
    model = Ripper(random_state=0).fit(frame, y)
    assert model.n_rules_ > 2
    for line in model.describe().splitlines():
        parts = re.fullmatch(r"(?:if (.*) then|otherwise) (\d) \((\d+) of (\d+)\)", line)
        met = frame.query(parts[1]) if parts[1] else frame
        assert [(y[met.index] == int(parts[2])).sum(), len(met)] == [int(parts[3]), int(parts[4])]
        assert set(model.predict(met)) == {int(parts[2])}
        frame = frame.drop(met.index)
