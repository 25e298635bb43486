"""The usual exports of other tools, turned into foldwise's own columns.

An entry of EXPORTS returns None for a table that is not its tool's.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd
from pandas.api.types import is_numeric_dtype

from foldwise.errors import InputError
from foldwise.frames import STR
from foldwise.imported import columns as checked
from foldwise.imported.tool_metrics import (
    CARET,
    MLR3,
    WEKA,
    YARDSTICK,
    YARDSTICK_OF_TWO_CLASSES,
    ToolMetrics,
    is_scorer,
)
from foldwise.read.raw import match_name, unique_names
from foldwise.score.metrics import METRICS, Scale
from foldwise.score.names import find_metric, usual_name

_ONE_MODEL = "model"
_WEKA_CLASSIFICATION = ("Percent_correct", "Kappa_statistic", "Weighted_avg_area_under_ROC")
_WEKA_REGRESSION = ("Root_mean_squared_error", "Mean_absolute_error")
_WEKA_KEYS = {
    **{"Key_Dataset": "dataset", "Key_Run": "repeat", "Key_Fold": "fold"},
    **{"Number_of_training_instances": "n_train", "Number_of_testing_instances": "n_test"},
}
_TIDY_PREDICTIONS = {
    **{".row": "row", ".pred_class": "predicted", ".pred": "predicted"},
    **{".case_weights": "weights"},
}


@dataclass(frozen=True)
class Export:
    frame: pd.DataFrame  # long: a row per score, or per model and prediction
    metrics: Sequence[str] = ()  # those asked for, under the names that they get here
    scales: Mapping[str, Scale] = field(default_factory=dict)  # of the tool's own metrics
    has_predictions: bool = False
    is_search: bool = False  # whether some of the models are the candidates of a search
    failed: Mapping[str, str] = field(default_factory=dict)  # each such model, with the reason
    to_keep_folds: str | None = None  # what to export, if the predictions may have lost their folds


Metrics = Sequence[str]


def _scores(scores: pd.DataFrame, tool: ToolMetrics, asked: Metrics) -> Export:
    """Export scores. Unless asked for, those of unknown direction go; foldwise's come first."""
    theirs = checked.filled(scores["metric"]).astype(STR)
    names = {name: tool.name(name) for name in theirs.unique()}
    scales = {name: scale for name in names.values() if (scale := tool.scale(name))}
    scores = scores.assign(metric=theirs.map(names))
    # Two names can stand for one metric, as sensitivity and recall do.
    scores = scores[
        theirs == theirs.groupby([scores["model"], scores["metric"]]).transform("first")
    ]
    is_own = scores["metric"].isin(scales)  # also where foldwise has a metric of that name
    is_ours = scores["metric"].isin(METRICS) & ~is_own
    if not asked and (is_ours | is_own).any():
        scores = pd.concat([scores[is_ours], scores[is_own]])
    present = list(dict.fromkeys(names.values()))
    asked = [match_name(tool.name(name), present) or name for name in asked]
    return Export(scores, asked, scales)


def _predictions(frame: pd.DataFrame, tool: ToolMetrics, asked: Metrics) -> Export:
    """Export predictions. foldwise computes their metrics, so only its own can be asked for."""
    ours = (tool.name(name) for name in asked)
    names = [
        new if new in METRICS else usual_name(old) for old, new in zip(asked, ours, strict=True)
    ]
    return Export(frame, names, has_predictions=True)


