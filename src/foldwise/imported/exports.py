"""The usual exports of other tools, turned into foldwise's own columns.

An entry of EXPORTS returns None for a table that is not its tool's.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from foldwise.errors import InputError
from foldwise.frames import STR
from foldwise.imported import columns as checked
from foldwise.score.names import find_metric, usual_name

_ONE_MODEL = "model"
# R's `Rsquared` and `rsq` are squared correlations, and so not r2.
_CARET = {
    **{"Accuracy": "accuracy", "Kappa": "kappa", "ROC": "roc_auc", "logLoss": "log_loss"},
    **{"Sens": "recall", "Spec": "specificity", "Precision": "precision", "Recall": "recall"},
    **{"F": "f1", "RMSE": "rmse", "MAE": "mae", "Rsquared": "rsq", "AUC": "caret_auc"},
}
_YARDSTICK = {
    **{"kap": "kappa", "sens": "recall", "spec": "specificity", "f_meas": "f1"},
    **{"bal_accuracy": "balanced_accuracy", "mn_log_loss": "log_loss", "rsq_trad": "r2"},
    **{"brier_class": "brier", "mape": "percent_error", "rsq": "rsq"},
}
_MLR3 = {
    **{"ce": "error", "acc": "accuracy", "bacc": "balanced_accuracy", "auc": "roc_auc"},
    **{"logloss": "log_loss", "bbrier": "brier", "rsq": "r2", "fbeta": "f_beta"},
}
_WEKA = {
    **{"Percent_correct": "accuracy", "Kappa_statistic": "kappa"},
    **{"Weighted_avg_area_under_ROC": "roc_auc"},
}
_WEKA_REGRESSION = {"Root_mean_squared_error": "rmse", "Mean_absolute_error": "mae"}
_WEKA_KEYS = {
    **{"Key_Dataset": "dataset", "Key_Run": "repeat", "Key_Fold": "fold"},
    **{"Number_of_training_instances": "n_train", "Number_of_testing_instances": "n_test"},
}
_TIDY_PREDICTIONS = {".row": "row", ".pred_class": "predicted", ".pred": "predicted"}
_CHOSEN_HERE = (
    "These are the candidates of a search. The best one was chosen on the same splits, so its "
    "score is too good."
)


@dataclass(frozen=True)
class Export:
    frame: pd.DataFrame  # long: a row per score, or per model and prediction
    metrics: Sequence[str] = ()  # those asked for, under foldwise's names
    warning: str | None = None


Metrics = Sequence[str]


def _named(name: str, names: Mapping[str, str]) -> str:
    return {key.lower(): usual for key, usual in names.items()}.get(name.lower(), usual_name(name))


def _export(
    scores: pd.DataFrame, names: Mapping[str, str], asked: Metrics, warning: str | None = None
) -> Export:
    """Unless asked for, metrics of unknown direction are left out where there are known ones."""
    metric = scores["metric"].map(lambda name: _named(name, names))
    known = metric.map(find_metric).notna()
    scores = scores.assign(metric=metric)[known if known.any() and not asked else slice(None)]
    return Export(scores, [_named(name, names) for name in asked], warning)


def _stacked(keys: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """From a column per metric."""
    parts = [keys.assign(metric=name, value=checked.numbers(values[name])) for name in values]
    return pd.concat(parts, ignore_index=True)


def _models(frame: pd.DataFrame, names: Sequence[str], variants: Sequence[str]) -> pd.Series:
    """The first of the columns `names`, and its variant where one name stands for several."""
    present = [name for name in names if name in frame][:1]
    present += [name for name in variants if name in frame]
    if not present:
        return pd.Series(_ONE_MODEL, frame.index)
    first, *others = present
    models = checked.filled(frame[first]).astype(STR)
    for other in others:
        variant = frame[other].astype(STR).fillna("").str.strip("' ")
        several = variant.groupby(models).transform("nunique") > 1
        models = models.where(~several, (models + " " + variant).str.strip())
    return models


def caret(frame: pd.DataFrame, asked: Metrics) -> Export | None:
    """`resamples(...)$values`, a model's `$resample`, or its `$pred`."""
    if {"pred", "obs", "rowIndex"} <= set(frame):
        return _caret_predictions(frame, asked)
    if "Resample" not in frame:
        return None
    keys, values = frame[["Resample"]].set_axis(["fold"], axis=1), frame.drop(columns="Resample")
    if len(values.columns) and all("~" in name for name in values):
        parts = [
            _stacked(keys.assign(model=model), values[[name]].set_axis([metric], axis=1))
            for name in values
            for model, _, metric in [name.rpartition("~")]
        ]
        return _export(pd.concat(parts, ignore_index=True), _CARET, asked)
    if metrics := [name for name in values if name in _CARET]:
        keys = keys.assign(model=_models(frame, ["model"], ()))
        return _export(_stacked(keys, values[metrics]), _CARET, asked)
    return None


