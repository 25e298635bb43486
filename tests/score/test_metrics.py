import numpy as np
import pytest
from score.builders import random_rows
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression
from support import reference

from foldwise.domain import Rows
from foldwise.errors import InputError
from foldwise.score import METRICS, check_metrics, metrics_for, primary_reason, score_split

REGRESSION = reference("regression_metrics")


def score(name, y, predicted, scores=None, n_classes=0, positive=None):
    classes = tuple(map(str, range(n_classes))) or None
    rows = Rows("classification" if classes else "regression", y, classes, positive)
    return score_split(METRICS[name], rows, predicted, scores)


@pytest.mark.parametrize("n_classes", [2, 3, 7])
@pytest.mark.parametrize("seed", range(3))
def test_classification_metrics_equal_scikit_learns(n_classes, seed):
    random = np.random.default_rng(seed)
    y = random.permutation(np.r_[np.arange(n_classes), random.integers(n_classes, size=40)])
    odds = random.integers(1, 4, (len(y), n_classes)) + np.eye(n_classes)[y]
    chances = odds / odds.sum(1, keepdims=True)
    called, positive = chances.argmax(1), seed % 2 if n_classes == 2 else None
    classes = list(range(n_classes)) if positive is None else [positive]
    macro = {"labels": classes, "average": "macro", "zero_division": np.nan}
    expected = {
        "accuracy": sk.accuracy_score(y, called),
        "error": sk.zero_one_loss(y, called),
        "balanced_accuracy": sk.balanced_accuracy_score(y, called),
        "kappa": sk.cohen_kappa_score(y, called),
        "mcc": sk.matthews_corrcoef(y, called),
        "precision": sk.precision_score(y, called, **macro),
        "recall": sk.recall_score(y, called, **macro),
        "f1": sk.f1_score(y, called, **macro),
        "specificity": np.mean([sk.recall_score(y != c, called != c) for c in classes]),
        "npv": np.mean([sk.precision_score(y != c, called != c) for c in classes]),
        "roc_auc": np.mean([sk.roc_auc_score(y == c, chances[:, c]) for c in classes]),
        "average_precision": np.mean(
            [sk.average_precision_score(y == c, chances[:, c]) for c in classes]
        ),
        "log_loss": sk.log_loss(y, chances),
        "brier": sk.brier_score_loss(y, chances),
    }
    found = {name: score(name, y, called, chances, n_classes, positive) for name in expected}
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("case", REGRESSION["real"] + REGRESSION["made_up_edge_cases"])
def test_regression_metrics_equal_rs(case):
    for name, expected in case["expected"].items():
        found = score(name.lower(), np.array(case["actual"]), np.array(case["predicted"]))
        assert found == pytest.approx(np.nan if expected is None else expected, nan_ok=True), name


def test_r2_equals_scikit_learns():
    actual, predicted = np.random.default_rng(0).normal(size=(2, 30))
    assert score("r2", actual, predicted) == pytest.approx(sk.r2_score(actual, predicted))


@pytest.mark.parametrize("name", ["r2", "rae", "correlation"])
def test_rounding_error_is_no_variation(name):
    assert np.isnan(score(name, np.full(7, 0.1), np.arange(7.0)))


@pytest.mark.parametrize("sharpness", [0.2, 1, 4])
def test_calibration_slope_is_that_of_a_logistic_regression(sharpness):
    random = np.random.default_rng(0)
    log_odds = random.normal(size=300)
    y = (random.logistic(size=300) < log_odds).astype(int)
    chance = 1 / (1 + np.exp(-sharpness * log_odds))
    fit = LogisticRegression(C=np.inf, tol=1e-10).fit(sharpness * log_odds[:, None], y)
    found = score("calibration_slope", y, y, np.c_[1 - chance, chance], 2, 1)
    assert found == pytest.approx(fit.coef_[0, 0], rel=1e-4)


@pytest.mark.parametrize(
    ("name", "actual", "chance"),
    [
        ("roc_auc", [1, 1, 1], [0.2, 0.6, 0.7]),
        ("average_precision", [0, 0, 0], [0.2, 0.6, 0.7]),
        ("precision", [0, 1, 1], [0.1, 0.2, 0.3]),
        ("recall", [0, 0, 0], [0.2, 0.6, 0.7]),
        ("mcc", [0, 1, 1], [0.6, 0.6, 0.7]),
        ("calibration_slope", [0, 1, 1], [0.2, 0.6, 0.7]),
        ("calibration_slope", [0, 1, 1], [0.6, 0.6, 0.6]),
    ],
)
def test_an_undefined_score_is_nan(name, actual, chance):
    chances = np.c_[1 - np.array(chance), chance]
    assert np.isnan(score(name, np.array(actual), chances.argmax(1), chances, 2, 1))


def test_merit_follows_the_direction():
    assert METRICS["accuracy"].merit(0.9) > METRICS["accuracy"].merit(0.8)
    assert METRICS["rmse"].merit(1) > METRICS["rmse"].merit(2)
    slope = METRICS["calibration_slope"].merit
    assert slope(1) > slope(1.1) > slope(0.8) > slope(2)


def test_the_primary_metric():
    def first(rows):
        return next(iter(metrics_for(None, rows)))

    assert first(random_rows(20)) == "accuracy"
    assert first(random_rows(20, 0)) == "rmse"
    assert list(metrics_for(["f1", "mae", "r2", "mae"], random_rows(20, 0))) == ["mae", "r2"]
    rare, common = (
        Rows("classification", np.arange(20) // n, ("ok", "fraud"), 1) for n in (17, 16)
    )
    assert first(rare) == "roc_auc"
    assert "15.0% of the rows are 'fraud'" in primary_reason(None, rare)
    assert primary_reason(None, common) is None


def test_bad_metrics_are_refused():
    with pytest.raises(InputError, match="Did you mean 'accuracy'"):
        check_metrics(["acuracy"])
    with pytest.raises(InputError, match="suits 3 classes"):
        metrics_for(["rmse", "calibration_slope"], random_rows(9, 3))
