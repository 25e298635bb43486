"""A model's config in words."""

import re
from collections.abc import Collection, Iterator, Mapping
from math import inf
from typing import Any

from foldwise.config.model import ModelConfig, TunedThreshold
from foldwise.config.tune import Range, Tune
from foldwise.fit.catalog import INNER_FOLDS, LEARNERS, STEPS, learner_entry, step_entry
from foldwise.fit.tuning.spaces import SPACES, WITH_STANDARD_TARGET, InputShape, default_space
from foldwise.report.shown_metric import shown_metric
from foldwise.tasks import TASKS, Task
from foldwise.wording import listed

L2_PENALTIES = {"linear": ("C", 1), "svm": ("C", 1), "mlp": ("alpha", 1e-4)}  # scikit-learn's
_BOOSTERS = {"lightgbm": "LightGBM", "xgboost": "XGBoost", "catboost": "CatBoost"}
_UNCHANGED_FORMS = {"native", "frame", "text", "given"}
_PLAIN_STEP = re.compile(r"sklearn\.(?!compose|pipeline|feature_extraction).*(?<!Encoder)")
_MANY_ROWS = 10**9


def describe_model(model: ModelConfig, tasks: Collection[Task]) -> str:
    if model.predictions:
        return "predictions that another tool made on the same splits"
    parts = [_learner(model, tasks), *_penalty(model, tasks), *_inputs(model)]
    return "; ".join([*parts, *_inner_choices(model, tasks)])


def _penalty(model: ModelConfig, tasks: Collection[Task]) -> Iterator[str]:
    """A default is easily overlooked. A penalty that the config sets stands in its parameters."""
    if model.pickle or model.learner not in L2_PENALTIES:
        return
    named = {*model.params, *(model.tune.space if model.tune else ())}
    name, value = L2_PENALTIES[model.learner]
    if model.params.get(name) == (inf if name == "C" else 0):
        yield "no penalty"
        return
    if named & {"penalty", "l1_ratio"}:
        return
    is_set = name in named or (model.tune and model.tune.is_default)
    text = "penalty L2 (ridge)" + f", {name} = {value:g}" * (not is_set)
    if model.learner != "linear" or all(TASKS[task].has_classes for task in tasks):
        yield text
    else:
        yield "no penalty" + f" in regression, and otherwise {text}" * (len(tasks) > 1)


def _inputs(model: ModelConfig) -> Iterator[str]:
    for words, columns in (("on", model.features), ("without", model.drop)):
        if columns:
            yield f"{words} the column{'s' * (len(columns) > 1)} {listed(columns)}"
    if model.missing_indicators:
        yield "with an indicator for each column that has missing values"
    if model.steps:
        steps = (name + _with(params) for name, params in model.named_steps)
        yield f"after the step{'s' * (len(model.steps) > 1)} {', then '.join(steps)}"
    if model.input == "sparse":
        yield "on a sparse matrix"
    if model.target_transform:
        yield (
            f"fitted on the target transformed by {model.target_transform}, and scored in the "
            "target's own units"
        )


def _inner_choices(model: ModelConfig, tasks: Collection[Task]) -> Iterator[str]:
    if model.learner in _BOOSTERS and model.params.get("early_stopping_rounds"):
        yield "with the number of rounds found on an inner holdout, then refitted"
    if model.tune:
        yield from _tuning(model, model.tune, tasks)
    if model.calibrate:
        yield f"with {model.calibrate} calibration on inner folds"
    if tuned := model.tuned_threshold:
        yield f"with the threshold chosen for {_goal(tuned)} in inner folds"
    elif model.threshold is not None:
        yield f"with the threshold {model.threshold}"


def describe_preprocessing(
    models: Mapping[str, ModelConfig], forms: Mapping[str, Collection[str]]
) -> Iterator[str]:
    """`forms` has the input forms that each model's fits recorded."""
    fitted = {
        n: m
        for name, model in models.items()
        for n, m in (model.candidates or {name: model}).items()
        if not model.predictions
    }
    encoded: list[str] = []
    imputing: list[str] = []
    scaled, native, own = [], [], []
    for name, model in fitted.items():
        steps = [step_entry(step) for step, _ in model.named_steps]
        takes = [step.takes for step in steps if step.role == "transform"]
        takes.append(learner_entry(model).takes)
        is_unchanged = model.input == "frame" or (takes[-1] == "columns" and model.input == "auto")
        if recorded := {*forms.get(name, ())} - {"none"}:
            is_unchanged = recorded <= _UNCHANGED_FORMS
        first = _first_users_step(model)
        if is_unchanged and len(takes) == 1:
            native.append(name)
        elif (
            model.pickle
            or model.learner not in LEARNERS
            or (first and not _PLAIN_STEP.fullmatch(first))
        ):
            own.append(name)
        elif takes != ["nothing"]:
            (imputing if first and first.endswith("Imputer") else encoded).append(name)
            if "scaled" in takes and not any(step.role == "scale" for step in steps):
                scaled.append(name)
    if encoded:
        whose = "" if len(encoded) == len(fitted) else f" for {listed(encoded)}"
        yield (
            f"In preparing the features{whose}, any missing numbers were replaced by the mean and "
            "missing categories by the mode, and categories were one-hot encoded."
        )
    if imputing:
        yield (
            f"For {listed(imputing)}, missing numbers were left to "
            f"{'its step' if len(imputing) == 1 else 'their steps'} for imputation; missing "
            "categories were replaced by the mode, and categories were one-hot encoded."
        )
    if scaled:
        yield f"Numbers were standardised for {listed(scaled)}."
    if native:
        yield f"Categories and missing values were passed as they are to {listed(native)}."
    if own:
        yield (
            f"For {listed(own)}, means and modes were imputed and categories one-hot encoded, "
            "except where the estimator or a step holds its own imputer or encoder."
        )
    if fitted:
        elsewhere = [name for name, model in models.items() if model.predictions]
        yield (
            "Any preprocessing, selection and tuning used only each split's training rows"
            f"{f'; for {listed(elsewhere)} this could not be checked' if elsewhere else ''}."
        )


