"""Columns that moved, and datasets that share their rows."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from foldwise.checks.shared_rows import row_signature, sharing_rows
from foldwise.checks.shift import moved_columns
from foldwise.read import Schema

SCHEMA = Schema(
    columns=[
        {"name": "when", "kind": "date", "parts": ["days", "year"]},
        {"name": "x", "kind": "number"},
        {"name": "c", "kind": "label", "levels": ["a", "b", "c"]},
    ],
    target="y",
)


def matrix(rng, n):
    days = rng.uniform(0, 300, n)
    return np.column_stack([days, np.full(n, 1970), rng.normal(size=n), rng.integers(0, 3, n)])


def test_distances_and_p_values_equal_scipys():
    rng = np.random.default_rng(0)
    old, new = matrix(rng, 400), matrix(rng, 200)
    new[:, 2] += 1
    new[:80, 3] = 0
    found = {shift.column: shift for shift in moved_columns(old, new, SCHEMA)}
    counts = np.array([np.bincount(X[:, 3].astype(int)) for X in (old, new)])
    tests = [stats.ks_2samp(old[:, j], new[:, j], method="asymp") for j in (0, 2)]
    p_values = [test.pvalue for test in (*tests, stats.chi2_contingency(counts))]
    ours = [found[name].p_value for name in ("when", "x", "c")]
    assert ours == pytest.approx(multipletests(p_values, method="holm")[1])
    assert [(name, shift.moved) for name, shift in found.items()] == [
        ("x", True),
        ("c", True),
        ("when", False),
    ]
    assert found["x"].distance == tests[1].statistic
    assert found["c"].distance == pytest.approx(abs(counts[0] / 400 - counts[1] / 200).sum() / 2)
    assert found["when"].development.startswith("median 1970-0")


@pytest.mark.parametrize(
    ("j", "value", "text"), [(2, np.nan, "100% missing"), (3, -1, "100% new labels")]
)
def test_missing_values_and_new_labels_are_a_shift(j, value, text):
    rng = np.random.default_rng(0)
    old, new = matrix(rng, 100), matrix(rng, 30)
    new[:, j] = value
    first = moved_columns(old, new, SCHEMA)[0]
    assert (first.moved, first.distance, first.external) == (True, pytest.approx(1), text)


def test_equal_distributions_seldom_move():
    rng = np.random.default_rng(0)
    shifts = (moved_columns(matrix(rng, 100), matrix(rng, 40), SCHEMA) for _ in range(200))
    assert np.mean([any(shift.moved for shift in found) for found in shifts]) <= 0.07


def table(seed, n=2000):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "id": np.arange(n),
            "day": pd.date_range("2020-01-01", periods=n),
            "x": rng.normal(size=n).round(3),
            "y": rng.integers(0, 2, n),
        }
    )


def bits(seed):
    return pd.DataFrame(np.random.default_rng(seed).integers(0, 2, (300, 8))).add_prefix("b")


def share(a, b):
    stored = json.loads(json.dumps({"a": row_signature(a), "b": row_signature(b)}))
    return sharing_rows(stored) == [("a", "b")]


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.sample(frac=1, random_state=0).iloc[:, ::-1],
        lambda t: t[:200].assign(y=t.y[:200].astype(str).astype("category")),
        lambda t: pd.concat([t[1000:], table(1)]),
        lambda t: t.drop(columns="y").assign(other=1).rename(columns={"x": "z"}),
    ],
    ids=["shuffled", "a part, with other roles", "overlapping", "other columns"],
)
def test_shared_rows_are_found(change):
    assert share(table(0), change(table(0)))


def test_independent_tables_share_nothing():
    assert not share(table(0), table(1))
    assert not share(table(0)[:1000], table(0)[1000:])
    assert not share(bits(0), bits(1))
    assert share(bits(0), bits(0)[::-1])
