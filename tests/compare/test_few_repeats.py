"""The default test where there are no extra fits."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from score.builders import evaluation_of, predict, random_rows, summaries_of
from sklearn.metrics import roc_auc_score

from foldwise.compare import compare_dataset
from foldwise.config.comparison import Comparison
from foldwise.score import summarise


def total_error(y_true, y_pred):
    return np.abs(y_true - y_pred).sum()


def with_errors(evaluation, model, errors):
    main = predict(evaluation)["main"]
    predicted = (evaluation.rows.y + errors)[main.row]
    return summarise(evaluation, model, {"main": replace(main, predicted=predicted)})


def under(test, evaluation, summaries):
    return compare_dataset(replace(evaluation, comparison=Comparison(test=test)), summaries)


def test_a_lead_that_3000_rows_show_is_found_in_three_folds():
    evaluation = evaluation_of(random_rows(3000, 0), ["rmse"], folds=3, repeats=1)
    random, missed = np.random.default_rng(0), []
    for _ in range(20):
        errors = random.normal(size=(2, 3000)) * [[10], [11.5]]
        summaries = [with_errors(evaluation, *one) for one in zip("ab", errors, strict=True)]
        assert under("auto", evaluation, summaries)["comparisons"].winner[0] == "a"
        missed.append(under("corrected_t", evaluation, summaries)["comparisons"].p_value[0] > 0.05)
    assert any(missed)


def test_five_folds_that_agree_by_chance_do_not_narrow_the_interval():
    evaluation = evaluation_of(random_rows(300), ["roc_auc"], folds=5, repeats=1)
    made = [predict(evaluation, seed=seed) for seed in range(40)]
    summaries = [summarise(evaluation, "m", one) for one in made]
    calmest = np.argmin([one.evidence["roc_auc"].scores.std() for one in summaries])
    main = made[calmest]["main"]
    of_rows = stats.bootstrap(
        (evaluation.rows.y[main.row], main.scores[:, 1]),
        roc_auc_score,
        paired=True,
        n_resamples=300,
        method="percentile",
        random_state=0,
    ).standard_error
    tables = {
        test: under(test, evaluation, [summaries[calmest]]) for test in ("auto", "corrected_t")
    }
    new, old = (one["metrics"].eval("upper - estimate")[0] for one in tables.values())
    assert old < 1.96 * of_rows
    assert new == pytest.approx(1.98 * 2**0.5 * of_rows, rel=0.15)
    assert tables["auto"]["metrics"].interval_method[0] == "few_repeats_t"
    assert "With few repeats, the intervals are rough." in set(tables["auto"]["verdicts"].text)


def test_folds_that_differ_like_sites_keep_their_few_degrees_of_freedom():
    evaluation = evaluation_of(random_rows(2000, 0), ["mae"], folds=4, repeats=1)
    of_fold = np.array([0, 1, 2, 5])[evaluation.partitions["main"][0].test_fold]
    noise = np.random.default_rng(0).random(2000)
    summaries = [with_errors(evaluation, "a", of_fold + noise), with_errors(evaluation, "b", noise)]
    new, old = (under(t, evaluation, summaries)["comparisons"] for t in ("auto", "corrected_t"))
    assert new.upper[0] == pytest.approx(old.upper[0], rel=0.01)


@pytest.mark.parametrize("step", [0, 0.1])
def test_a_threshold_that_differs_between_splits_is_warned_of(step):
    evaluation = evaluation_of(random_rows(300), ["recall", "roc_auc"], folds=5, repeats=1)
    main = predict(evaluation)["main"]
    main = replace(main, predicted=(main.scores[:, 1] >= 0.3 + step * main.fold).astype(int))
    tables = compare_dataset(evaluation, [summarise(evaluation, "m", {"main": main})])
    recall, auc = tables["metrics"].note_codes
    assert ("tuned_threshold" in recall) == (step > 0) and "tuned_threshold" not in auc
    assert ("unseen_training" in recall) == (step == 0) and "unseen_training" not in auc
    assert tables["verdicts"].text.str.contains("test: calibrated_t").any() == (step > 0)


def test_a_metric_that_is_a_sum_is_not_scored_on_resamples_of_another_size():
    total = {"total": {"metric": f"{__name__}.total_error", "higher_is_better": False}}
    evaluation = evaluation_of(random_rows(200, 0), ["mae", total], repeats=1)
    tables = compare_dataset(evaluation, summaries_of(evaluation, a=1))
    assert list(tables["metrics"].interval_method) == ["few_repeats_t", "one_repeat_t"]
