"""The score tables of other tools give what the same scores give in the plain form."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_validate

from foldwise import InputError

CARET = Path(__file__).parent / "caret-resamples.csv"
WIDE = pd.read_csv(CARET)
LONG = pd.concat(
    [
        pd.DataFrame(
            {
                "model": model,
                "repeat": WIDE["Resample"].str[-1].astype(int),
                "fold": WIDE["Resample"].str[4:6].astype(int),
                "value": WIDE[f"{model}~Accuracy"],
            }
        )
        for model in ("lda", "rf")
    ],
    ignore_index=True,
)


def corrected_p(differences, test_share):
    variance = (1 / len(differences) + test_share / (1 - test_share)) * np.var(differences, ddof=1)
    return 2 * stats.t.sf(abs(np.mean(differences)) / np.sqrt(variance), len(differences) - 1)


P = corrected_p(WIDE["lda~Accuracy"] - WIDE["rf~Accuracy"], 0.1)


def assert_as_caret(tables, models=("lda", "rf"), metric="accuracy"):
    pair = tables["comparisons"].iloc[0]
    assert (pair.model_a, pair.model_b, pair.metric) == (*models, metric)
    assert (pair.test, pair.p_value) == ("corrected_t", pytest.approx(P))
    assert tables["leaderboard"].model[0] == models[1]


def test_caret(compared):
    tables = compared(CARET)
    assert_as_caret(tables)
    assert round(P, 3) == 0.020 and set(tables["metrics"].metric) == {"accuracy", "kappa"}
    assert set(compared(CARET, metric="Kappa")["metrics"].metric) == {"kappa"}
    renamed = WIDE.iloc[:, [0, 1, 3]].set_axis(["fold", "lda", "rf"], axis=1)
    assert_as_caret(compared(renamed, metric="accuracy"))
    one = WIDE.iloc[:, :3].set_axis(["Resample", "Accuracy", "Kappa"], axis=1)
    assert list(compared(one)["leaderboard"].model) == ["model"]


def test_bootstraps_need_their_size(compared):
    boots = WIDE.assign(Resample=[f"Resample{i:02}" for i in range(30)])
    with pytest.raises(InputError, match="--test-size"):
        compared(boots)
    assert_as_caret(compared(boots, test_size=0.1))


def test_tidymodels(compared):
    frame = pd.DataFrame(
        {
            "wflow_id": LONG.model,
            ".config": "Preprocessor1_Model1",
            "model": "rand_forest",
            "id": "Repeat" + LONG["repeat"].astype(str),
            "id2": LONG.fold.map("Fold{:02}".format),
            ".metric": "kap",
            ".estimator": "binary",
            ".estimate": LONG.value,
        }
    )
    assert_as_caret(compared(frame), metric="kappa")
    tuned = frame.drop(columns=["wflow_id", "model"]).assign(**{".config": LONG.model})
    assert_as_caret(compared(tuned), metric="kappa")
    with pytest.raises(InputError, match="summarize = FALSE"):
        compared(frame.rename(columns={".estimate": "mean"}).assign(n=30, std_err=0.1))


def test_mlr3(compared):
    frame = pd.DataFrame(
        {
            "nr": 1 + (LONG.model == "rf"),
            "task_id": "sonar",
            "learner_id": LONG.model,
            "resampling_id": "repeated_cv",
            "iteration": 10 * LONG["repeat"] + LONG.fold - 10,
            "classif.ce": 1 - LONG.value,
        }
    )
    with pytest.raises(InputError, match="--test-size"):
        compared(frame)
    assert_as_caret(compared(frame, test_size=0.1, metric="classif.ce"), metric="error")
    alike = compared(frame.assign(learner_id="rpart"), test_size=0.1)
    assert_as_caret(alike, ("rpart 1", "rpart 2"), "error")
    once = frame[frame.iteration <= 10].assign(resampling_id="cv")
    differences = np.subtract(*once["classif.ce"].to_numpy().reshape(2, 10))
    assert compared(once)["comparisons"].p_value[0] == pytest.approx(corrected_p(differences, 0.1))


@pytest.mark.parametrize("form", ["csv", "arff"])
def test_weka(compared, form):
    options = {"lda": "'-C 0.25 -M 2'", "rf": "'-U -M 2'"}
    scheme = "weka.classifiers.trees.J48"
    columns = {
        "Key_Dataset": "{iris}",
        "Key_Run": "{1,2,3}",
        "Key_Fold": "{1,2,3,4,5,6,7,8,9,10}",
        "Key_Scheme": f"{{{scheme}}}",
        "Key_Scheme_options": f"{{{','.join(options.values())}}}",
        "Number_of_training_instances": "numeric",
        "Number_of_testing_instances": "numeric",
        "Percent_correct": "numeric",
        "Root_mean_squared_error": "numeric",
        "Summary": "string",
    }
    head = ",".join(columns)
    if form == "arff":
        attributes = (f"@attribute {name} {kind}" for name, kind in columns.items())
        head = "\n".join(["@relation InstanceResultListener", *attributes, "@data"])
    rows = (
        f"iris,{row.repeat},{row.fold},{scheme},{options[row.model]},135,15,{100 * row.value},0.2,?"
        for row in LONG.itertuples()
    )
    tables = compared("\n".join([head, *rows]))
    assert_as_caret(tables, ("J48 -C 0.25 -M 2", "J48 -U -M 2"))
    assert tables["leaderboard"].estimate[0] == pytest.approx(WIDE["rf~Accuracy"].mean())
    assert set(tables["metrics"].metric) == {"accuracy"}


@pytest.mark.parametrize("several", [False, True])
def test_cv_results(compared, several):
    name = "neg_root_mean_squared_error"
    grid = {"alpha": [0.1, 10], "solver": ["svd"]}
    search = GridSearchCV(Ridge(), grid, scoring=[name, "r2"] if several else name, refit=False)
    results = pd.DataFrame(search.fit(*load_diabetes(return_X_y=True)).cv_results_)
    tables = compared(results.to_csv(), metric=None if several else "rmse")
    scores = -results.filter(regex=rf"split\d_test_({name}|score)").to_numpy()
    board = tables["leaderboard"]
    assert list(board.model) == ["alpha=0.1 solver=svd", "alpha=10 solver=svd"]
    assert (board.metric[0], list(board.estimate)) == ("rmse", pytest.approx(scores.mean(axis=1)))
    assert tables["comparisons"].p_value[0] == pytest.approx(corrected_p(np.subtract(*scores), 0.2))
    assert tables["verdicts"].text.str.contains("chosen on the same splits").any()


def test_cross_validates_times_are_not_models(compared):
    result = pd.DataFrame(cross_validate(Ridge(), *load_diabetes(return_X_y=True)))
    board = compared(result, metric="r2")["leaderboard"]
    assert list(board.estimate) == pytest.approx([result.test_score.mean()])


def tidy_scores(metric, first, second, estimator="standard"):
    frame = pd.DataFrame({"id": ["Fold1", "Fold2", "Fold3"], ".metric": metric})
    noise = np.array([0.01, -0.01, 0])
    parts = {"a": first + noise, "b": second - noise / 2}
    return pd.concat(
        frame.assign(wflow_id=name, **{".estimator": estimator, ".estimate": values})
        for name, values in parts.items()
    )


@pytest.mark.parametrize(
    ("metric", "best"), [("mase", "a"), ("ccc", "b"), ("msd", "b"), ("miss_rate", "a")]
)
def test_a_tools_own_metric_has_its_direction(compared, metric, best):
    tables = compared(tidy_scores(metric, -0.5 if metric == "msd" else 0.1, 0.3))
    assert tables["leaderboard"].model[0] == tables["comparisons"].winner[0] == best
    assert tables["verdicts"].kind[0] == "advice"


@pytest.mark.parametrize("frame", [tidy_scores("profit", 1, 2), LONG], ids=["export", "plain"])
def test_a_guessed_direction_opens_the_verdict(compared, frame):
    first = compared(frame)["verdicts"].iloc[0]
    assert first.kind == "caution" and "--lower-is-better" in first.text
    for said in (True, False):
        tables = compared(frame, lower_is_better=said)
        assert tables["verdicts"].kind[0] == "advice"
        assert tables["metrics"].higher_is_better[0] == (not said)


@pytest.mark.parametrize("asked", [None, "RMSE"])
def test_a_known_metric_in_another_spelling(compared, asked):
    assert compared(LONG.assign(metric="RMSE"), metric=asked)["leaderboard"].model[0] == "lda"


def test_two_names_for_one_metric(compared):
    both = pd.concat(tidy_scores(name, 0.5, 0.7, "binary") for name in ("sens", "recall"))
    assert list(compared(both)["metrics"].metric) == ["recall", "recall"]


def test_means_over_different_splits_are_pointed_out(compared):
    tables = compared(LONG.assign(value=LONG.value.where(LONG.index != 3)), metric="accuracy")
    assert tables["verdicts"].text.str.contains("lda has no score in some splits").any()


def test_a_column_added_to_carets_resamples_is_not_a_model(compared):
    assert_as_caret(compared(WIDE.assign(seed=1, remark="checked")))