def _first_users_step(model: ModelConfig) -> str | None:
    """The first step that transforms the features, unless it is built in. It may get them raw."""
    names = (name for name, _ in model.named_steps if step_entry(name).role == "transform")
    return first if (first := next(names, None)) not in STEPS else None


def _learner(model: ModelConfig, tasks: Collection[Task]) -> str:
    if model.candidates:
        folds, aim = model.params.get("folds", INNER_FOLDS), _aim(model.params.get("metric"), tasks)
        names = [
            name if one == ModelConfig(learner=name) else f"{name} ({describe_model(one, tasks)})"
            for name, one in model.candidates.items()
        ]
        return f"the best of {listed(names)} by {aim} in {folds} inner folds"
    if model.pickle:
        return f"an object of the class {model.learner}, as it was set up"
    if model.learner in _BOOSTERS or model.learner not in LEARNERS:
        return _BOOSTERS.get(model.learner, model.learner) + _with(model.params)
    paths = learner_entry(model).paths
    used = [paths[task] for task in sorted(tasks) if task in paths] or list(paths.values())
    classes = dict.fromkeys(path.rpartition(".")[2] for path in used)
    home = "scikit-learn" if used[0].startswith("sklearn.") else "foldwise"
    return f"{home}'s {' or '.join(classes)}{_with(model.params)}"


def _aim(metric: str | None, tasks: Collection[Task]) -> str:
    names = (metric or TASKS[task].tuning_metric for task in sorted(tasks))
    return " or ".join(dict.fromkeys(shown_metric(name, {}).title for name in names))


def _goal(threshold: TunedThreshold) -> str:
    if threshold.metric:
        return shown_metric(threshold.metric, {}).title
    if threshold.recall:
        return f"a recall of {threshold.recall:g}"
    return f"a specificity of {threshold.specificity:g}"


def _with(params: Mapping[str, Any]) -> str:
    return f" with {', '.join(f'{key}={value}' for key, value in params.items())}" if params else ""


def _tuning(model: ModelConfig, tune: Tune, tasks: Collection[Task]) -> Iterator[str]:
    aim = "the primary metric" if tune.follows_primary else _aim(tune.metric, tasks)
    searches = {task: _search(model, tune, task) for task in sorted(tasks)}
    differ = len(set(searches.values())) > 1
    for task, search in [*searches.items()][: None if differ else 1]:
        told = f"tuned for {aim} in {tune.folds} inner folds by {search}"
        yield f"in {task}, " * differ + (told if search else "with no parameter left to tune")


def _search(model: ModelConfig, tune: Tune, task: Task) -> str | None:
    """None where the default space is empty, as that of least squares is."""
    space = listed(f"{key} {_values(values)}" for key, values in tune.space.items())
    if tune.grid:
        return f"a grid search of {space}"
    if tune.random:
        return f"up to {tune.trials} random draws of {space}"
    if tune.is_default and not (space := _default_space(model, task)):
        return None
    return (
        f"{tune.trials} trials of an adaptive search (Optuna's TPE sampler, with successive "
        f"halving over the folds) of {space}"
    )


def _default_space(model: ModelConfig, task: Task) -> str:
    """As it is for a large table, with what depends on the data found by trying other shapes."""
    if model.learner not in SPACES:
        return ""
    shapes = InputShape(task, _MANY_ROWS), InputShape(task, 1), InputShape(task, _MANY_ROWS, 2)
    space, of_few_rows, of_more_variance = (default_space(model, shape) for shape in shapes)
    if not space:
        return ""
    text = listed(
        f"{key} {_values(values)}"
        + " (less with few training rows)" * (values != of_few_rows[key])
        + " (divided by the features' total variance)" * (values != of_more_variance[key])
        + " (by early stopping where possible)"
        * (key == "n_estimators" and model.learner in _BOOSTERS)
        for key, values in space.items()
    )
    is_standardised = model.learner in WITH_STANDARD_TARGET and not TASKS[task].has_classes
    if is_standardised and not model.target_transform:
        text += ", on the standardised target"
    return f"{text}, with the untuned model as a candidate too"


def _values(values: list[Any] | Range) -> str:
    if isinstance(values, Range):
        return f"from {values.low:g} to {values.high:g}" + " on a log scale" * values.log
    return f"in {{{', '.join(map(str, values))}}}"
