import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency
from sklearn.feature_selection import SequentialFeatureSelector, r_regression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import reference, shared_file

from foldwise.config.dataset import DatasetConfig
from foldwise.domain import Feature
from foldwise.read import read_dataset
from foldwise.steps import (
    CFS,
    ChiSquaredRanking,
    CorrelationRanking,
    InfoGainRanking,
    WrapperSelection,
    discretising,
)
from foldwise.steps.wrapper import standing

WEKA = reference("weka_selection")["datasets"]


def read(name):
    data = read_dataset("data", DatasetConfig(path=str(shared_file(name))))
    return data, [feature.name for feature in data.features]


@pytest.mark.parametrize("name", [name for name in WEKA if "info_gain" in WEKA[name]])
@pytest.mark.parametrize(
    ("ranking", "key"), [(InfoGainRanking, "info_gain"), (ChiSquaredRanking, "chi_squared")]
)
def test_rankings_give_wekas_scores(name, ranking, key):
    data, names = read(name)
    step = ranking(data.features, k=2).fit(data.X, data.rows.y)
    expected = WEKA[name][key]
    assert dict(zip(names, step.scores_, strict=True)) == pytest.approx(expected, abs=1e-9)
    assert set(np.array(names)[step.support_]) == set(list(expected)[:2])


@pytest.mark.parametrize("name", WEKA)
def test_cfs_gives_wekas_subset_and_merit(name):
    data, names = read(name)
    step = CFS(data.features).fit(data.X, data.rows.y)
    assert list(np.array(names)[step.support_]) == WEKA[name]["cfs"]["selected"]
    assert step.merit_ == pytest.approx(WEKA[name]["cfs"]["merit"], abs=1e-6)


@pytest.mark.parametrize("name", [name for name in WEKA if "cuts" in WEKA[name]])
def test_cuts_are_wekas(name):
    data, names = read(name)
    for column, expected in WEKA[name]["cuts"].items():
        [cuts] = discretising.mdl_cuts(data.X[:, [names.index(column)]], data.rows.y)
        assert list(cuts) == pytest.approx(expected)


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_cuts_ignore_missing_values_and_other_columns(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 3, 80)
    X = (rng.normal(size=(80, 4)) + y[:, None] * rng.uniform(0, 3, 4)).round(1)
    X[rng.random(X.shape) < [0, 0.2, 1, 0.5]] = np.nan
    for values, cuts in zip(X.T, discretising.mdl_cuts(X, y), strict=True):
        known = ~np.isnan(values)
        alone = discretising.mdl_cuts(values[known, None], y[known])[0] if known.any() else []
        assert list(cuts) == list(alone)


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_scores_of_categories_are_scipys_and_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 4, (60, 3)).astype(float), rng.integers(0, 3, 60)
    features = [Feature(name, tuple("abcdef")) for name in "xyz"]
    gains = [mutual_info_score(column.astype(int), y) / np.log(2) for column in X.T]
    chis = [chi2_contingency(pd.crosstab(c, y), correction=False).statistic for c in X.T]
    assert InfoGainRanking(features).fit(X, y).scores_ == pytest.approx(gains)
    assert ChiSquaredRanking(features).fit(X, y).scores_ == pytest.approx(chis)


@pytest.mark.parametrize("as_classes", [False, True])
def test_correlation_of_numbers_is_pearsons(as_classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 4)) * [1, 1e-9, 1e9, 1]
    y = (X[:, 0] > 0.3).astype(int) if as_classes else X[:, 0] * 1e-8 - X[:, 1]
    assert CorrelationRanking().fit(X, y).scores_ == pytest.approx(np.abs(r_regression(X, y)))


@pytest.mark.parametrize("step", [InfoGainRanking(k=1), CorrelationRanking(k=1), CFS()])
def test_a_dataframe_keeps_its_columns_whole(step):
    colour = ["red", "green", "blue", None] * 10
    frame = pd.DataFrame({"same": 0.1, "empty": np.nan, "colour": colour, "noise": range(40)})
    y = ["a", "b", "c", "a"] * 10
    kept = step.set_output(transform="pandas").fit_transform(frame, y)
    pd.testing.assert_frame_equal(kept, frame[["colour"]])


def test_cfs_copes_with_a_level_per_row():
    y = np.arange(20_000) % 2
    X = np.column_stack([np.arange(20_000), np.arange(20_000)[::-1], y]).astype(float)
    levels = tuple(map(str, range(20_000)))
    step = CFS([Feature("a", levels), Feature("b", levels), Feature("c")]).fit(X, y)
    assert step.support_.tolist() == [False, False, True]


def test_wrapper_picks_what_scikit_learns_forward_search_picks():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(90, 5))
    y = (X[:, 3] - X[:, 1] + rng.normal(size=90) / 2 > 0).astype(int)
    peer = make_pipeline(StandardScaler(), LogisticRegression())
    theirs = SequentialFeatureSelector(peer, n_features_to_select=3, cv=3, scoring="neg_log_loss")
    ours = WrapperSelection(LogisticRegression(), k=3, scoring="neg_log_loss")
    assert ours.fit(X, y).support_.tolist() == theirs.fit(X, y).support_.tolist()
    assert ours.set_params(k=None).fit(X, X[:, 2] > 0).support_[2]


def test_a_score_that_is_undefined_or_failed_ranks_last():
    scores = [[0.5, -np.inf], [1.0, np.nan], [0.2, 0.3], [0.3, 0.3]]
    standings = [standing(np.array(each)) for each in scores]
    assert standings == sorted(set(standings))
