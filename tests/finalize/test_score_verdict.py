"""`foldwise score`: its verdict, its gate and its report."""

import numpy as np
import pandas as pd
import pytest
import typer
from support import ROOT

import foldwise
from foldwise.cli.score import score
from foldwise.compare.records import records


def houses(n_rows, seed, noise=1.0):
    random = np.random.default_rng(seed)
    area, town = random.uniform(1, 9, n_rows), random.choice(["north", "<b>south"], n_rows)
    spread = np.where(town == "north", noise, 1)
    return pd.DataFrame(
        {"area": area, "town": town, "y": area + spread * random.normal(size=n_rows)}
    )


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("houses")
    houses(400, 1, noise=4).to_csv(folder / "worse.csv", index=False)
    return foldwise.evaluate(
        houses(400, 0), "y", "linear", folder / "results", folds=5, repeats=1, cores=1,
        subgroups=["town", "area"], external={"worse": folder / "worse.csv"},
        metrics=["rmse", "r2", "rrse_train"], require={"model": "linear", "at_most": 1.5},
    )  # fmt: skip


def scored(results, data, **options):
    score(results.out / results.final_models["path"][0], data, **options)


def test_evaluate_takes_requirements(results):
    assert results.passed is True and results.verdict.startswith("The requirement is met.")


@pytest.mark.parametrize(
    ("new", "finding"),
    [(houses(400, 2), "holds up"), (houses(8, 2), "cannot tell"), (houses(400, 2, 4), "worse")],
)
def test_the_finding(results, new, finding):
    verdict = results.final_model().score(new).attrs["verdict"]
    assert (verdict["finding"], verdict["passed"]) == (finding, None)


def test_an_external_set_gets_the_same_drop(results):
    columns = ["drop", "drop_lower", "drop_upper"]
    external = results.external.query("model == 'linear'")[columns].to_numpy()
    found = results.final_model().score(results.out.parent / "worse.csv")
    np.testing.assert_allclose(found[columns], external)
    assert "({:.2f} to {:.2f}).".format(*external[0, 1:]) in results.verdict


def test_subgroups_are_the_runs_own(results):
    model, new = results.final_model(), houses(400, 3, noise=4).eval("area = area * 1.1")
    levels = model.score(new).attrs["subgroups"]["levels"]
    before = records(results.subgroups.query("model == 'linear' and metric == 'rmse'"))
    assert [(r["level"], r["development"]["estimate"]) for r in levels] == [
        (r["level"], r["estimate"]) for r in before
    ]
    squares = (model.predict(new)["predicted"] - new["y"]) ** 2
    south, north, smallest, *_ = levels
    assert north["estimate"] == pytest.approx(squares[new["town"] == "north"].mean() ** 0.5)
    assert north["drop_lower"] > 2 and south["drop_lower"] < 0 < south["drop_upper"]
    assert smallest["rows"] == (new["area"] <= houses(400, 0)["area"].nsmallest(100).max()).sum()


def test_the_gate_still_writes_its_files(results, tmp_path, capsys):
    with pytest.raises(typer.Exit) as ending:
        scored(results, results.out.parent / "worse.csv", out=tmp_path, max_drop=0.5)
    shown, page = capsys.readouterr().out, (tmp_path / "score.html").read_text("utf-8")
    assert ending.value.exit_code == 3 and shown.startswith("linear is worse on the new data.")
    assert "Failed: the drop is above" in shown and "Failed: the drop is above" in page
    assert "town: &lt;b&gt;south" in page
    scored(results, results.out.parent / "worse.csv", out=tmp_path, max_drop=5)
    assert "Passed: the drop is within" in (tmp_path / "score.html").read_text("utf-8")


def test_an_earlier_table_is_replaced_and_other_files_stay(results, tmp_path, capsys):
    header = "metric,estimate,lower,upper,development,drop,rows,note,interval_method"
    (tmp_path / "score.csv").write_text(header + "\n")
    (tmp_path / "score.html").write_text("mine")
    scored(results, results.out.parent / "worse.csv", out=tmp_path)
    assert (tmp_path / "score.csv").read_text().startswith(header + ",drop_lower,drop_upper")
    assert (tmp_path / "score.html").read_text() == "mine"
    assert "no report is written" in capsys.readouterr().err


@pytest.mark.parametrize("max_drop", [-1, float("nan"), "0.1", True])
def test_a_wrong_limit_is_refused(results, max_drop):
    with pytest.raises(foldwise.InputError, match="max-drop"):
        results.final_model().score(houses(20, 2), max_drop=max_drop)


@pytest.mark.parametrize("version", ["1", "2"])
def test_models_of_earlier_formats_are_scored(version, tmp_path, capsys):
    folder = ROOT / "tests" / "formats" / version
    model = folder / "results" / "models" / "plants" / "linear.skops"
    with pytest.raises(typer.Exit):  # these are its training rows
        score(model, folder / "plants.csv", out=tmp_path, refit=True, max_drop=0.5)
    assert "trained on" in capsys.readouterr().out
    assert "trained on" in (tmp_path / "score.html").read_text("utf-8")
    first = pd.read_csv(tmp_path / "score.csv").iloc[0]
    assert first["drop_lower"] < first["drop"] < first["drop_upper"]
    assert foldwise.load(folder / "results").passed is None