def _stacked(keys: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """Stack a column per metric into a row per score."""
    if values.columns.empty:
        raise InputError("The table has no column of scores. Export it with all its columns.")
    parts = [keys.assign(metric=name, value=checked.numbers(own)) for name, own in values.items()]
    return pd.concat(parts, ignore_index=True)


def _models(frame: pd.DataFrame, names: Sequence[str], variants: Sequence[str] = ()) -> pd.Series:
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
    pairs = [name for name in values if "~" in name]  # of a model and a metric
    if pairs and (len(pairs) == len(values.columns) or any(map(_names_a_metric, pairs))):
        parts = [
            _stacked(keys.assign(model=model), values[[name]].set_axis([metric], axis=1))
            for name in pairs
            for model, _, metric in [name.rpartition("~")]
        ]
        return _scores(pd.concat(parts, ignore_index=True), CARET, asked)
    # Here the letter case tells caret's columns from models that are named like a metric.
    metrics = [name for name in values if not name.islower() and _names_a_metric(name)]
    if not metrics:
        return None
    others = [name for name in values if name not in (*metrics, "model")]
    splits = frame["Resample"].nunique()
    # Each value of a tuning parameter is tried in every split.
    tuned = [
        name
        for name in others
        if (frame.groupby(name, dropna=False, observed=True)["Resample"].nunique() == splits).all()
    ]
    metrics += [name for name in others if name not in tuned and is_numeric_dtype(frame[name])]
    models, is_search = _caret_candidates(frame, tuned)
    scores = _stacked(keys.assign(model=models), values[metrics])
    return replace(_scores(scores, CARET, asked), is_search=is_search)


def _names_a_metric(column: str) -> bool:
    name = CARET.name(column.rpartition("~")[2])
    return name in METRICS or CARET.scale(name) is not None


def _caret_predictions(frame: pd.DataFrame, asked: Metrics) -> Export:
    names = {"pred": "predicted", "obs": "actual", "rowIndex": "row", "Resample": "fold"}
    names |= {name: name for name in ("model", "dataset", "weights")}
    classes = set(frame["obs"].astype(STR))
    names |= {name: f"prob_{name}" for name in frame if name in classes and name not in names}
    models, is_search = _caret_candidates(frame, [name for name in frame if name not in names])
    table = frame[[name for name in frame if name in names]].rename(columns=names)
    remedy = (
        "caret leaves out the column Resample for leave-one-out: add it, as a copy of rowIndex."
    )
    return replace(
        _predictions(table.assign(model=models), CARET, asked),
        is_search=is_search,
        to_keep_folds=remedy,
    )


def _caret_candidates(frame: pd.DataFrame, tuned: Sequence[str]) -> tuple[pd.Series, bool]:
    """Each line's model, named as in `knn k=5`, and whether there are several of one learner."""
    learners = _models(frame, ["model"])
    settings = {name: f"{name}=" + frame[name].astype(STR) for name in tuned}
    models = _models(frame.assign(**settings, model=learners), ["model"], tuned)
    return models, models.nunique() > learners.nunique()


def tidymodels(frame: pd.DataFrame, asked: Metrics) -> Export | None:
    """`collect_metrics(summarize = FALSE)` or `collect_predictions()`."""
    predicts = any(name.startswith(".pred") for name in frame)
    if not predicts and ".metric" not in frame:
        return None
    keys = frame.filter(["dataset"])
    keys["model"] = _models(frame, ["wflow_id", "model"], [".config"])
    is_search = keys["model"].nunique() > _models(frame, ["wflow_id", "model"]).nunique()
    if "id" in frame and (".row" in frame or not predicts):
        labels = frame["id"].astype(STR)
        keys["fold"] = labels + "." + frame["id2"].astype(STR) if "id2" in frame else labels
    if predicts:
        names = {name: name.replace(".pred_", "prob_") for name in frame if name[:6] == ".pred_"}
        names = {old: new for old, new in (names | _TIDY_PREDICTIONS).items() if old in frame}
        others = frame.drop(columns=[*keys, *names.values()], errors="ignore")
        remedy = "Export collect_predictions(x, summarize = FALSE), which keeps the folds."
        return replace(
            _predictions(others.rename(columns=names).join(keys), YARDSTICK_OF_TWO_CLASSES, asked),
            is_search=is_search,
            to_keep_folds=remedy if ".row" in frame else None,
        )
    if ".estimate" not in frame:
        raise InputError(
            "This table of tidymodels has only means, which hide how the splits are paired. "
            "Export collect_metrics(summarize = FALSE)."
        )
    if ".eval_time" in frame and frame[".eval_time"].nunique() > 1:
        raise InputError("The table has scores at several times. Keep one value of .eval_time.")
    scores = keys.assign(metric=frame[".metric"], value=checked.numbers(frame[".estimate"]))
    is_binary = set(frame.get(".estimator", ())) == {"binary"}
    tool = YARDSTICK_OF_TWO_CLASSES if is_binary else YARDSTICK
    return replace(_scores(scores, tool, asked), is_search=is_search)


def mlr3(frame: pd.DataFrame, asked: Metrics) -> Export | None:
    """`$score()` of a benchmark or a resampling, or a prediction as a table."""
    asked = [re.sub(r"^(classif|regr)\.", "", name) for name in asked]
    if {"row_ids", "truth"} <= set(frame):
        return _mlr3_predictions(frame, asked)
    measures = [name for name in frame if re.match(r"(classif|regr)\.", name)]
    if "learner_id" not in frame or not measures:
        return None
    schemes = set(frame.get("resampling_id", ["cv"]))
    if "iteration" not in frame or len(schemes) > 1:
        raise InputError("Export $score() of mlr3, with a row per iteration of one resampling.")
    if "nr" in frame:  # one learner with several settings; nr runs on over the tasks
        tasks = [checked.filled(own) for _, own in frame.filter(["task_id", "learner_id"]).items()]
        runs = pd.Series(checked.numbers(checked.filled(frame["nr"])), frame.index).groupby(tasks)
        frame = frame.assign(nr=runs.rank(method="dense").astype(int))
    keys = frame.filter(["task_id"]).rename(columns={"task_id": "dataset"})
    keys["model"] = _models(frame, ["learner_id"], ["nr"])
    if schemes <= {"cv", "loo", "custom_cv"}:
        keys = keys.assign(repeat=0, fold=frame["iteration"])
    elif schemes == {"bootstrap"}:
        keys = keys.assign(fold="Bootstrap" + frame["iteration"].astype(STR))
    else:  # repeated_cv does not tell the number of folds, so it needs --test-size
        keys = keys.assign(repeat=frame["iteration"], fold=0)
    values = frame[measures].rename(columns=lambda name: name.partition(".")[2])
    return _scores(_stacked(keys, values), MLR3, asked)


def _mlr3_predictions(frame: pd.DataFrame, asked: Metrics) -> Export:
    names = {name: name.replace("prob.", "prob_") for name in frame if name[:5] == "prob."}
    names |= {"row_ids": "row", "truth": "actual", "response": "predicted", "iteration": "fold"}
    names |= {"task_id": "dataset", "weights": "weights", "repeat": "repeat"}
    table = frame.filter(names).rename(columns=names)
    table["model"] = _models(frame, ["learner_id", "model"])
    # The rows of a holdout ascend, with gaps. Those of all folds start anew, or leave no gap.
    ids = pd.to_numeric(table["row"], errors="coerce").drop_duplicates()
    is_holdout = ids.is_monotonic_increasing and ids.max() - ids.min() >= len(ids)
    remedy = (
        'Export rbindlist(lapply(rr$predictions(), as.data.table), idcol = "iteration"). '
        "For a true test set, add a column `iteration` of ones."
    )
    return replace(_predictions(table, MLR3, asked), to_keep_folds=None if is_holdout else remedy)


def weka(frame: pd.DataFrame, asked: Metrics) -> Export | None:
    """The Experimenter's results, as ARFF or CSV."""
    if not {"Key_Dataset", "Key_Run", "Key_Scheme"} <= set(frame):
        return None
    keys = frame.filter(_WEKA_KEYS).rename(columns=_WEKA_KEYS)
    keys["dataset"] = keys["dataset"].astype(STR).str.strip("'")
    schemes = frame["Key_Scheme"].astype(STR).str.replace(r".*\.", "", regex=True)
    keys["model"] = _models(frame.assign(model=schemes), ["model"], ["Key_Scheme_options"])
    usual = _WEKA_CLASSIFICATION if "Percent_correct" in frame else _WEKA_REGRESSION
    wanted = {WEKA.name(name).lower() for name in asked}
    others = [name for name in frame if WEKA.name(name).lower() in wanted]
    values = frame.filter(dict.fromkeys([*usual, *others]))
    if "Percent_correct" in values:
        values = values.assign(Percent_correct=checked.numbers(values["Percent_correct"]) / 100)
    return _scores(_stacked(keys, values), WEKA, asked)


def scikit_learn(frame: pd.DataFrame, asked: Metrics) -> Export | None:
    """A search's `cv_results_`, or the result of `cross_validate`."""
    splits = [match for name in frame if (match := re.fullmatch(r"split(\d+)_test_(.+)", name))]
    if splits:
        frame = _candidates(frame, [one[0] for one in splits])
        keys = frame[["model"]]
        parts = [
            _stacked(keys.assign(fold=int(one[1])), frame[[one[0]]].set_axis([one[2]], axis=1))
            for one in splits
        ]
        scores = pd.concat(parts, ignore_index=True)
    elif "fit_time" in frame and (tests := [name for name in frame if name[:5] == "test_"]):
        keys = frame.filter(["dataset", "repeat", "fold"]).assign(model=_models(frame, ["model"]))
        scores = _stacked(keys, frame[tests].rename(columns=lambda name: name[5:]))
    else:
        return None
    is_unnamed = set(scores["metric"]) == {"score"}
    if asked and is_unnamed:
        scores["metric"] = asked[0]
    names, higher = {}, []
    for name in {*scores["metric"], *asked}:
        own, known = scores["metric"] == name, find_metric(name.removeprefix("neg_"))
        if known:
            names[name] = usual_name(name.removeprefix("neg_"))
            if known.higher_is_better is False and not (scores.loc[own, "value"] > 0).any():
                scores.loc[own, "value"] *= -1
        elif is_unnamed or is_scorer(name):
            higher.append(re.escape(name).replace(r"\ ", r"\s"))  # a loss is still negated
    export = _scores(scores, ToolMetrics(names, " ".join(higher)), asked)
    return _without_failed(replace(export, is_search=len(frame) > 1)) if splits else export


def _candidates(frame: pd.DataFrame, scores: Sequence[str]) -> pd.DataFrame:
    """Name each candidate, as in C=1 kernel=rbf: no commas, so that --models can list them."""
    checked.require(frame, ["params"])
    if "iter" in frame:
        rounds = checked.numbers(checked.filled(frame["iter"]))
        frame = frame[rounds == rounds.max()]
    params = checked.filled(frame["params"]).astype(STR).str.strip("{}")
    params = params.str.replace(r"np\.\w+\(([^()]*)\)", r"\1", regex=True)
    params = params.str.replace("': ", "=", regex=False).str.replace("[',]", "", regex=True)
    # A random search can draw a candidate twice. Its scores differ only if its fit is random.
    frame = frame.assign(model=params.replace("", _ONE_MODEL)).drop_duplicates(["model", *scores])
    return frame.assign(model=unique_names(list(frame["model"])))


def _without_failed(export: Export) -> Export:
    """Set aside the candidates that lack a score which others have, as the search does."""
    scores = export.frame
    asked = scores[scores["metric"].isin(export.metrics)] if export.metrics else scores
    others_have = asked.groupby(["metric", "fold"])["value"].transform("count") > 0
    lacking = asked[asked["value"].isna() & others_have].groupby("model")["fold"].nunique()
    if len(lacking) == scores["model"].nunique():
        return export
    total = scores["fold"].nunique()
    failed = {str(m): f"It has no score in {n} of {total} splits." for m, n in lacking.items()}
    return replace(export, frame=scores[~scores["model"].isin(failed)], failed=failed)


EXPORTS: dict[str, Callable[[pd.DataFrame, Metrics], Export | None]] = {
    "caret": caret,
    "tidymodels": tidymodels,
    "mlr3": mlr3,
    "Weka": weka,
    "scikit-learn": scikit_learn,
}
