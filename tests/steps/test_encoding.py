import numpy as np
import pytest
from fit.problems import plain_encoder
from hypothesis import given, settings
from hypothesis import strategies as st

from foldwise.domain import Feature
from foldwise.steps import Encoder, encoding


@pytest.mark.filterwarnings("ignore:Skipping features")
@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(2, 150), st.booleans())
def test_the_result_is_that_of_a_column_transformer(seed, n_rows, standardize):
    rng = np.random.default_rng(seed)
    size, levels = n_rows + 20, tuple("abcdef")
    features = [Feature(f"x{j}", levels if j % 2 else None) for j in range(7)]
    X = rng.normal(5, 3, (size, 7))
    X[:, 1::2], X[:, 6] = rng.integers(0, 6, (size, 3)), 0.1
    X[rng.random(X.shape) < [0, 0, *rng.choice([0, 0.3, 1], 5)]] = np.nan
    X[-1, 1] = -1
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoding, "_BLOCK_CELLS", 1)
        ours = Encoder(features, standardize=standardize).fit(X[:n_rows]).transform(X)
    theirs = plain_encoder(features, standardize).fit(X[:n_rows]).transform(X)
    np.testing.assert_allclose(ours, theirs, atol=1e-12)


def test_only_the_most_frequent_levels_get_a_column(monkeypatch):
    features = [Feature("id", tuple(f"{level:03}" for level in range(300)))]
    X = np.append(np.arange(300.0), np.arange(200.0, 300))[:, None]
    encoder = Encoder(features).fit(X)
    assert list(encoder.get_feature_names_out()) == [f"id={level}" for level in range(200, 300)]
    assert encoder.transform(np.array([[0.0], [250.0]])).sum(axis=1).tolist() == [0, 1]
    monkeypatch.setattr(encoding, "MOST_ONE_HOT_CELLS", 7 * len(X))
    assert Encoder(features).fit_transform(X).shape == (400, 7)


def test_a_table_of_missing_values_becomes_one_constant():
    encoder = Encoder([Feature("a"), Feature("b", ("x",))])
    assert encoder.fit_transform(np.full((3, 2), np.nan)).tolist() == [[0], [0], [0]]
