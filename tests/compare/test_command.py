"""`foldwise compare`, from a file to the terminal and the stored tables."""

import pandas as pd
import pytest
import typer
from score.builders import evaluation_of, random_rows, summaries_of
from typer.testing import CliRunner

from foldwise.cli.compare import compare
from foldwise.compare import compare_dataset
from foldwise.errors import InputError

PREDICTIONS = "id,actual,a,b\n" + "".join(
    f"{i},{i % 2},{i % 2}.0,{(i + (i < 8)) % 2}\n" for i in range(40)
)
WIDE = "fold,a,b\n0,0.9,0.8\n1,0.8,0.72\n2,0.85,0.76\n"
MEANS = "model,mean,sd,n\na,90,8,10\nb,94,7,10\n"


@pytest.fixture
def run(tmp_path):
    app = typer.Typer()
    app.command()(compare)

    def run(text, *options):
        (tmp_path / "given.csv").write_text(text)
        arguments = [str(tmp_path / "given.csv"), "--out", str(tmp_path / "out"), *options]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        stored = (tmp_path / "out" / "tables").glob("*.parquet")
        return result.output, {path.stem: pd.read_parquet(path) for path in stored}

    return run


def test_predictions(run):
    output, tables = run(PREDICTIONS)
    assert "b is worse than a by 20.0 percentage points" in output
    row = tables["comparisons"].iloc[0]
    assert (row.test, row.p_value) == ("mcnemar", pytest.approx(2 / 2**8))
    assert list(tables["binomial"].query("method == 'exact'").successes) == [40, 32]


def test_numeric_predictions(run):
    text = "y,a,b\n" + "".join(f"{i}.5,{i}.5,{i + 2}.5\n" for i in range(30))
    output, tables = run(text, "--actual", "y", "--models", "b,a")
    assert list(tables["leaderboard"].estimate) == [0, 2] and "taken for regression" in output


@pytest.mark.parametrize(("test", "named"), [("corrected_t", "auto"), ("one_repeat_t",) * 2])
def test_stored_scores_give_the_same_comparisons_again(run, test, named):
    metrics = ["accuracy", "log_loss"]
    evaluation = evaluation_of(random_rows(80), metrics, {"test": test}, folds=4, repeats=3)
    original = compare_dataset(evaluation, summaries_of(evaluation, a=2, b=0.5, baseline=0))
    _, tables = run(original["scores"].to_csv(index=False), "--test", named)
    pd.testing.assert_frame_equal(tables["comparisons"], original["comparisons"])


@pytest.mark.parametrize(
    ("text", "usual", "typed"),
    [
        (PREDICTIONS, "actual", "Actual"),
        (PREDICTIONS, "actual", "y_true"),
        (WIDE, "fold", "Split"),
        (MEANS, "model,mean,sd,n", "Model,Mean,SD,N"),
    ],
    ids=["Actual", "y_true", "Split", "Mean"],
)
def test_columns_are_known_by_their_usual_spellings(run, text, usual, typed):
    assert run(text.replace(usual, typed))[0] == run(text)[0]


@pytest.mark.parametrize(
    ("actual", "predicted", "accuracy"),
    [
        ("None,Some", "None,None", 0.5),
        ("Yes,No", "yes,NO", 1),
        ("True,False", "1,0", 1),
        ("01,02", "1,2", 1),
    ],
)
def test_predicted_classes_are_matched_to_the_actual_ones(run, actual, predicted, accuracy):
    rows = map(",".join, zip(actual.split(","), predicted.split(","), strict=True))
    _, tables = run("\n".join(["actual,a", *rows]), "--positive", actual.split(",")[0])
    assert tables["leaderboard"].estimate[0] == accuracy


def test_reading_warns_and_takes_options(run):
    text = "fold;a;b\n1;1,703;1,751\n2;1,802;1,950\nmade today\n"
    output, tables = run(text, "--read", "decimal=,")
    assert "'made today'" in output and tables["scores"].value[0] == 1.703


def test_the_direction_of_scores(run):
    output, _ = run(WIDE)
    assert "Use a: it is better than b" in output and "--lower-is-better" in output


@pytest.mark.parametrize("options", [["--lower-is-better"], ["--metric", "rmse"]])
def test_a_loss(run, options):
    assert "Use b: it is better than a" in run(WIDE, *options)[0]


def test_percentages_are_not_clipped(run):
    output, tables = run(MEANS, "--metric", "accuracy")
    assert tables["metrics"].lower[0] == pytest.approx(84.277, abs=1e-3)
    assert "cannot be told apart" in output


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (PREDICTIONS, ["--actual", "actul"], "Did you mean 'actual'"),
        (PREDICTIONS, ["--positive", "2"], "no class '2'"),
        (PREDICTIONS, ["--confidence", "95"], "--confidence"),
        (PREDICTIONS, ["--test", "corrected_t"], "does not suit"),
        (PREDICTIONS, ["--lower-is-better"], "does not apply"),
        ("actual,a\nx,x\ny,\nx,y\n", [], "empty in row 2"),
        ("actual,a\nx,0.3\ny,0.9\n", [], "not classes"),
        ("actual\nx\ny\n", [], "0 models"),
        ("fold,a,b\n0,0.9,high\n1,0.8,low\n", [], "must hold numbers"),
        ("a,b\n0.9,0.8\n", [], "no uncertainty"),
        ("fold,a,b\n0,0.9,0.8\n0,0.8,0.7\n", [], "several scores for one fold"),
        (WIDE.replace("fold", "repeat"), [], "--test-size"),
        (WIDE, ["--metric", "accuracy", "--lower-is-better"], "not better"),
        (WIDE, ["--test", "mcnemar"], "more than scores"),
        (MEANS.replace(",10", ",1"), [], "whole number from 2"),
        (MEANS.replace("sd", "spread"), [], "no column 'sd'"),
        (MEANS, ["--models", "a,c"], "no model 'c'"),
        (WIDE + "mean,0.85,0.76\n", [], "summary of other rows"),
        ("label,a,b\n0,0,1\n1,1,1\n", [], "like predicted classes"),
    ],
)
def test_bad_input(run, text, options, cause):
    with pytest.raises(InputError, match=cause):
        run(text, *options)
