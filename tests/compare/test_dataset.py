from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats
from score.builders import HOLDOUT, evaluation_of, predict, random_rows, summaries_of

from foldwise.compare import compare_dataset
from foldwise.domain import Rows
from foldwise.score import METRICS, summarise
from foldwise.stats.binomial import binomial_interval
from foldwise.tables import TABLES

SMALL = {"folds": 5, "repeats": 2}
DESIGNS = [
    SMALL,
    HOLDOUT,
    {"scheme": "holdout", "repeats": 4},
    {"scheme": "loo"},
    SMALL | {"comparison": {"test": "conservative_z"}},
    SMALL | {"comparison": {"test": "five_by_two"}},
    SMALL | {"comparison": {"test": "repeated_t"}},
    SMALL | {"comparison": {"test": "calibrated_t"}},
]


def tables_for(evaluation, **skills):
    return compare_dataset(evaluation, summaries_of(evaluation, **skills))


def changed(evaluation, **fields):
    made = replace(predict(evaluation)["main"], **fields)
    return summarise(evaluation, "changed", {"main": made})


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("options", DESIGNS)
def test_what_holds_for_every_design(options, n_classes):
    rows = random_rows(90, n_classes)
    rows = rows if n_classes else replace(rows, y=rows.y + 50)  # where every metric is defined
    evaluation = evaluation_of(rows, "all", **options)
    summaries = summaries_of(evaluation, baseline=0.2, good=1.2)
    summaries.append(replace(summaries[1], model="twin"))
    tables = compare_dataset(evaluation, summaries)
    for row in tables["metrics"].dropna(subset="estimate").itertuples():
        least, most = METRICS[row.metric].range
        assert least <= row.lower <= row.estimate <= row.upper <= most, row

    pairs = tables["comparisons"].dropna(subset="difference")
    twins = pairs[pairs.model_a == "good"]
    assert (twins.p_value == 1).all() and (twins.difference == 0).all()
    assert twins.winner.isna().all() and len(twins) >= 10
    assert (pairs.winner.notna() <= (pairs.p_adjusted < 0.05)).all()
    totals = pairs.p_a_better + pairs.p_equivalent + pairs.p_b_better
    agree_on_few_rows = (pairs.model_a == "good") & pairs.note.str.contains("Too few rows")
    assert np.allclose(totals[~agree_on_few_rows], 1)
    won = pairs[(pairs.model_a == "baseline") & (pairs.winner == pairs.model_b)]
    beating = tables["baselines"].query("beats_baseline")
    assert set(zip(won.metric, won.winner, strict=True)) == set(
        zip(beating.metric, beating.model, strict=True)
    )

    swapped = compare_dataset(evaluation, summaries[::-1])
    flipped = swapped["comparisons"].rename(
        columns={"model_a": "model_b", "model_b": "model_a", "lower": "upper", "upper": "lower"}
        | {"p_a_better": "p_b_better", "p_b_better": "p_a_better"}
    )
    flipped[["difference", "lower", "upper"]] *= -1
    keys = ["metric", "model_a", "model_b"]
    tidy = [t.drop(columns="statistic").set_index(keys) for t in (flipped, tables["comparisons"])]
    pd.testing.assert_frame_equal(*tidy, check_like=True)
    pd.testing.assert_frame_equal(swapped["leaderboard"], tables["leaderboard"])


@pytest.mark.parametrize("skills", [{}, {"baseline": 1}, {"a": 1}, {"a": 1, "baseline": 1}])
@pytest.mark.parametrize("n_classes", [0, 2])
def test_tables_keep_their_columns_and_types(skills, n_classes):
    tables = tables_for(evaluation_of(random_rows(30, n_classes), **SMALL), **skills)
    assert len(tables) == 11 and len(tables["verdicts"])
    for name, table in tables.items():
        assert list(table.dtypes.astype(str).items()) == list(TABLES[name].items())
        nulls = [column.null_count for column in pa.Table.from_pandas(table).columns]
        assert nulls == list(table.isna().sum())


def test_the_corrected_t_interval_and_the_lower_rmse_winning():
    evaluation = evaluation_of(random_rows(100, 0), ["rmse"], {"test": "corrected_t"}, **SMALL)
    tables = tables_for(evaluation, poor=1, good=3)
    scores = tables["scores"].query("model == 'poor'").value
    expected = stats.t.interval(0.95, 9, scores.mean(), np.sqrt((1 / 10 + 1 / 4) * scores.var()))
    assert list(tables["metrics"].loc[0, ["lower", "upper"]]) == pytest.approx(expected)
    row = tables["comparisons"].iloc[0]
    assert row.difference > 0 and row.winner == "good" and row.p_b_better > 0.99
    assert list(tables["leaderboard"].model) == ["good", "poor"]
    assert list(tables["leaderboard"].among_best) == [True, False]


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("options", DESIGNS[:5])
def test_a_perfect_score_has_an_interval_that_ends_at_one(options, n_classes):
    evaluation = evaluation_of(random_rows(60, n_classes), ["accuracy", "recall"], **options)
    tables = tables_for(evaluation, perfect=50)
    assert (tables["metrics"].upper == 1).all() and (tables["metrics"].lower < 0.95).all()
    assert tables["metrics"].lower[0] == tables["binomial"].lower[0]


