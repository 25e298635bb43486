import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom
from support import reference, shared_file

from foldwise.config.dataset import DatasetConfig
from foldwise.learners import PrunedTree
from foldwise.learners.pruned_tree import pessimistic_errors
from foldwise.read import read_dataset


def fitted_on(file):
    data = read_dataset("data", DatasetConfig(path=str(shared_file(file))))
    return PrunedTree(data.features).fit(data.X, data.rows.y), data


@pytest.mark.parametrize(("file", "weka"), reference("weka_learners")["tree"].items())
def test_size_and_fit_equal_j48s(file, weka):
    model, data = fitted_on(file)
    assert model.n_leaves_ == weka["leaves"]
    assert (model.predict(data.X) == data.rows.y).sum() == weka["training_rows_right"]


def test_the_weather_tree_reads_as_expected():
    model, data = fitted_on("weather.numeric.arff")
    assert model.describe(data.rows.classes).splitlines() == [
        "outlook = overcast: yes (4 of 4)",
        "outlook = rainy",
        "|   windy = FALSE: yes (3 of 3)",
        "|   windy = TRUE: no (2 of 2)",
        "outlook = sunny",
        "|   humidity <= 77.5: yes (2 of 2)",
        "|   humidity > 77.5: no (3 of 3)",
    ]


def test_the_pessimistic_rate_makes_so_few_errors_as_likely_as_the_confidence():
    errors, sizes = np.array([0, 1, 30]), np.array([6, 16, 100])
    rates = pessimistic_errors(errors, sizes, 0.25) / sizes
    np.testing.assert_allclose(binom.cdf(errors, sizes, rates), 0.25)


def test_a_missing_value_goes_down_all_branches_in_fractions():
    frame = pd.DataFrame({"town": ["a"] * 9 + ["b"] * 3 + [None]})
    model = PrunedTree().fit(frame, [0] * 9 + [1] * 4)
    np.testing.assert_allclose(model.counts_[1:], [[9, 0.75], [0, 3.25]])
    a, b, missing, unseen = model.predict_proba(pd.DataFrame({"town": ["a", "b", None, "z"]}))
    np.testing.assert_allclose(missing, 0.75 * a + 0.25 * b)
    np.testing.assert_allclose(unseen, [9 / 13, 4 / 13])


def test_many_levels_are_used_where_they_tell_the_class_and_no_weight_is_lost():
    codes = np.arange(3000) % 300
    frame = pd.DataFrame({"shop": pd.Categorical(np.where(np.arange(3000) < 100, None, codes))})
    model = PrunedTree().fit(frame, codes % 2)
    assert model.n_leaves_ == 300
    assert model.score(frame[100:], codes[100:] % 2) == 1
    np.testing.assert_allclose(model.counts_[1:].sum(axis=0), [1500, 1500])


def test_lower_confidence_prunes_more():
    loose, data = fitted_on("credit-g.arff")
    strict = PrunedTree(data.features, confidence=0.01).fit(data.X, data.rows.y)
    assert strict.n_leaves_ < loose.n_leaves_ / 2