def _caret_predictions(frame: pd.DataFrame, asked: Metrics) -> Export:
    names = {"pred": "predicted", "obs": "actual", "rowIndex": "row", "Resample": "fold"}
    classes = set(frame["obs"].astype(STR))
    names |= {name: f"prob_{name}" for name in frame if name in classes}
    tuned = [name for name in frame if name not in (*names, "model", "weights")]
    settings = {name: f"{name}=" + frame[name].astype(STR) for name in tuned}
    named = frame.assign(**settings, model=_models(frame, ["model"], ()))
    models = _models(named, ["model"], tuned)
    return Export(frame.filter(names).rename(columns=names).assign(model=models), asked)


def tidymodels(frame: pd.DataFrame, asked: Metrics) -> Export | None:
    """`collect_metrics(summarize = FALSE)` or `collect_predictions()`."""
    predicts = any(name.startswith(".pred") for name in frame)
    if not predicts and ".metric" not in frame:
        return None
    keys = pd.DataFrame({"model": _models(frame, ["wflow_id", "model"], [".config"])})
    if "id" in frame and (".row" in frame or not predicts):
        labels = frame["id"].astype(STR)
        keys["fold"] = labels + "." + frame["id2"].astype(STR) if "id2" in frame else labels
    if predicts:
        names = {name: name.replace(".pred_", "prob_") for name in frame if name[:6] == ".pred_"}
        others = frame.drop(columns=list(keys), errors="ignore")
        return Export(others.rename(columns=names | _TIDY_PREDICTIONS).join(keys), asked)
    if ".estimate" not in frame:
        raise InputError(
            "This table of tidymodels has only means, which hide how the splits are paired. "
            "Export collect_metrics(summarize = FALSE)."
        )
    scores = keys.assign(metric=frame[".metric"], value=frame[".estimate"])
    return _export(scores, _YARDSTICK, asked)


def mlr3(frame: pd.DataFrame, asked: Metrics) -> Export | None:
    """`$score()` of a benchmark or a resampling, or a prediction as a table."""
    if {"row_ids", "truth"} <= set(frame):
        names = {name: name.replace("prob.", "prob_") for name in frame if name[:5] == "prob."}
        names |= {"row_ids": "row", "truth": "actual", "response": "predicted", "iteration": "fold"}
        models = _models(frame, ["learner_id", "model"], ())
        return Export(frame.filter(names).rename(columns=names).assign(model=models), asked)
    measures = [name for name in frame if re.match(r"(classif|regr)\.", name)]
    if "learner_id" not in frame or not measures:
        return None
    schemes = set(frame.get("resampling_id", ["cv"]))
    if "iteration" not in frame or len(schemes) > 1:
        raise InputError("Export $score() of mlr3, with a row per iteration of one resampling.")
    if "nr" in frame:  # one learner with several settings; nr runs on over the tasks
        runs = frame.groupby(list(frame.filter(["task_id", "learner_id"])))["nr"]
        frame = frame.assign(nr=runs.rank(method="dense").astype(int))
    keys = frame.filter(["task_id"]).rename(columns={"task_id": "dataset"})
    keys["model"] = _models(frame, ["learner_id"], ["nr"])
    # The export of repeated_cv does not tell the number of folds, so it needs --test-size.
    is_one_repeat = schemes <= {"cv", "loo", "custom_cv"}
    keys[["fold", "repeat"] if is_one_repeat else ["repeat", "fold"]] = frame[["iteration"]].assign(
        other=0
    )
    values = frame[measures].rename(columns=lambda name: name.partition(".")[2])
    asked = [re.sub(r"^(classif|regr)\.", "", name) for name in asked]
    return _export(_stacked(keys, values), _MLR3, asked)


