"""Whole families of subsets are scored at once. Each must equal scoring its rows alone."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from score.builders import HOLDOUT, evaluation_of, predict, random_rows
from support import reference

from foldwise.domain import Partition, Predictions, Rows
from foldwise.errors import InputError
from foldwise.score import METRICS, check_evaluation, score_split, summarise
from foldwise.score.formulas import ranking
from foldwise.score.samples.layout import Layout

NEEDS_TRAINING_ROWS = ("rrse_train", "rae_train")


def plain_score(name, rows, made, chosen):
    scores = None if made.scores is None else made.scores[chosen]
    return score_split(METRICS[name], rows.take(made.row[chosen]), made.predicted[chosen], scores)


@pytest.mark.parametrize("n_classes", [0, 2, 4])
@pytest.mark.parametrize("n", [23, 260])
def test_scores_estimates_and_pseudo_values(n_classes, n):
    rows = random_rows(n, n_classes)
    evaluation = evaluation_of(rows, "all", folds=4, repeats=2, stratify=False)
    predictions = predict(evaluation)
    made = predictions["main"]
    summary = pickle.loads(pickle.dumps(summarise(evaluation, "m", predictions)))
    splits = [(made.repeat == r, made.fold == f) for r in range(2) for f in range(4)]
    for name, evidence in summary.evidence.items():
        if name in NEEDS_TRAINING_ROWS or (name == "calibration_slope" and n < 100):
            continue
        scores = [plain_score(name, rows, made, repeat & fold) for repeat, fold in splits]
        assert evidence.scores == pytest.approx(scores, nan_ok=True), name
        if not METRICS[name].pooled:
            assert evidence.estimate == pytest.approx(np.nanmean(scores)), name
            continue
        whole = np.array([plain_score(name, rows, made, repeat) for repeat, _ in splits])
        rest = np.array([plain_score(name, rows, made, repeat & ~fold) for repeat, fold in splits])
        assert evidence.estimate == pytest.approx(whole.mean()), name
        one_step = 0.1 if name == "calibration_slope" else None
        assert evidence.pseudo_values == pytest.approx(4 * whole - 3 * rest, abs=one_step), name


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("groups", [None, np.arange(150) // 5])
def test_a_resample_is_scored_like_its_repeated_rows(n_classes, groups):
    rows = random_rows(150, n_classes, **({} if groups is None else {"groups": groups}))
    rows = rows if n_classes else replace(rows, y=rows.y + 50)  # where every metric is defined
    evaluation = evaluation_of(rows, "all", **HOLDOUT)
    predictions = predict(evaluation)
    made = predictions["main"]
    resamples = Layout(rows, evaluation.partitions["main"], made, 0).resampled.subsets
    for name, evidence in summarise(evaluation, "m", predictions).evidence.items():
        if name in (*NEEDS_TRAINING_ROWS, "calibration_slope"):
            continue
        assert evidence.n_units == (50 if groups is None else len(set(groups[made.row])))
        for index in range(3):
            copies = resamples.copies[index, resamples.unit_of_row].astype(int)
            expected = plain_score(name, rows, made, np.repeat(np.arange(len(copies)), copies))
            assert evidence.replicates[index] == pytest.approx(expected), name


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_ranking_shortcut_for_large_test_sets_follows_the_bootstrap(monkeypatch, n_classes):
    evaluation = evaluation_of(
        random_rows(3000, n_classes), ["roc_auc", "average_precision"], **HOLDOUT
    )
    exact = summarise(evaluation, "m", predict(evaluation)).evidence
    monkeypatch.setattr(ranking, "_MOST_EXACT_WORK", 0)
    for name, quick in summarise(evaluation, "m", predict(evaluation)).evidence.items():
        gaps = quick.replicates - exact[name].replicates
        assert 0 < abs(gaps).mean() < 0.1 * exact[name].replicates.std()


def test_bundled_rows_give_the_binomial_spread():
    evaluation = evaluation_of(random_rows(15_000), ["accuracy"], **HOLDOUT)
    found = summarise(evaluation, "m", predict(evaluation)).evidence["accuracy"]
    spread = np.sqrt(found.estimate * (1 - found.estimate) / 5000)
    assert found.replicates.std() == pytest.approx(spread, rel=0.08)


@pytest.mark.parametrize("case", reference("regression_metrics")["real"])
def test_the_train_metrics_equal_wekas(case):
    n = len(case["actual"])
    rows = Rows("regression", np.r_[case["actual"], case["train_mean"] - 1, case["train_mean"] + 1])
    split = Partition(np.r_[np.zeros(n, int), -1, -1], np.zeros(n + 2, int))
    evaluation = evaluation_of(rows, list(NEEDS_TRAINING_ROWS), **HOLDOUT)
    made = Predictions(*np.zeros((2, n), int), np.arange(n), np.array(case["predicted"]))
    summary = summarise(replace(evaluation, partitions={"main": [split]}), "m", {"main": made})
    found = [100 * evidence.estimate for evidence in summary.evidence.values()]
    assert found == pytest.approx([case["weka"]["RRSE_percent"], case["weka"]["RAE_percent"]])


def test_training_sizes_and_means_follow_the_partition():
    rows = random_rows(60, 0, times=np.arange(60))
    evaluation = evaluation_of(rows, ["rae_train"], scheme="temporal", folds=4)
    predictions, (splits,) = predict(evaluation), evaluation.partitions["main"]
    summary, made = summarise(evaluation, "m", predictions), predictions["main"]
    for fold in range(4):
        train, actual = rows.y[splits.train(fold)], rows.y[splits.test(fold)]
        error = abs(made.predicted[made.fold == fold] - actual).sum()
        assert summary.splits.n_train[fold] == len(train)
        expected = error / abs(actual - train.mean()).sum()
        assert summary.evidence["rae_train"].scores[fold] == pytest.approx(expected)


def test_leave_one_out_pools_everything():
    for n_classes, name in ((0, "rmse"), (2, "roc_auc")):
        evaluation = evaluation_of(random_rows(30, n_classes), scheme="loo")
        predictions = predict(evaluation)
        expected = plain_score(name, evaluation.rows, predictions["main"], slice(None))
        found = summarise(evaluation, "m", predictions).evidence[name]
        assert found.pooled and found.estimate == pytest.approx(expected)


@pytest.mark.parametrize(
    ("test", "rows", "options", "cause"),
    [
        ("mcnemar", random_rows(40), {}, "one test set"),
        ("mcnemar", random_rows(40, 0), HOLDOUT, "accuracy or error"),
        ("mcnemar", random_rows(40, groups=np.arange(40) // 2), HOLDOUT, "independent rows"),
        ("delong", random_rows(40, 3), HOLDOUT, "two classes"),
        ("corrected_t", random_rows(40), HOLDOUT, "several folds"),
        ("repeated_t", random_rows(40), {"repeats": 1}, "two repeats"),
        ("calibrated_t", random_rows(40), HOLDOUT, "several folds"),
        ("five_by_two", random_rows(40, times=np.arange(40)), {"scheme": "temporal"}, "shuffles"),
    ],
)
def test_a_test_that_cannot_apply_is_refused(test, rows, options, cause):
    with pytest.raises(InputError, match=cause):
        check_evaluation(evaluation_of(rows, comparison={"test": test}, **options))
