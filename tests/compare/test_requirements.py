"""`require`: what passes, what is refused, and what the verdict says."""

from dataclasses import replace

import pytest
from scipy import stats
from score.builders import HOLDOUT, evaluation_of, predict, random_rows, summaries_of

from foldwise.compare import compare_dataset
from foldwise.compare.records import records
from foldwise.compare.requirements import check_requirements, requirement_rows
from foldwise.compare.verdict.whole import complete_verdicts
from foldwise.config.load import Overrides, configure
from foldwise.config.requirements import Requirement
from foldwise.errors import InputError
from foldwise.score import summarise
from foldwise.tables import build_table, joined_tables

METRICS = ["accuracy", "error", "roc_auc", "selection_rate", "calibration_slope"]


@pytest.fixture(scope="module")
def study():
    evaluation = evaluation_of(random_rows(600), METRICS, folds=5, repeats=1)
    summaries = summaries_of(evaluation, good=2.0, poor=0.5, fair=1.15)
    return evaluation, summaries, compare_dataset(evaluation, summaries)


def judged(study, *entries, **more_tables):
    evaluation, summaries, tables = study
    requirements = [Requirement(**entry) for entry in entries]
    check_requirements(requirements, {"data": evaluation})
    return requirement_rows(requirements, evaluation, summaries, tables | more_tables)


def verdict(tables, rows):
    return complete_verdicts(tables | {"requirements": build_table("requirements", rows)})


def estimate_of(study, model, metric):
    [row] = records(study[2]["metrics"].query("model == @model and metric == @metric"))
    return row


@pytest.mark.parametrize(("metric", "key"), [("accuracy", "at_least"), ("error", "at_most")])
def test_a_bound_is_passed_only_by_the_whole_interval(study, metric, key):
    row = estimate_of(study, "good", metric)
    bounds = [row["lower"] - 0.001, row["estimate"], row["upper"] + 0.001]
    bounds = bounds if key == "at_least" else bounds[::-1]
    found = judged(study, *({"model": "good", "metric": metric, key: b} for b in bounds))
    assert [r["status"] for r in found] == ["passed", "not shown", "failed"]
    assert [r["passed"] for r in found] == [True, False, False]
    assert [found[0][end] for end in ("lower", "upper")] == [row["lower"], row["upper"]]


@pytest.mark.parametrize("metric", ["accuracy", "error", "auc", "calibration_slope"])
def test_a_lead_is_positive_for_the_better_model_in_any_direction(study, metric):
    # The slope of `good` is far above 1, and that of `fair` is near it.
    better, worse = ("fair", "good") if metric == "calibration_slope" else ("good", "poor")
    pair = {"metric": metric, "model": worse, "no_worse_than": better}
    turned = {"metric": metric, "model": better, "no_worse_than": worse}
    behind, ahead = judged(study, pair, turned)
    scale = study[0].metrics[behind["metric"]]
    good, poor = (estimate_of(study, m, behind["metric"])["estimate"] for m in (better, worse))
    assert ahead["estimate"] == pytest.approx(scale.merit(good) - scale.merit(poor))
    assert (ahead["status"], behind["status"]) == ("passed", "failed")
    assert (behind["lower"], behind["upper"]) == (-ahead["upper"], -ahead["lower"])
    margins = -behind["estimate"], 0.001 - behind["lower"]
    found = judged(study, *(pair | {"margin": margin} for margin in margins))
    assert [row["status"] for row in found] == ["not shown", "passed"]


def test_models_that_never_disagree_may_differ_by_the_binomial_bound():
    evaluation = evaluation_of(random_rows(400), ["accuracy"], folds=5, repeats=1)
    summaries = [summarise(evaluation, name, predict(evaluation)) for name in ("new", "old")]
    same = evaluation, summaries, compare_dataset(evaluation, summaries)
    pair = {"model": "new", "no_worse_than": "old"}
    tight, loose = judged(same, pair | {"margin": 0.005}, pair | {"margin": 0.01})
    assert tight["lower"] == pytest.approx(-stats.binomtest(0, 400).proportion_ci().high)
    assert (tight["status"], loose["status"]) == ("not shown", "passed")


def test_a_perfect_score_on_few_rows_is_not_taken_for_certain():
    evaluation = evaluation_of(random_rows(60), ["roc_auc"], **HOLDOUT)
    summaries = summaries_of(evaluation, perfect=12)
    perfect = evaluation, summaries, compare_dataset(evaluation, summaries)
    [row] = judged(perfect, {"model": "perfect", "at_least": 0.95})
    assert (row["estimate"], row["status"]) == (1, "not shown")


def test_a_model_without_a_score_never_passes(study):
    models = [{"model": "crashed", "status": "failed"}, {"model": "unfit", "status": "skipped"}]
    found = judged(
        study,
        *({"model": model, "at_least": 0.1} for model in ("crashed", "unfit", "unused")),
        {"model": "good", "no_worse_than": "crashed", "margin": 0.5},
        models=build_table("models", models),
    )
    assert [(row["status"], row["note"]) for row in found] == [
        ("failed", "crashed failed."),
        ("failed", "unfit was skipped."),
        ("failed", "unused is not run on this data."),
        ("not shown", "crashed failed."),
    ]
    assert "Failed: crashed must have accuracy of at least 10%. crashed failed." in list(
        verdict(study[2], found)["text"]
    )


