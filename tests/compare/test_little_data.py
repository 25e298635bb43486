"""No winner and no equivalence from what cannot show one."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from compare.imported_frames import compare_predictions
from scipy import stats
from score.builders import evaluation_of, predict, random_rows, summaries_of

from foldwise.compare import compare_dataset
from foldwise.compare.inference.rank_tests import wilcoxon
from foldwise.config.comparison import Comparison
from foldwise.domain import Rows
from foldwise.errors import InputError
from foldwise.imported.scores import compare_scores
from foldwise.score import summarise


def judged(evaluation, **predictors):
    made = predict(evaluation)["main"]
    summaries = [
        summarise(evaluation, name, {"main": replace(made, predicted=predictor(made))})
        for name, predictor in predictors.items()
    ]
    tables = compare_dataset(evaluation, summaries)
    return tables["comparisons"].iloc[0], " ".join(tables["verdicts"].text)


@pytest.mark.parametrize(("n_rows", "winner"), [(4, None), (10, None), (12, "perfect")])
def test_a_constant_lead_has_the_exact_p_of_its_rows(n_rows, winner):
    evaluation = evaluation_of(random_rows(n_rows), ["accuracy"], folds=n_rows // 2)
    y, exact = evaluation.rows.y, stats.binomtest(0, n_rows // 2).pvalue
    models = {"perfect": lambda made: y[made.row], "lazy": lambda made: made.row * 0}
    pair, _ = judged(evaluation, **models)
    assert exact <= pair.p_value < 1.5 * exact  # the default also sees the variance of the rows
    pair, _ = judged(replace(evaluation, comparison=Comparison(test="one_repeat_t")), **models)
    assert pair.p_value == pytest.approx(exact)
    assert (None if pd.isna(pair.winner) else pair.winner) == winner
    assert pd.isna(pair.p_a_better) == (winner is None)


@pytest.mark.parametrize(("n_rows", "is_equivalent"), [(20, False), (300, True)])
def test_two_perfect_scores_are_equivalent_only_on_many_rows(n_rows, is_equivalent):
    evaluation = evaluation_of(random_rows(n_rows), ["accuracy"])
    truth = dict.fromkeys("ab", lambda made: evaluation.rows.y[made.row])
    pair, text = judged(evaluation, **truth)
    assert pair.p_value == 1
    assert ("equivalent" in text) == is_equivalent and "nan" not in text


def test_a_perfect_auc_on_six_positives_has_the_exact_rank_sum_p():
    y = (np.arange(200) < 6).astype(int)
    evaluation = evaluation_of(
        Rows("classification", y, ("n", "p"), 1), ["roc_auc"], folds=3, repeats=2
    )
    made = predict(evaluation)["main"]
    scores = {"perfect": np.eye(2)[y[made.row]], "blind": np.full_like(made.scores, 0.5)}
    summaries = [
        summarise(evaluation, name, {"main": replace(made, scores=own)})
        for name, own in scores.items()
    ]
    pair = compare_dataset(evaluation, summaries)["comparisons"].iloc[0]
    exact = stats.mannwhitneyu(range(6), range(6, 200), method="exact").pvalue
    assert pair.p_value == pytest.approx(exact) and pair.winner == "perfect"


def test_recall_on_four_positive_rows_has_mcnemars_p():
    actual = ["p"] * 4 + ["n"] * 16
    frame = pd.DataFrame({"actual": actual, "a": actual, "b": ["p"] + ["n"] * 19})
    pair = compare_predictions(frame, "d", Comparison(), metrics=["recall"])["comparisons"].iloc[0]
    assert pair.p_value == pytest.approx(0.25) and pd.isna(pair.winner)


def test_two_given_scores_name_no_winner():
    frame = pd.DataFrame({"fold": [0, 1], "a": [0.9, 0.8], "b": [0.8, 0.7]})
    tables = compare_scores(frame, "d", Comparison(), metrics=["accuracy"])
    assert tables["comparisons"].p_value[0] == 0.5
    assert tables["verdicts"].text.str.contains("the folds of 2-fold").any()


def test_wilcoxon_with_ties_stays_above_the_least_exact_p():
    assert wilcoxon(np.full(5, 0.1))[1] == 0.0625


def test_the_training_mean_has_no_correlation():
    evaluation = evaluation_of(random_rows(60, 0), ["correlation"], repeats=1, stratify=False)
    made, [split] = predict(evaluation)["main"], evaluation.partitions["main"]
    means = np.array([evaluation.rows.y[split.train(fold)].mean() for fold in range(10)])
    summary = summarise(evaluation, "mean", {"main": replace(made, predicted=means[made.fold])})
    found = summary.evidence["correlation"]
    assert np.isnan(found.estimate) and "do not vary" in found.note


def test_the_verdict_tells_of_pooling_over_groups_of_one_class():
    groups = np.arange(60) // 5
    rows = Rows("classification", groups % 2, ("a", "b"), 1, roles={"groups": groups})
    evaluation = evaluation_of(rows, ["roc_auc"], scheme="loo")
    text = " ".join(compare_dataset(evaluation, summaries_of(evaluation, a=1))["verdicts"].text)
    assert "biased against a on this metric" in text


def test_a_small_training_fraction_does_not_widen_the_interval():
    evaluation = evaluation_of(random_rows(200, 0), ["mae"], curve=[0.05], repeats=1)
    main = predict(evaluation)["main"]
    summary = summarise(evaluation, "m", dict.fromkeys(evaluation.partitions, main))
    curve = compare_dataset(evaluation, [summary])["learning_curves"]
    assert list(curve.n_train) == [9, 180] and curve.lower[0] == curve.lower[1]


def test_negated_losses_are_refused_and_a_stray_class_is_told():
    negated = pd.DataFrame({"a": [-1.0, -1.2, -1.1], "b": [-5.0, -5.1, -4.9]})
    with pytest.raises(InputError, match="change their sign"):
        compare_scores(negated, "d", Comparison(), metrics=["rmse"])
    frame = pd.DataFrame({"actual": list("pnpn"), "a": list("pnpn"), "b": [*"pnp", "unsure"]})
    told = " ".join(compare_predictions(frame, "d", Comparison())["verdicts"].text)
    assert "'unsure' is predicted but never occurs" in told
