import shutil

import numpy as np
import pandas as pd
import pytest
from project import FOLDWISE, run
from sklearn.inspection import partial_dependence
from sklearn.metrics import mean_absolute_error

import foldwise
from foldwise.cli.score import score
from foldwise.read.units import other_units, value_range


def study(n_rows, seed):
    rng = np.random.default_rng(seed)
    dose, mood = rng.uniform(1, 9, n_rows), rng.choice(["good", "poor"], n_rows)
    return pd.DataFrame(
        {
            "dose": dose,
            "notes": [f"felt {word} on day {k % 5}" for k, word in enumerate(mood)],
            "share": rng.uniform(0.2, 3, n_rows),
            "y": dose + 4 * (mood == "good") + rng.normal(size=n_rows),
        }
    )


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    def bias(y_true, y_pred, sample_weight=None):
        return abs(np.average(y_pred - y_true, weights=sample_weight))

    return foldwise.evaluate(
        study(120, 0), "y", "linear", tmp_path_factory.mktemp("score"), folds=2, repeats=1, cores=1,
        weight="share", text="notes", prediction_interval=0.9,
        metrics=["mae", {"bias": {"metric": bias, "higher_is_better": False}}],
    )  # fmt: skip


def test_intervals_weights_and_text_are_in_the_model_and_in_its_refit(results):
    new = study(400, 1)
    found = results.final_model().predict(new)

    assert 0.8 < new["y"].between(found["lower"], found["upper"]).mean() < 0.98
    assert mean_absolute_error(new["y"], found["predicted"]) < 1.3  # 2 without the text
    refitted = results.final_model(refit=True, trusted=["pickle"])
    pd.testing.assert_frame_equal(refitted.predict(new), found)


def test_new_labelled_data_is_scored_by_the_runs_metrics(results, tmp_path):
    new, model = study(50, 2), results.final_model()
    errors = model.predict(new)["predicted"] - new["y"]

    scores = model.score(new)

    expected = [np.average(e, weights=new["share"]) for e in (errors.abs(), errors)]
    assert list(scores["metric"]) == ["mae", "bias"]
    np.testing.assert_allclose(scores["estimate"], np.abs(expected))
    assert scores["lower"][0] < scores["estimate"][0] < scores["upper"][0]
    with pytest.raises(foldwise.InputError, match="'y'"):
        model.score(new.drop(columns="y"))

    new.to_parquet(tmp_path / "new.parquet")
    command = [*FOLDWISE, "score", results.out / results.final_models["path"][0], "new.parquet"]
    assert "--trust pickle" in run(command, tmp_path, status=2).stderr
    shown = run([*command, "--trust", "pickle", "--out", "scored"], tmp_path).stdout
    assert "on 50 rows" in shown and "95% interval" in shown
    written = pd.read_parquet(tmp_path / "scored" / "score.parquet")
    np.testing.assert_allclose(written["upper"], scores["upper"])


def test_a_column_in_other_units_gives_a_warning(results):
    with pytest.warns(UserWarning, match="'dose'.*units"):
        results.final_model().predict(study(30, 3).eval("dose = dose * 1000"))


def test_one_small_value_within_the_range_is_no_other_unit():
    known = value_range(np.linspace(-50, 50, 200))
    assert other_units("x", np.full(100, 0.01), known, "new.csv") == []
    assert other_units("x", np.linspace(-0.01, 0.01, 100), known, "new.csv")


def test_a_tables_model_can_be_inspected_by_scikit_learn(results):
    model, new = results.final_model(), study(10, 4)[["dose", "notes"]]
    found = partial_dependence(model.as_estimator(), new, ["dose"], grid_resolution=2)
    expected = [model.predict(new.assign(dose=d))["predicted"].mean() for d in found.grid_values[0]]
    np.testing.assert_allclose(found.average[0], expected)


def test_the_drop_the_coverage_and_the_moved_columns_are_given(results, tmp_path, capsys):
    new, model = study(200, 5).eval("dose = dose + 2"), results.final_model()
    scores, found = model.score(new), model.predict(new)

    before = model.estimates["estimate"]
    np.testing.assert_allclose(scores["development"], before)
    np.testing.assert_allclose(scores["drop"], scores["estimate"] - before)
    covered = np.average(new["y"].between(found["lower"], found["upper"]), weights=new["share"])
    assert scores.attrs["prediction_interval"]["coverage"] == pytest.approx(covered)
    assert [one["column"] for one in scores.attrs["shift"] if one["moved"]] == ["dose"]

    new.to_parquet(tmp_path / "new.parquet")
    path = results.out / results.final_models["path"][0]
    score(path, tmp_path / "new.parquet", trust=["pickle"])
    shown = capsys.readouterr().out
    assert f"in {covered:.1%} of the rows" in shown and "dose: from median" in shown


def test_training_rows_are_warned_of(results):
    with pytest.warns(UserWarning, match=r"trained on \(40 of 40\)"):
        results.final_model().score(study(120, 0)[:40])


def test_shares_are_percentages_under_any_name_and_the_training_data_may_be_absent(
    tmp_path, capsys
):
    frame = study(80, 0).drop(columns="notes").eval("y = y > 7")
    metrics = ["auc", {"found": {"metric": "recall"}}]
    results = foldwise.evaluate(
        frame, "y", "linear", tmp_path / "out", folds=2, repeats=1, cores=1, metrics=metrics
    )
    frame.to_csv(tmp_path / "new.csv", index=False)
    alone = shutil.copy(results.out / results.final_models["path"][0], tmp_path)
    capsys.readouterr()
    score(alone, tmp_path / "new.csv")
    shown = capsys.readouterr().out
    auc, found = shown.split("\n\n")[2].splitlines()[1:3]
    assert "%" not in auc and found.count("%") == 2 and " points" in found
    assert "was not checked" in shown