def weka(frame: pd.DataFrame, asked: Metrics) -> Export | None:
    """The Experimenter's results, as ARFF or CSV."""
    if not {"Key_Dataset", "Key_Run", "Key_Scheme"} <= set(frame):
        return None
    names = _WEKA if "Percent_correct" in frame else _WEKA_REGRESSION
    keys = frame.filter(_WEKA_KEYS).rename(columns=_WEKA_KEYS)
    keys["dataset"] = keys["dataset"].astype(STR).str.strip("'")
    schemes = frame["Key_Scheme"].astype(STR).str.replace(r".*\.", "", regex=True)
    keys["model"] = _models(frame.assign(model=schemes), ["model"], ["Key_Scheme_options"])
    values = frame.filter(dict.fromkeys([*names, *asked]))
    if "Percent_correct" in values:
        values = values.assign(Percent_correct=checked.numbers(values["Percent_correct"]) / 100)
    return _export(_stacked(keys, values), names, asked)


def scikit_learn(frame: pd.DataFrame, asked: Metrics) -> Export | None:
    """A search's `cv_results_`, or the result of `cross_validate`."""
    splits = [found for name in frame if (found := re.fullmatch(r"split(\d+)_test_(.+)", name))]
    if splits:
        frame = frame[frame["iter"] == frame["iter"].max()] if "iter" in frame else frame
        keys = pd.DataFrame({"model": _candidates(frame)})
        parts = [
            _stacked(keys.assign(fold=int(one[1])), frame[[one[0]]].set_axis([one[2]], axis=1))
            for one in splits
        ]
        scores = pd.concat(parts, ignore_index=True)
    elif "fit_time" in frame and (tests := [name for name in frame if name[:5] == "test_"]):
        keys = frame.filter(["repeat", "fold"]).assign(model=_models(frame, ["model"], ()))
        scores = _stacked(keys, frame[tests].rename(columns=lambda name: name[5:]))
    else:
        return None
    if asked and set(scores["metric"]) == {"score"}:  # the table does not say which it is
        scores["metric"] = asked[0]
    names = {name: usual_name(name.removeprefix("neg_")) for name in {*scores["metric"], *asked}}
    for name, usual in names.items():
        own, known = scores["metric"] == name, find_metric(usual)
        if known is None:
            names[name] = name  # still negated, so that higher is better
        elif known.higher_is_better is False and not (scores.loc[own, "value"] > 0).any():
            scores.loc[own, "value"] *= -1
    return _export(scores, names, asked, _CHOSEN_HERE if splits and len(frame) > 1 else None)


def _candidates(frame: pd.DataFrame) -> pd.Series:
    """Named as in C=1 kernel=rbf, with no commas, so that --models can list them."""
    checked.require(frame, ["params"])
    params = frame["params"].astype(STR).str.strip("{}").str.replace("': ", "=", regex=False)
    return params.str.replace("[',]", "", regex=True).replace("", _ONE_MODEL)


EXPORTS: dict[str, Callable[[pd.DataFrame, Metrics], Export | None]] = {
    "caret": caret,
    "tidymodels": tidymodels,
    "mlr3": mlr3,
    "Weka": weka,
    "scikit-learn": scikit_learn,
}
