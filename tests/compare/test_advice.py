"""The rule for advice, the three families of pairs, and the model that is saved."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from project import table
from scipy import stats
from score.builders import evaluation_of, random_rows, summaries_of
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import NormalIndPower

import foldwise
from foldwise.compare import compare_dataset
from foldwise.compare.advice import size_to_settle
from foldwise.compare.verdict.whole import complete_verdicts
from foldwise.config.comparison import Comparison
from foldwise.config.load import Overrides, configure
from foldwise.errors import InputError
from foldwise.imported.scores import compare_scores
from foldwise.report.terminal import show_tables
from foldwise.tables import build_table, joined_tables

WAVE = np.tile([1, -1], 5)


def judged(metric="accuracy", dataset="data", comparison=None, **leads):
    """Each model's ten scores are 0.8 + its lead, give or take its noise."""
    frame = pd.DataFrame({m: 0.8 + lead + noise * WAVE for m, (lead, noise) in leads.items()})
    settings = Comparison(test="corrected_t", **(comparison or {}))
    return compare_scores(frame.assign(fold=range(10)), dataset, settings, metrics=[metric])


def lines(tables):
    return list(tables["verdicts"].text)


@pytest.mark.parametrize(
    ("leads", "evidence", "first_line"),
    [
        ({"a": (0.1, 0.01), "b": (0.099, -0.01)}, "clear", "Use a."),
        ({"a": (0.015, 0.02), "b": (0, 0.01)}, "likely", "a is probably better than the baseline;"),
        (
            {"a": (0.005, 0.02), "b": (0, 0.01)},
            "none",
            "None of these is better than the base",
        ),
        ({"a": (-0.01, 0.02)}, "none", "a is no better than the baseline, as far as 10 splits"),
        (
            {"a": (-0.1, 0.01), "b": (-0.2, 0.01)},
            "none",
            "All of these are worse than the base",
        ),
    ],
)
def test_the_first_line_follows_the_evidence(leads, evidence, first_line):
    tables = judged(baseline=(0, 0), **leads)
    [row] = tables["advice"].itertuples()
    assert (row.evidence, row.yardstick) == (evidence, "baseline")
    assert pd.isna(row.model) if evidence == "none" else row.model == "a"
    assert row.lead == pytest.approx(leads["a"][0]) and row.lower < row.lead < row.upper
    assert lines(tables)[0].startswith(first_line)


def test_a_tie_among_the_leaders_changes_only_the_second_line():
    alone = lines(judged(baseline=(0, 0), a=(0.1, 0.01)))
    tied = lines(judged(baseline=(0, 0), a=(0.1, 0.01), b=(0.099, -0.01)))
    assert tied[:3] == [*alone[:2], "b is as good, as far as 10 splits can show."]


def test_the_lead_on_a_loss_is_positive_where_the_model_is_better():
    [row] = judged("rmse", baseline=(0, 0), a=(-0.1, 0.01))["advice"].itertuples()
    assert (row.model, row.lead) == ("a", pytest.approx(0.1)) and 0 < row.lower < row.upper


def test_an_erratic_leader_does_not_hide_a_model_that_is_better():
    tables = judged(baseline=(0, 0), steady=(0.02, 0.001), erratic=(0.021, 0.13))
    assert lines(tables)[0] == "Use steady." and tables["advice"].model[0] == "steady"
    assert lines(tables)[2].startswith("erratic has a better estimate, but too uncertain")


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.floats(-0.05, 0.05), st.floats(0.005, 0.05)), min_size=3, max_size=5),
    st.sampled_from([None, "m0", "m2"]),
    st.sampled_from([[], [["m1", "m0"]], [["m0", "m1"], ["m2", "baseline"]]]),
)
def test_each_family_is_adjusted_by_itself_and_the_advice_follows(leads, reference, planned):
    models = {
        f"m{n}": (lead, noise * (-1) ** n + n / 1000) for n, (lead, noise) in enumerate(leads)
    }
    comparison = {"reference": reference, "planned": planned}
    tables = judged(comparison=comparison, baseline=(0, 0), **models)
    pairs, yardstick = tables["comparisons"], reference or "baseline"
    for pair in pairs.itertuples():
        both = {pair.model_a, pair.model_b}
        other = "yardstick" if yardstick in both else "models"
        assert pair.family == ("planned" if both in map(set, planned) else other)
    for _, family in pairs.groupby("family"):
        expected = multipletests(family.p_value, method="holm")[1]
        np.testing.assert_allclose(family.p_adjusted, expected)

    [advice] = tables["advice"].itertuples()
    is_ahead = advice.lead > 0
    expected = (
        "clear" if advice.p_adjusted < 0.05 else "likely" if advice.p_adjusted < 0.4 else None
    )
    assert advice.evidence == ((is_ahead and expected) or "none")
    against = pairs[(pairs.model_a == yardstick) | (pairs.model_b == yardstick)]
    assert advice.evidence != "none" or not against.winner.isin(set(models) - {yardstick}).any()