def test_repeats_add_no_trials():
    tables = tables_for(evaluation_of(random_rows(100), ["accuracy", "recall"]), a=1)
    exact, confusion = tables["binomial"].iloc[0], tables["confusion"]
    right = confusion.query("actual == predicted").mean_count.sum()
    assert (exact.method, exact.trials, exact.successes) == ("exact", 100, round(right))
    assert confusion.mean_count.sum() == pytest.approx(100)
    recall = tables["metrics"].iloc[1]
    assert tables["per_class"].recall[1] == pytest.approx(recall.estimate)
    lower, upper = binomial_interval(round(confusion.mean_count[3]), 50)
    assert recall.lower <= lower and recall.upper >= upper


def test_auc_on_a_fold_of_one_class_is_null_and_counted():
    rows = Rows("classification", (np.arange(40) < 3).astype(int), ("no", "yes"), 1)
    tables = tables_for(evaluation_of(rows, ["roc_auc"], **SMALL), a=1)
    row = tables["metrics"].iloc[0]
    assert row.n_undefined == tables["scores"].value.isna().sum() == 4
    assert row.estimate == pytest.approx(tables["scores"].value.mean())
    assert "4 of 10 splits" in row.note


def test_groups_of_one_class_each_still_get_an_auc():
    groups = np.arange(60) // 5
    rows = Rows("classification", groups % 2, ("no", "yes"), 1, roles={"groups": groups})
    tables = tables_for(evaluation_of(rows, ["roc_auc", "accuracy"], scheme="loo"), a=2, b=0)
    assert list(tables["comparisons"].test) == ["bootstrap", "few_repeats_t"]
    assert tables["metrics"].estimate[0] > 0.8
    assert tables["metrics"].note.str.contains("Approximate").all()
    assert tables["binomial"].note.str.contains("Too narrow").all()


@pytest.mark.parametrize("options", [SMALL, HOLDOUT])
@pytest.mark.parametrize(
    ("fields", "absent"),
    [
        ({"score_kind": "score"}, {"log_loss", "brier"}),
        (
            {"score_kind": None, "scores": None},
            {"log_loss", "brier", "roc_auc", "average_precision"},
        ),
    ],
)
def test_missing_scores_give_null_with_the_reason(fields, absent, options):
    evaluation = evaluation_of(random_rows(90), **options)
    tables = compare_dataset(
        evaluation, [changed(evaluation, **fields), *summaries_of(evaluation, a=1)]
    )
    null = tables["metrics"][tables["metrics"].estimate.isna()]
    assert set(null.metric) == absent and null.note.str.contains("The model gives").all()
    assert set(tables["comparisons"].query("p_value.isna()").metric) == absent


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [SMALL, HOLDOUT])
def test_a_diverged_model_harms_no_other(options):
    evaluation = evaluation_of(random_rows(60, 0), **options)
    wild = changed(evaluation, predicted=predict(evaluation)["main"].predicted * 1e200)
    tables = compare_dataset(evaluation, [wild, *summaries_of(evaluation, a=5, b=0.5)])
    assert list(tables["leaderboard"].model) == ["a", "b", "changed"]
    assert tables["comparisons"].winner[2] == "a"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_classes", [0, 2])
@pytest.mark.parametrize("options", [{"folds": 2, "repeats": 1}, HOLDOUT, {"scheme": "loo"}])
def test_four_rows_give_tables(options, n_classes):
    tables = tables_for(evaluation_of(random_rows(4, n_classes), "all", **options), a=1, b=1)
    assert (tables["metrics"].lower.notna() | tables["metrics"].note.notna()).all()


def test_the_slope_nearer_to_one_wins():
    evaluation = evaluation_of(random_rows(2000), ["calibration_slope"], folds=10, repeats=1)
    chances = predict(evaluation)["main"].scores
    summaries = []
    for model, power in (("timid", 0.3), ("right", 0.85), ("bold", 2)):
        sharpened = chances**power / (chances**power).sum(1, keepdims=True)
        summaries.append(replace(changed(evaluation, scores=sharpened), model=model))
    tables = compare_dataset(evaluation, summaries)
    assert list(tables["comparisons"].winner) == ["right", "bold", "right"]
    assert list(tables["leaderboard"].model) == ["right", "bold", "timid"]


def test_a_learning_curve_ends_at_the_main_estimate():
    tables = tables_for(evaluation_of(random_rows(100), ["accuracy"], curve=[0.5], **SMALL), a=1)
    curve = tables["learning_curves"]
    assert list(curve.fraction) == [0.5, 1] and list(curve.n_train) == [40, 80]
    assert curve.estimate[1] == tables["metrics"].estimate[0]


@pytest.mark.parametrize("stratify", [True, False])
def test_an_interval_that_stratifying_narrows_is_flagged(stratify):
    evaluation = evaluation_of(
        random_rows(300, 0), ["rmse"], {"test": "corrected_t"}, stratify=stratify
    )
    tables = compare_dataset(evaluation, [changed(evaluation, predicted=np.full(3000, 5.0))])
    assert tables["verdicts"].text.str.contains("probably too narrow").any() == stratify
