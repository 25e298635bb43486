"""Every metric against other implementations, with and without weights, on every family."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import logit
from scipy.stats import spearmanr
from sklearn import metrics as sk

from foldwise.domain import Partition, Predictions, Rows
from foldwise.score import METRICS, metrics_for, score_split
from foldwise.score.formulas import ranking
from foldwise.score.formulas.decision import decision_curve
from foldwise.score.samples.layout import Layout

COSTS = {"c0": {"c1": 5}, "c1": {"c1": -0.5}}
SPECS = [
    {name: {key: setting.example for key, setting in metric.settings.items()}}
    for name, metric in METRICS.items()
    if name != "mase"  # it needs a forecast
]
N = 90


def case(n_classes, weights, seed=0):
    """Rows, their metrics, and predictions with ties."""
    random = np.random.default_rng(seed)
    roles = {
        None: {},
        "ones": {"weights": np.ones(N)},
        "whole": {"weights": random.integers(0, 4, N).astype(float)},
        "real": {"weights": random.lognormal(-6, 1, N) * (random.random(N) > 0.1)},
    }[weights]
    random = np.random.default_rng(seed + 1)
    if not n_classes:
        rows = Rows("regression", random.poisson(4, N) + 1.0, roles=roles)
        predicted = np.round(rows.y * random.lognormal(0, 0.4, N), 1)
        return rows, metrics_for(SPECS, rows), predicted, None
    y = random.permutation(np.arange(N) % n_classes)
    classes = tuple(f"c{code}" for code in range(n_classes))
    rows = Rows("classification", y, classes, seed % 2 if n_classes == 2 else None, roles)
    odds = random.integers(1, 12, (N, n_classes)) + 3 * np.eye(n_classes)[y]
    chances = odds / odds.sum(1, keepdims=True)
    return rows, metrics_for(SPECS, rows, COSTS), chances.argmax(1), chances


def assert_scores(expected, rows, metrics, predicted, scores):
    found = {name: score_split(metrics[name], rows, predicted, scores) for name in expected}
    assert found == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("weights", [None, "real"])
@pytest.mark.parametrize(("n_classes", "seed"), [(2, 0), (2, 1), (4, 0)])
def test_metrics_of_classes_equal_scikit_learns(n_classes, seed, weights):
    rows, _, called, chances = made = case(n_classes, weights, seed)
    y, by = rows.y, {"sample_weight": rows.weights}
    classes = list(range(n_classes)) if rows.positive is None else [rows.positive]
    macro = {"labels": classes, "average": "macro", **by}
    costs = 1 - np.eye(n_classes)
    costs[:2, 1] = 5, -0.5

    def per_class(function, values):
        return np.mean([function(y == c, values(c), **by) for c in classes])

    expected = {
        "accuracy": sk.accuracy_score(y, called, **by),
        "error": sk.zero_one_loss(y, called, **by),
        "balanced_accuracy": sk.balanced_accuracy_score(y, called, **by),
        "kappa": sk.cohen_kappa_score(y, called, **by),
        "mcc": sk.matthews_corrcoef(y, called, **by),
        "precision": sk.precision_score(y, called, **macro),
        "recall": sk.recall_score(y, called, **macro),
        "specificity": np.mean([sk.recall_score(y != c, called != c, **by) for c in classes]),
        "npv": np.mean([sk.precision_score(y != c, called != c, **by) for c in classes]),
        "f1": sk.f1_score(y, called, **macro),
        "fbeta": sk.fbeta_score(y, called, beta=2, **macro),
        "cost": (sk.confusion_matrix(y, called, normalize="all", **by) * costs).sum(),
        "roc_auc": per_class(sk.roc_auc_score, lambda c: chances[:, c]),
        "average_precision": per_class(sk.average_precision_score, lambda c: chances[:, c]),
        "log_loss": sk.log_loss(y, chances, **by),
        "brier": sk.brier_score_loss(y, chances, **by),
    }
    if n_classes == 2:
        outcome, chance = y == rows.positive, chances[:, rows.positive]
        false, true, _ = sk.roc_curve(outcome, chance, drop_intermediate=False, **by)
        expected["sensitivity_at"] = true[false <= 0.1 + 1e-12].max()
        expected["specificity_at"] = 1 - false[true >= 0.9 - 1e-12].min()
        scaled = None if weights is None else 1000 * rows.weights + 1e-12
        glm = {"family": sm.families.Binomial(), "var_weights": scaled}
        slope = sm.GLM(outcome, sm.add_constant(logit(chance)), **glm).fit()
        shift = sm.GLM(outcome, np.ones(N), offset=logit(chance), **glm).fit()
        expected["calibration_slope"] = slope.params[1]
        expected["calibration_intercept"] = shift.params[0]
    assert_scores(expected, *made)


@pytest.mark.parametrize("weights", [None, "whole", "real"])
def test_metrics_of_numbers_equal_scikit_learns(weights):
    rows, _, predicted, _ = made = case(0, weights)
    functions = {
        "rmse": sk.root_mean_squared_error,
        "mse": sk.mean_squared_error,
        "mae": sk.mean_absolute_error,
        "r2": sk.r2_score,
        "mape": sk.mean_absolute_percentage_error,
        "rmsle": sk.root_mean_squared_log_error,
        "median_absolute_error": sk.median_absolute_error,
        "poisson_deviance": sk.mean_poisson_deviance,
        "gamma_deviance": sk.mean_gamma_deviance,
        "pinball": lambda *given, **by: sk.mean_pinball_loss(*given, alpha=0.9, **by),
    }
    expected = {n: f(rows.y, predicted, sample_weight=rows.weights) for n, f in functions.items()}
    if weights is None:
        expected["spearman"] = spearmanr(rows.y, predicted).statistic
    assert_scores(expected, *made)


def test_net_benefit_equals_dcurves():
    dcurves = pytest.importorskip("dcurves")
    rows, _, called, chances = case(2, None, seed=1)
    thresholds = np.array([0.1, 0.25, 0.5, 0.7])  # 0.25 and 0.5 are among the probabilities
    frame = pd.DataFrame({"y": rows.y, "risk": chances[:, 1]})
    table = dcurves.dca(frame, "y", ["risk"], thresholds.tolist()).groupby("model")["net_benefit"]
    model, treat_all = decision_curve(rows.y == 1, chances[:, 1], thresholds)
    assert model == pytest.approx(table.get_group("risk").to_numpy())
    assert treat_all == pytest.approx(table.get_group("all").to_numpy())

    weighted = case(2, "real", seed=1)[0]
    for some in (rows, weighted):
        curve, _ = decision_curve(some.y == 1, chances[:, 1], thresholds, some.weights)
        for threshold, point in zip(thresholds, curve, strict=True):
            (metric,) = metrics_for([{"net_benefit": {"threshold": threshold}}], some).values()
            assert score_split(metric, some, called, chances) == pytest.approx(point)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_a_whole_weight_counts_as_so_many_rows(n_classes):
    rows, metrics, predicted, scores = case(n_classes, "whole")
    plain, plain_metrics, *_ = case(n_classes, None)
    copies = np.repeat(np.arange(N), rows.weights.astype(int))
    copied = plain.take(copies), predicted[copies], None if scores is None else scores[copies]
    expected = {name: score_split(metric, *copied) for name, metric in plain_metrics.items()}
    assert_scores(expected, rows, metrics, predicted, scores)


def layout_of(rows, predicted, scores, repeats):
    folds = [np.random.default_rng(repeat).permutation(N) % 3 for repeat in range(repeats)]
    row = np.concatenate([np.argsort(fold, kind="stable") for fold in folds])
    fold, repeat = np.concatenate([np.sort(one) for one in folds]), np.repeat(range(repeats), N)
    made = predicted[row], None if scores is None else scores[row]
    partitions = [Partition(one, np.zeros(N, int)) for one in folds]
    return Layout(rows, partitions, Predictions(repeat, fold, row, *made, "prob"), 0)


FAMILIES = {"by_split": 2, "by_repeat": 2, "without_each_fold": 2, "resampled": 1}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_each_subset_of_a_family_is_scored_as_on_its_own(n_classes, family):
    rows, metrics, predicted, scores = case(n_classes, "real")
    layout = layout_of(rows, predicted, scores, FAMILIES[family])
    sample = getattr(layout, family)
    subsets = [layout.predictions.row[members] for members in sample.subsets.members()][:6]
    for name, metric in metrics.items():
        is_one_step = name == "calibration_slope" and family in ("without_each_fold", "resampled")
        if name.endswith("_train") or is_one_step:
            continue
        alone = [
            score_split(metric, rows.take(s), predicted[s], None if scores is None else scores[s])
            for s in subsets
        ]
        assert metric.compute(sample)[:6] == pytest.approx(alone, abs=1e-9, nan_ok=True), name


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_weights_of_one_change_nothing(n_classes):
    (plain, metrics, *made), ones = case(n_classes, None), case(n_classes, "ones")[0]
    for family, repeats in FAMILIES.items():
        samples = [getattr(layout_of(rows, *made, repeats), family) for rows in (plain, ones)]
        for name, metric in metrics.items():
            np.testing.assert_allclose(*map(metric.compute, samples), atol=1e-12, err_msg=name)


def test_the_training_mean_is_weighted():
    rows, metrics, predicted, _ = case(0, "real")
    layout = layout_of(rows, predicted, None, 1)
    train, test = layout.partitions[0].train(0), layout.partitions[0].test(0)
    mean = np.average(rows.y[train], weights=rows.weights[train])
    errors = [rows.weights[test] @ np.abs(rows.y[test] - to) for to in (predicted[test], mean)]
    assert metrics["rae_train"].compute(layout.by_split)[0] == pytest.approx(errors[0] / errors[1])


def test_influences_follow_the_exact_weighted_resamples(monkeypatch):
    rows, metrics, *made = case(2, "whole")
    exact = metrics["roc_auc"].compute(layout_of(rows, *made, 1).resampled)
    monkeypatch.setattr(ranking, "_MOST_EXACT_WORK", 0)
    linear = metrics["roc_auc"].compute(layout_of(rows, *made, 1).resampled)
    assert np.corrcoef(exact, linear)[0, 1] > 0.97
    assert linear.std() == pytest.approx(exact.std(), rel=0.1)


def test_weights_leave_no_rounding_error_where_a_share_is_undefined():
    rows, metrics, called, chances = case(2, "real", seed=1)
    in_first_fold = layout_of(rows, called, chances, 1).partitions[0].test_fold == 0
    y = np.where(in_first_fold, rows.y, 1)
    rows = Rows(rows.task, y, rows.classes, 1, rows.roles)
    rest = layout_of(rows, y, chances, 1).without_each_fold
    for name in ("specificity", "npv", "kappa", "mcc", "roc_auc"):
        assert np.isnan(metrics[name].compute(rest)).tolist() == [True, False, False], name