def test_unrelated_models_leave_a_planned_pair_alone():
    pair = {"baseline": (-0.3, 0), "with_marker": (0.028, 0.02), "without": (0, 0)}
    planned = {"planned": [["with_marker", "without"]]}
    alone = judged(comparison=planned, **pair)
    among = judged(comparison=planned, **pair, x=(0.1, -0.1), y=(0.01, 0.07))
    assert lines(alone)[0] == lines(among)[0]
    assert lines(among)[0].startswith("with_marker beats without by 2.8 percentage points (")
    assert among["verdicts"].kind[0] == "planned" and "adjusted" not in lines(among)[0]
    assert sum("beats without" in text or "without is worse" in text for text in lines(alone)) == 1


def test_a_reference_is_the_model_to_beat():
    common = {"comparison": {"reference": "current"}, "baseline": (-0.3, 0), "current": (0, 0)}
    better, same = judged(**common, new=(0.05, 0.01)), judged(**common, new=(0.001, 0.02))
    assert lines(better)[0] == "Use new: it is better than current on accuracy."
    assert lines(better)[1].endswith("against 80.0% for current.")
    assert lines(same)[0].endswith("Keep current.") and "baseline" not in " ".join(lines(same))
    useless = judged(**common | {"baseline": (0.05, 0)}, new=(0.05, 0.01))
    assert "new is not shown to beat the baseline." in lines(useless)


@pytest.mark.parametrize(
    ("comparison", "message"),
    [
        ({"reference": "tre"}, "no model 'tre' to compare. Did you mean 'tree'. .comparison.ref"),
        ({"planned": [["tree", "svm"]]}, "no model 'svm' to compare.*comparison.planned"),
        ({"planned": [["tree", "tree"]]}, "two different models"),
        ({"planned": ["tree", "knn", "linear"]}, "two different models"),
    ],
)
def test_a_comparison_must_name_models_of_the_run(tmp_path, comparison, message):
    config = {"datasets": {"iris": {"builtin": "iris"}}, "comparison": comparison}
    with pytest.raises(InputError, match=message):
        configure(config, Overrides(), tmp_path)


@pytest.mark.parametrize(("z", "pairs"), [(1.0, 1), (1.6, 1), (1.7, 4)])
def test_the_size_that_would_settle_it_has_a_power_of_80_percent(z, pairs):
    p_value = 2 * stats.norm.sf(z)
    exact = NormalIndPower().solve_power(z / 500**0.5, alpha=0.05 / pairs, power=0.8, ratio=0)
    assert exact <= size_to_settle(500, p_value, pairs * p_value, 0.05) < exact + 100


def test_likely_says_how_many_rows_would_settle_it():
    evaluation = evaluation_of(random_rows(200), ["accuracy"], repeats=2)
    found = (
        compare_dataset(evaluation, summaries_of(evaluation, baseline=0, a=skill))
        for skill in np.arange(0, 1, 0.05)
    )
    likely = next(tables for tables in found if tables["advice"].evidence[0] == "likely")
    p_value = likely["advice"].p_adjusted[0]
    rows = size_to_settle(200, p_value, p_value, 0.05)
    assert lines(likely)[0].endswith(f"; about {rows:,} rows would settle it.") and rows > 400


def test_several_datasets_get_a_line_each_and_a_remark_once(capsys):
    leads = {"x": 0.1, "y": 0.001, "z": 0.1}
    tables = joined_tables(
        [judged(dataset=name, baseline=(0, 0), a=(lead, 0.01)) for name, lead in leads.items()]
    )
    failure = {"dataset": "z", "model": "b", "status": "failed", "message": "It ran out of time."}
    tables["models"] = build_table("models", [failure])
    leak = {"check": "leak", "message": "'paid' gives it away. Drop it.", "undermines": True}
    tables["checks"] = build_table("checks", [leak | {"dataset": name} for name in "xy"])
    tables["verdicts"] = complete_verdicts(tables)
    assert "b failed and is not in this verdict." in lines(tables)

    show_tables(tables)
    printed = capsys.readouterr().out.splitlines()
    assert printed[1:4] == [
        "x: If the scores are real, use a.",
        "y: If the scores are real, a is no better than the baseline, "
        "as far as 10 splits can show.",
        "z: Use a.",
    ]
    assert "x and y: 'paid' gives it away. Drop it." in printed
    assert "z: b FAILED: It ran out of time." in printed
    for shown in (printed, lines(tables)):
        assert sum("assumed to be the folds" in text for text in shown) == 1


def test_a_warning_about_different_models_is_made_once():
    flat, varying = (0.1, 0), (0.1, 0.01)
    tables = joined_tables(
        [judged("rmse", "x", a=flat, b=varying), judged("rmse", "y", a=varying, b=flat)]
    )
    [text] = [text for text in complete_verdicts(tables).text if "never varies" in text]
    assert text.startswith("The score of some models never varies")


def test_a_reference_that_is_kept_is_the_saved_model(tmp_path):
    models = {"a_twin": "linear", "current": "linear"}  # by its name, the twin ranks first
    results = foldwise.evaluate(
        table(), "y", models, folds=3, repeats=1, comparison={"reference": "current"}, out=tmp_path
    )
    assert results.leaderboard.model[0] == "a_twin" and "Keep current." in results.verdict
    assert list(results.final_models.model) == ["current"]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Against current" in page and "Against the baseline" not in page