def test_scores_that_a_check_undermines_show_nothing(study):
    checks = build_table("checks", [{"check": "leak", "undermines": True}])
    [row] = judged(study, {"model": "good", "at_least": 0.6}, checks=checks)
    assert row["status"] == "not shown" and "leak" in row["note"]


def test_the_verdict_opens_with_what_is_not_met_and_tells_the_two_kinds_apart(study):
    own = estimate_of(study, "good", "accuracy")
    rows = judged(
        study,
        {"model": "good", "at_least": 0.6},
        {"model": "good", "at_least": round(own["estimate"], 2)},
        {"model": "poor", "no_worse_than": "good", "margin": 0.01},
    )
    texts = list(verdict(study[2], rows)["text"])
    assert texts[0] == "2 of 3 requirements are not met."
    assert texts[1].startswith("Not shown: good must have accuracy of at least")
    assert f"It has {own['estimate']:.1%} (95% interval {100 * own['lower']:.1f} to" in texts[1]
    lead, lower, upper = (-100 * rows[2][key] for key in ("estimate", "upper", "lower"))
    assert texts[2] == (
        "Failed: poor must have accuracy at most 1 percentage point worse than good. It is behind "
        f"by {lead:.1f} percentage points (95% interval {lower:.1f} to {upper:.1f})."
    )
    assert sum(text.startswith("Passed: good") for text in texts[3:]) == 1
    assert "equirement" not in " ".join(complete_verdicts(study[2])["text"])


def test_with_several_datasets_the_verdict_across_them_names_each_miss(study):
    evaluation, summaries, tables = study
    other = replace(evaluation, dataset="other")
    other_study = other, summaries, compare_dataset(other, summaries)
    entries = (
        {"model": "good", "at_least": 0.6},
        {"model": "poor", "at_least": 0.9, "dataset": "other"},
    )
    rows = [*judged(study, *entries), *judged(other_study, *entries)]
    found = verdict(joined_tables([tables, other_study[2]]), rows)
    first, second, *_ = found.loc[found["dataset"].isna(), "text"]
    assert first == "1 of 3 requirements is not met." and second.startswith("other: Failed: poor")


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"metric": "acuracy", "at_least": 0.5}, "Did you mean 'accuracy'"),
        ({"metric": "recall", "at_least": 0.5}, "Add it to `metrics`"),
        ({"metric": "rmse", "at_most": 0.5}, "rmse does not suit data"),
        ({"at_least": 80}, "For 80%, write 0.8"),
        ({"metric": "error", "at_most": 1}, "For 1%, write 0.01"),
        ({"no_worse_than": "poor", "margin": 1}, "For 1%, write 0.01"),
        ({"metric": "error", "at_least": 0.1}, "lower error is better.*`at_most`"),
        ({"at_most": 0.9}, "higher accuracy is better.*`at_least`"),
        ({"metric": "selection_rate", "no_worse_than": "poor"}, "Use `at_least` or `at_most`"),
    ],
)
def test_what_cannot_be_meant_is_refused(study, entry, message):
    with pytest.raises(InputError, match=message):
        judged(study, {"model": "good"} | entry)


def test_a_metric_without_one_direction_takes_either_bound(study):
    entries = [
        {"model": "good", "metric": "selection_rate"} | b
        for b in ({"at_least": 0.2}, {"at_most": 0.8})
    ]
    assert [row["passed"] for row in judged(study, *entries)] == [True, True]


def test_one_number_cannot_serve_different_primary_metrics(study):
    both = {
        "data": study[0],
        "heights": replace(evaluation_of(random_rows(40, 0)), dataset="heights"),
    }
    check_requirements([Requirement(model="a", no_worse_than="b")], both)
    with pytest.raises(InputError, match=r"different primary metrics \(accuracy and rmse\)"):
        check_requirements([Requirement(model="a", no_worse_than="b", margin=0.01)], both)


@pytest.mark.parametrize(
    ("entry", "kept", "message"),
    [
        ({"model": "tre", "at_least": 0.5}, None, r"Did you mean 'tree'\? \(require.0\)"),
        ({"model": "tree", "no_worse_than": "knn"}, ["tree"], "no model 'knn'"),
        ({"model": "tree", "at_least": 0.5, "dataset": "irs"}, None, "no dataset 'irs'"),
        ({"model": "tree"}, None, "Give one of"),
        ({"model": "tree", "at_least": 0.5, "margin": 0.1}, None, "`margin` goes with"),
        ({"model": "tree", "no_worse_than": "tree"}, None, "not with itself"),
        ({"model": "tree", "no_worse_than": "knn", "margin": -1}, None, "greater than or equal"),
    ],
)
def test_the_config_refuses_wrong_entries(tmp_path, entry, kept, message):
    settings = {"datasets": {"iris": {"builtin": "iris"}}, "require": entry}
    with pytest.raises(InputError, match=message):
        configure(settings, Overrides(models=kept), tmp_path)
