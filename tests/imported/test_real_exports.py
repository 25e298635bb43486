"""Files that caret, tidymodels, mlr3, Weka and scikit-learn wrote, against their own figures."""

from io import StringIO

import numpy as np
import pandas as pd
import pytest
from support import SHARED_DATA

EXPORTS = SHARED_DATA.parent / "exports"
pytestmark = pytest.mark.skipif(not EXPORTS.exists(), reason="../shared/exports is absent")


def read(name):
    if name.endswith(".arff"):
        head, rows = (EXPORTS / name).read_text().split("@data")
        names = [line.split()[1] for line in head.splitlines() if line.startswith("@attribute")]
        return pd.read_csv(StringIO(rows), names=names, na_values="?")
    return pd.read_csv(EXPORTS / name, **({"sep": ";", "decimal": ","} if "csv2" in name else {}))


def estimates(tables, metric):
    rows = tables["metrics"]
    return sorted(rows.estimate[rows.metric == metric])


def assert_means(tables, metric, expected):
    assert estimates(tables, metric) == pytest.approx(sorted(expected))


def opening(tables):
    return tuple(tables["verdicts"].iloc[0][["kind", "text"]])


@pytest.mark.parametrize(
    ("name", "theirs", "ours"),
    [
        ("resamples", "Accuracy", "accuracy"),
        ("resamples_boot", "Kappa", "kappa"),
        ("resamples_csv2", "Accuracy", "accuracy"),
        ("resamples_rownames", "Accuracy", "accuracy"),
        ("reg_resamples", "RMSE", "rmse"),
        ("reg_resamples_rownames", "Rsquared", "rsq"),
        ("resample_boot632", "Accuracy", "accuracy"),
        ("resample_rownames", "Kappa", "kappa"),
        ("twoclass_resample", "Sens", "recall"),
    ],
)
def test_carets_scores(compared, capsys, name, theirs, ours):
    file = f"caret_{name}.csv"
    tables = compared(EXPORTS / file, metric=theirs, test_size=0.368 if "boot" in name else None)
    assert_means(tables, ours, read(file).filter(like=theirs).mean())
    assert opening(tables)[0] != "caution" and not capsys.readouterr().err


def test_carets_scores_of_all_candidates(compared):
    tables = compared(EXPORTS / "caret_resample_all.csv")
    assert_means(tables, "accuracy", read("caret_resample_all.csv").groupby("k").Accuracy.mean())
    assert set(tables["leaderboard"].model) == {"model k=5", "model k=7", "model k=9"}
    assert tables["verdicts"].text.str.contains("chosen on the same splits").any()


@pytest.mark.parametrize(
    "name", ["", "_all", "_boot", "_boot632", "_loocv", "_rownames", "_stacked"]
)
def test_carets_predictions(compared, name):
    frame = read(f"caret_pred{name}.csv").assign(one=0)
    models = list(frame.filter(["one", "model", "k"]))
    right = frame.assign(right=frame.pred == frame.obs)
    splits = right.groupby([*models, *frame.filter(["Resample"])]).right.mean()
    tables = compared(EXPORTS / f"caret_pred{name}.csv", metric="Accuracy")
    assert_means(tables, "accuracy", splits.groupby(models).mean())


def test_carets_numeric_predictions(compared):
    tables = compared(EXPORTS / "caret_reg_pred.csv", metric="MAE")
    assert_means(tables, "mae", read("caret_reg_resamples.csv").filter(like="MAE").mean())


def test_the_first_level_is_the_event(compared):
    file = EXPORTS / "caret_twoclass_pred.csv"
    tables = compared(file, metric="Sens,Spec")
    own = read("caret_twoclass_resample.csv")
    assert list(tables["metrics"].split_mean) == pytest.approx([own.Sens.mean(), own.Spec.mean()])
    assert round(estimates(tables, "recall")[0], 3) == 0.856
    assert round(estimates(compared(file, metric="Sens", positive="Yes"), "recall")[0], 3) == 0.588
    tidy = compared(EXPORTS / "tidy_set_pred.csv", metric="sens", actual="type")
    own = read("tidy_set_metrics.csv").query("`.metric` == 'sens'").groupby("wflow_id")
    split_means = sorted(tidy["metrics"].split_mean)  # the estimate pools the folds
    assert split_means == pytest.approx(sorted(own[".estimate"].mean()))


YARDSTICK = {"sens": "recall", "mape": "percent_error", "brier_class": "brier"}


@pytest.mark.parametrize(
    "name", ["boot_apparent_", "group_", "iris_", "reg_", "set_", "set_rownames", "tune_"]
)
def test_yardsticks_scores(compared, name):
    file = "tidy_set_metrics_rownames.csv" if "row" in name else f"tidy_{name}metrics.csv"
    frame = read(file).query("id != 'Apparent'")
    tables = compared(EXPORTS / file, test_size=0.2 if name == "group_" else None)
    names = YARDSTICK | ({"brier_class": "brier_class"} if name == "iris_" else {})
    for metric, rows in frame.groupby(".metric"):
        means = rows.groupby(list(rows.filter(["wflow_id", ".config"])))[".estimate"].mean()
        assert_means(tables, names.get(metric, metric), means)


@pytest.mark.parametrize(
    ("name", "actual"),
    [("group", "type"), ("iris", "Species"), ("set", "type"), ("tune", "type")],
)
def test_predictions_give_yardsticks_means(compared, name, actual):
    tables = compared(EXPORTS / f"tidy_{name}_pred.csv", actual=actual, metric="accuracy,roc_auc")
    frame = read(f"tidy_{name}_metrics.csv")
    means = frame.groupby(list(frame.filter([".metric", "wflow_id", ".config"])))[
        ".estimate"
    ].mean()
    assert_means(tables, "accuracy", means["accuracy"])
    # A tree's probabilities that differ in R's last digit are tied in the file.
    assert estimates(tables, "roc_auc") == pytest.approx(sorted(means["roc_auc"]), abs=0.004)
    assert opening(tables)[0] != "caution"


