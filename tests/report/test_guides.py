"""The two guides run as written, and their reports hold what they promise."""

import pandas as pd
import pytest
from report.pages import numbers, report, squeezed, tables, titled
from support import shared_file
from test_docs import blocks, follow

import foldwise


def followed(page, folder):
    printed = "\n".join(follow(page, folder))
    [shown] = [text for language, text in blocks(page) if language == "text"]
    assert [line for line in shown.splitlines() if line.rstrip(" .") not in printed] == []
    return foldwise.load(folder / "results")


@pytest.fixture(scope="module")
def clinical(tmp_path_factory):
    return followed("docs/guide-clinical.md", tmp_path_factory.mktemp("clinical"))


def sentence(results, kind):
    return results.verdicts.loc[results.verdicts["kind"] == kind, "text"].iloc[0]


def test_the_subgroup_in_the_verdict_stands_in_its_table(clinical):
    text = sentence(clinical, "subgroup")
    assert text.startswith('with_marker does worse where sex is "male"')
    rows = titled(tables(report(clinical)), "with_marker by subgroup: ROC AUC")
    [row] = [row for row in rows if row["Subgroup"] == "sex: male"]
    estimate, *bounds = numbers(row["ROC AUC"])
    assert numbers(text) == [estimate, "95%", *bounds, *numbers(row["The rest"], row["Adjusted p"])]


def test_the_external_result_in_the_verdict_stands_in_its_table(clinical):
    text, shown = sentence(clinical, "external"), tables(report(clinical))
    row = titled(shown, "ROC AUC (higher is better) on other_hospital")[0]
    (estimate, *bounds), before = numbers(row["External"]), numbers(row["Development"])[0]
    assert numbers(text) == [shown["Sizes"][-1]["Rows"], estimate, "95%", *bounds, before]
    assert float(numbers(row["Drop"])[0]) == pytest.approx(
        float(before) - float(estimate), abs=0.0011
    )
    assert [row["Column"] for row in titled(shown, "Columns whose distribution moved")] == ["age"]
    assert text.endswith("The distribution of age has moved.")


def test_the_clinical_report_has_what_the_guide_lists(clinical):
    shown = tables(report(clinical))
    assert titled(shown, "Importance for")[0]["Column"] == "marker"
    odds = {row["Column"]: row["Odds ratio"] for row in shown["Coefficients of with_marker"]}
    stored = clinical.coefficients.query("model == 'with_marker' and column == 'age'")
    assert odds["age"] == f"{stored['odds_ratio'].item():.3f}"
    for plot in ("calibration", "decision_curve", "subgroups", "external", "importance"):
        assert clinical.plot(plot).svg in report(clinical)
    for table in ("datasets", "subgroups", "external", "coefficients", "importance"):
        assert (clinical.out / "tables" / f"{table}.tex").exists()

    methods = (clinical.out / "methods.md").read_text("utf-8").replace("\\", "")
    own, other = (
        pd.read_csv(clinical.out.parent / f) for f in ("patients.csv", "other_hospital.csv")
    )
    for fact in (
        f"“yes” is positive, with {(own['died'] == 'yes').sum()} events",
        f"other_hospital (600 rows, {(other['died'] == 'yes').sum()} events)",
        "1,350 training rows and 150 test rows",
        f"missing in {own['bmi'].isna().sum()} rows and 1 feature",
        "replaced by the mean",
        "L2 (ridge), C = 1",
        "without the column marker",
        "subgroups by sex and age",
    ):
        assert fact in methods


def test_the_guide_on_costs(tmp_path):
    results = followed("docs/guide-costs.md", tmp_path)
    assert list(results.final_models["model"]) == ["cost_tuned"]
    estimates = results.metrics.set_index(["metric", "model"])["estimate"]
    assert estimates["accuracy", "cost_tuned"] < estimates["accuracy", "plain"]
    assert "Estimates of cost (lower is better)" in squeezed(report(results))
    assert "5 for predicting “good” where it was “bad”" in (results.out / "methods.md").read_text(
        "utf-8"
    )
    assert len(pd.read_csv(tmp_path / "decisions.csv")) == 5


def test_on_german_credit_the_cost_tuned_model_wins_and_is_saved(tmp_path):
    models = {
        "plain": "linear",
        "cost_tuned": {"learner": "linear", "threshold": {"metric": "cost"}},
    }
    data, costs = shared_file("credit-g.arff"), {"bad": {"good": 5}}
    results = foldwise.evaluate(data, models=models, out=tmp_path, costs=costs, repeats=1)
    assert results.verdict.startswith("Use cost_tuned: it is better than plain on cost.")
    assert list(results.final_models["model"]) == ["cost_tuned"]
    made = results.predictions("cost_tuned")
    is_wrong, is_bad = made["actual"] != made["predicted"], made["actual"] == "bad"
    assert results.leaderboard["estimate"][0] == pytest.approx((is_wrong * (1 + 4 * is_bad)).mean())
