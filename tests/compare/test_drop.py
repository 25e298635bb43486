"""The drop's interval and verdict, and a seeded miniature of the study of both gates."""

from math import isnan

import pytest
from calibration.gates import CASES, study
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from score.builders import HOLDOUT, evaluation_of, random_rows
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from foldwise.compare.context import context_of
from foldwise.compare.drop import drop_of
from foldwise.compare.verdict.drop import DropVerdict

METRICS = ["accuracy", "error", "roc_auc", "calibration_slope"]
CONTEXT = context_of(evaluation_of(random_rows(100), METRICS, **HOLDOUT))


def row(*values):
    return dict(zip(("estimate", "lower", "upper"), values, strict=True))


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 200), st.integers(0, 50))
def test_on_wilsons_intervals_it_is_newcombes(before, after):
    rows = [
        row(k / n, *proportion_confint(k, n, method="wilson"))
        for k, n in ((before, 200), (after, 50))
    ]
    lower, upper = confint_proportions_2indep(before, 200, after, 50, method="newcomb")
    found, of_loss = (drop_of(CONTEXT, name, *rows) for name in ("accuracy", "error"))
    assert (found["drop_lower"], found["drop_upper"]) == pytest.approx((lower, upper))
    assert (of_loss["drop_lower"], of_loss["drop_upper"]) == pytest.approx((-upper, -lower))


def test_the_best_of_several_gets_more_room_for_its_luck():
    before, after = row(0.8, 0.75, 0.85), row(0.7, 0.7 - 1e-9, 0.7 + 1e-9)
    found = drop_of(CONTEXT, "accuracy", before, after, n_among_best=5)
    widened = 0.05 * stats.norm.isf(0.005) / stats.norm.isf(0.025)
    assert (found["drop_lower"], found["drop_upper"]) == pytest.approx((0.1 - widened, 0.15))


def test_a_best_value_inside_the_range_counts_either_way():
    found = drop_of(CONTEXT, "calibration_slope", row(1, 0.9, 1.1), row(1.5, 1.3, 1.7))
    assert list(found.values()) == pytest.approx([0.5, 0.5 - 0.05**0.5, 0.7])


def test_a_missing_or_flat_interval_gives_no_false_certainty():
    before = row(0.9, 0.88, 0.92)
    assert isnan(drop_of(CONTEXT, "roc_auc", before, row(0.8, None, None))["drop_upper"])
    assert drop_of(CONTEXT, "roc_auc", before, row(1, 1, 1))["drop_upper"] > 0.05


def verdict(new, max_drop=None, before=(0.8, 0.79, 0.81), **more):
    found = row(*new) | {"metric": "accuracy", "development": before[0], "rows": 500, "note": None}
    found |= drop_of(CONTEXT, "accuracy", row(*before), found)
    metric = CONTEXT.metrics["accuracy"]
    return DropVerdict("m", metric, found, row(*before), 0.95, max_drop, **more).as_record()


@pytest.mark.parametrize(
    ("new", "max_drop", "finding", "passed", "words"),
    [
        ((0.8, 0.77, 0.83), None, "holds up", None, "within the limit of 5.0 percentage points"),
        ((0.8, 0.6, 0.9), None, "cannot tell", None, "too few rows to tell"),
        ((0.6, 0.55, 0.65), None, "worse", None, "20.0 percentage points (95% interval 14.9 to"),
        ((0.78, 0.775, 0.785), None, "worse", None, "m is worse"),
        ((0.78, 0.775, 0.785), 0.04, "holds up", True, "Passed: the drop is within"),
        ((0.78, 0.775, 0.785), 0.02, "worse", False, "Not shown: the drop may be above"),
        ((0.6, 0.55, 0.65), 0.1, "worse", False, "Failed: the drop is above"),
        ((0.8, 0.77, 0.83), 0.005, "cannot tell", False, "development estimate is itself too"),
        ((None, None, None), 0.5, "cannot tell", False, "no drop in accuracy to judge"),
    ],
)
def test_the_verdict(new, max_drop, finding, passed, words):
    found = verdict(new, max_drop)
    assert (found["finding"], found["passed"]) == (finding, passed)
    assert words in " ".join(found["sentences"])


def test_a_heavy_tail_in_development_is_warned_of():
    before = row(0.8, 0.79, 0.81) | {"note_codes": "heavy_tail"}
    new = row(0.7, 0.6, 0.8) | {"metric": "accuracy", "development": 0.8, "rows": 50}
    new |= drop_of(CONTEXT, "accuracy", before, new)
    found = DropVerdict("m", CONTEXT.metrics["accuracy"], new, before, 0.95).as_record()
    assert found["sentences"][-1].endswith("the interval may be too narrow.")


def test_training_rows_cannot_show_that_a_model_holds_up():
    found = verdict((0.9, 0.88, 0.92), 0.1, has_training_rows=True)
    assert (found["finding"], found["passed"]) == ("cannot tell", False)


@pytest.mark.parametrize("name", ["linear, 60 rows", "rare disagreements, 300 rows"])
def test_the_miniature(name):
    rates = study(next(case for case in CASES if case.name == name), range(45))
    errors = [value for key, value in rates.items() if key.startswith(("worse by", "unchanged is"))]
    assert len(errors) == 3 and max(errors) <= 0.07
    assert rates["width of the lead"] < 2 and rates["width of the drop"] < 2
    if name.startswith("linear"):
        assert rates["an equal model passes"] > 0.3 and rates["weaker is worse"] > 0.3