def test_a_last_fit_is_one_test_set(compared):
    frame = read("tidy_lastfit_pred.csv")
    tables = compared(EXPORTS / "tidy_lastfit_pred.csv", actual="type", metric="accuracy")
    assert_means(tables, "accuracy", [(frame[".pred_class"] == frame.type).mean()])
    assert opening(tables)[0] != "caution"


@pytest.mark.parametrize("metric", ["mape", "smape", "huber_loss", "rsq"])
def test_yardsticks_directions(compared, metric):
    tables = compared(EXPORTS / "tidy_reg_metrics.csv", metric=metric)
    assert tables["leaderboard"].model[0] == "all_lm" and opening(tables)[0] == "advice"


def test_bootstraps_without_the_training_score(compared):
    tables = compared(EXPORTS / "tidy_boot_apparent_metrics.csv")
    board = tables["leaderboard"].set_index("model")
    assert round(board.estimate["f_tr"], 3) == 0.670 and set(tables["metrics"].n_splits) == {10}
    told = " ".join(tables["verdicts"].text)
    assert "10 bootstraps" in told and "-fold" not in told


@pytest.mark.parametrize(
    ("name", "theirs", "ours"),
    [
        ("score", "ce", "error"),
        ("score", "fbeta", "fbeta"),
        ("score", "prauc", "prauc"),
        ("score_rownames", "bbrier", "brier"),
        ("two_tasks_repeated", "ce", "error"),
    ],
)
def test_mlr3s_scores(compared, name, theirs, ours):
    file, column = f"mlr3_{name}.csv", f"classif.{theirs}"
    tables = compared(EXPORTS / file, metric=column, test_size=1 / 3 if "two" in name else None)
    assert_means(tables, ours, read(file).groupby(["task_id", "learner_id"])[column].mean())
    assert opening(tables)[0] != "caution"


@pytest.mark.parametrize("name", ["pred_one", "cv_pred", "weights_pred"])
def test_mlr3s_predictions(compared, name):
    frame = read(f"mlr3_{name}.csv")
    tables = compared(EXPORTS / f"mlr3_{name}.csv", metric="classif.acc")
    parts = [rows for _, rows in frame.groupby(frame.get("learner_id", lambda _: 0))]
    means = [np.average(one.truth == one.response, weights=one.get("weights")) for one in parts]
    assert_means(tables, "accuracy", means)
    if "weights" in frame:
        assert round(means[0], 3) == 0.375 and opening(tables)[0] != "caution"


@pytest.mark.parametrize(
    ("file", "actual", "remedy"),
    [
        ("mlr3_cv_pred.csv", None, "iteration"),
        ("tidy_set_pred_default.csv", "type", "summarize = FALSE"),
        ("caret_pred_loocv.csv", None, "Resample"),
    ],
)
def test_predictions_that_lost_their_folds(compared, file, actual, remedy):
    kind, text = opening(compared(EXPORTS / file, actual=actual, metric="accuracy"))
    assert kind == "caution" and "one test set" in text and remedy in text


@pytest.mark.parametrize("name", ["cv.arff", "reg.arff", "reg.csv", "split.arff", "split.csv"])
def test_wekas_scores(compared, name):
    keys = ["Key_Dataset", "Key_Scheme", "Key_Scheme_options"]
    means = read(f"weka_{name}").groupby(keys, dropna=False).mean(numeric_only=True)
    tables = compared(EXPORTS / f"weka_{name}")
    if "reg" in name:
        assert_means(tables, "rmse", means.Root_mean_squared_error)
    else:
        assert_means(tables, "accuracy", means.Percent_correct / 100)
        assert_means(tables, "roc_auc", means.Weighted_avg_area_under_ROC)


@pytest.mark.parametrize(
    ("metric", "is_higher"),
    [("Percent_incorrect", False), ("Relative_absolute_error", False), ("IR_precision", True)],
)
def test_wekas_directions(compared, metric, is_higher):
    tables = compared(EXPORTS / "weka_split.csv", metric=metric)
    rows = tables["metrics"]
    assert set(zip(rows.metric, rows.higher_is_better, strict=True)) == {(metric, is_higher)}
    assert "caution" not in set(tables["verdicts"].kind)


@pytest.mark.parametrize(
    "name", ["estimators", "grid_numpy", "halving", "multi", "random_repeats", "repeated"]
)
def test_scikit_learns_scores(compared, name):
    frame = read(f"sk_{name}.csv")
    frame = frame[frame["iter"] == frame["iter"].max()] if "iter" in frame else frame
    tables = compared(EXPORTS / f"sk_{name}.csv")
    for column in frame.filter(like="mean_test_"):
        means = frame.drop_duplicates(["params", column])[column]
        assert_means(tables, column.removeprefix("mean_test_"), means)
    assert not tables["metrics"].model.str.contains("np.", regex=False).any()
    assert opening(tables)[0] != "caution"


def test_a_failed_candidate(compared, tmp_path):
    tables = compared(EXPORTS / "sk_failed_split.csv", metric="rmse", out=tmp_path / "out")
    assert list(tables["leaderboard"].model) == ["n_neighbors=5"]
    assert tables["models"][["model", "status"]].to_numpy().tolist() == [
        ["n_neighbors=80", "failed"]
    ]
    assert "n_neighbors=80 failed" in (tmp_path / "out" / "report.html").read_text()
