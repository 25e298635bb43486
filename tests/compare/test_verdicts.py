import numpy as np
import pandas as pd
import pytest
from score.builders import evaluation_of, random_rows, summaries_of

from foldwise.compare import TABLES, compare_dataset, compare_datasets
from foldwise.config.comparison import Comparison
from foldwise.imported.predictions import compare_predictions
from foldwise.imported.scores import compare_scores


def verdict(metric="accuracy", **leads):
    """Each model's ten scores are 0.8 + its lead, give or take its noise."""
    wave = np.tile([1, -1], 5)
    frame = pd.DataFrame({m: 0.8 + lead + noise * wave for m, (lead, noise) in leads.items()})
    tables = compare_scores(frame.assign(fold=range(10)), "data", Comparison(), metrics=[metric])
    return " ".join(tables["verdicts"].text)


def test_a_lead_is_told_with_its_interval():
    told = "a is ahead of b by 5.0 points of accuracy (95% interval 2.8 to 7.2, p < 0.001)."
    assert told in verdict(b=(0, 0), a=(0.05, 0.02))
    told = "b is ahead of a by 0.0500 in rmse (95% interval 0.0281 to 0.0719, p < 0.001)."
    assert told in verdict("rmse", b=(0, 0), a=(0.05, 0.02))


def test_equivalent_is_not_the_same_as_too_little_data():
    assert "equivalent in practice" in verdict(a=(0.001, 0.002), b=(0, 0))
    text = verdict(a=(0.001, 0.05), b=(0, 0))
    assert "cannot be told apart" in text and "gap of about 5.5 points" in text
    assert "equivalent" not in text and "`select`" in text


def test_a_lead_that_fails_only_when_adjusted_shows_no_interval():
    text = verdict(a=(0.024, 0.02), b=(0, 0), c=(0, -0.1))
    assert "a and b cannot be told apart on 10 splits once all the comparisons" in text
    assert "is ahead" not in text


def test_models_that_beat_the_same_rivals_share_a_clause():
    text = verdict(a=(0.15, 0), b=(0.1, 0.01), c=(0.1, -0.01), d=(0, 0.001))
    assert "Among the others, b and c are ahead of d." in text


def test_the_baseline():
    text = verdict(baseline=(0, 0), a=(0.1, 0.01), b=(0, 0.01), c=(-0.1, 0.01))
    assert "a beats the baseline" in text and "b cannot be told from the baseline" in text
    assert "c is worse than the baseline" in text
    assert "No model is shown to beat" in verdict(baseline=(0, 0), a=(0, 0.01))


def test_thirty_models_get_a_short_verdict():
    evaluation = evaluation_of(random_rows(200), ["accuracy"], repeats=2)
    skills = {"baseline": 0} | {f"model_{i}": i / 10 for i in range(30)}
    text = compare_dataset(evaluation, summaries_of(evaluation, **skills))["verdicts"].text
    assert len(text) <= 12 and text.str.len().sum() < 1300


def across(estimates, tasks=None, metric="accuracy"):
    table = pd.DataFrame(estimates).rename_axis("dataset").reset_index()
    table = table.melt("dataset", var_name="model", value_name="estimate")
    table = table.assign(dataset=table.dataset.astype(str), metric=metric)
    tasks = dict.fromkeys(table.dataset, "classification") | (tasks or {})
    return compare_datasets(table, tasks, dict.fromkeys(tasks, metric), Comparison())


def test_one_dataset_gives_empty_tables():
    for name, table in across({"a": [0.5], "b": [0.6]}).items():
        assert table.empty and list(table) == list(TABLES[name])


def test_ranks_use_complete_blocks_within_a_task():
    nan = np.nan
    estimates = {"a": [0.9] * 5, "b": [0.8, nan, 0.8, 0.8, 1], "c": [1, nan, nan, nan, 1]}
    tables = across(estimates, {"4": "regression"})
    assert list(tables["ranks"].mean_rank) == [1, 2] and tables["rank_tests"].n_datasets[0] == 3
    left_out = tables["rank_tests"].left_out[0]
    assert left_out == "model c (no accuracy on 3 of 4 datasets); dataset 1 (no accuracy for b)"
    # Three agreeing datasets are a one-in-four chance, though F is infinite.
    assert tables["rank_tests"].iman_davenport_p[0] == pytest.approx(0.25)
    assert tables["verdicts"].text.str.contains("too few to tell any pair apart").any()
    assert tables["verdicts"].dataset.isna().all()


def test_ranks_of_a_loss_do_not_depend_on_the_targets_units():
    a, b = np.arange(1.0, 9), np.arange(1.0, 9) * (1.1 + np.arange(8) / 10)
    a[0], units = 1.2, np.r_[1e6, np.full(7, 1e-12)]
    plain, scaled = (across({"a": a * u, "b": b * u}, metric="rmse") for u in (1, units))
    pd.testing.assert_frame_equal(plain["rank_pairs"], scaled["rank_pairs"])
    assert list(plain["rank_pairs"].loc[0, ["wins", "losses", "winner"]]) == [7, 1, "a"]


def test_floating_point_noise_is_a_tie():
    tables = across({"a": [0.1 + 0.2] * 3, "b": [0.3] * 3})
    assert tables["rank_pairs"].ties[0] == 3 and tables["rank_tests"].friedman_p[0] == 1


def test_too_few_rows_for_any_gap_to_show():
    frame = pd.DataFrame({"actual": list("xyy"), "a": list("xyy"), "b": list("xxy")})
    tables = compare_predictions(frame, "data", Comparison())
    assert pd.isna(tables["comparisons"].detectable[0])
    assert tables["verdicts"].text.str.contains("No gap could show").any()


def test_only_a_slight_lead_points_to_the_stricter_test():
    evaluation, seen = evaluation_of(random_rows(200), ["accuracy"], repeats=2), set()
    for skill in np.arange(0.6, 2, 0.1):
        tables = compare_dataset(evaluation, summaries_of(evaluation, a=skill, b=0.5))
        is_slight = 0.01 < tables["comparisons"].p_value[0] < 0.05
        assert tables["verdicts"].text.str.contains("conservative_z").any() == is_slight
        seen.add(is_slight)
    assert seen == {True, False}


def test_a_beaten_model_could_not_be_the_best():
    text = verdict(a=(0.11, 0.15), b=(0.1, 0.001), c=(0.05, -0.001), d=(0.1, -0.02))
    assert "Any of a, b and d could be the best." in text


def test_an_interval_has_digits_enough_to_show_its_width():
    assert "0.9996 (95% interval 0.9995 to 0.9997)" in verdict(a=(0.1996, 0.0001))
