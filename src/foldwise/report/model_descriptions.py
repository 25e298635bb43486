"""A model's config in words."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from foldwise.config.model import ModelConfig
from foldwise.config.tune import Range, Tune
from foldwise.fit.catalog import INNER_FOLDS, LEARNERS, learner_entry, step_entry
from foldwise.report.shown_metric import shown_metric
from foldwise.tasks import TASKS, Task
from foldwise.wording import listed


def describe_model(model: ModelConfig, tasks: Collection[Task]) -> str:
    def aim(metric: str | None) -> str:
        return " or ".join(
            dict.fromkeys(
                shown_metric(metric or TASKS[t].tuning_metric, {}).title for t in sorted(tasks)
            )
        )

    if model.candidates:
        folds, metric = model.params.get("folds", INNER_FOLDS), model.params.get("metric")
        names = [
            name if one == ModelConfig(learner=name) else f"{name} ({describe_model(one, tasks)})"
            for name, one in model.candidates.items()
        ]
        parts = [f"the best of {listed(names)} by {aim(metric)} in {folds} inner folds"]
    else:
        parts = [_learner(model, tasks)]
    if model.steps:
        steps = (name + _with(params) for name, params in model.named_steps)
        parts.append(
            f"after the {'steps' if len(model.steps) > 1 else 'step'} {', then '.join(steps)}"
        )
    if tune := model.tune:
        parts.append(f"tuned for {aim(tune.metric)} in {tune.folds} inner folds by {_search(tune)}")
    if model.calibrate:
        parts.append(f"with {model.calibrate} calibration on inner folds")
    if tuned := model.tuned_threshold:
        goal = (
            shown_metric(tuned.metric, {}).title
            if tuned.metric
            else f"a recall of {tuned.recall:g}"
        )
        parts.append(f"with the threshold chosen for {goal} in inner folds")
    elif model.threshold is not None:
        parts.append(f"with the threshold {model.threshold}")
    return "; ".join(parts)


def describe_preprocessing(models: Mapping[str, ModelConfig]) -> Iterator[str]:
    if not models:
        return
    fitted = {
        n: m
        for name, model in models.items()
        for n, m in (model.candidates or {name: model}).items()
    }
    encoded, scaled, native, own = [], [], [], []
    for name, model in fitted.items():
        steps = [step_entry(step) for step, _ in model.named_steps]
        takes = [step.takes for step in steps if step.role == "transform"]
        takes.append(learner_entry(model).takes)
        if model.pickle or model.learner not in LEARNERS:
            own.append(name)
        elif takes == ["columns"]:
            native.append(name)
        elif takes != ["nothing"]:
            encoded.append(name)
            if "scaled" in takes and not any(step.role == "scale" for step in steps):
                scaled.append(name)
    if encoded:
        whose = "" if len(encoded) == len(fitted) else f" for {listed(encoded)}"
        yield (
            f"In preparing the features{whose}, any missing numbers were replaced by the mean and "
            "missing categories by the mode, and categories were one-hot encoded."
        )
    if scaled:
        yield f"Numbers were standardised for {listed(scaled)}."
    if native:
        yield f"Categories and missing values were passed as they are to {listed(native)}."
    if own:
        yield (
            f"For {listed(own)}, means and modes were imputed and categories one-hot encoded, "
            "except where the estimator holds its own imputer or encoder."
        )
    yield "Any preprocessing, selection and tuning used only each split's training rows."


def _learner(model: ModelConfig, tasks: Collection[Task]) -> str:
    if model.pickle:
        return f"an object of the class {model.learner}, as it was set up"
    paths = learner_entry(model).paths
    if model.learner not in LEARNERS:
        return model.learner + _with(model.params)
    used = [paths[task] for task in sorted(tasks) if task in paths] or list(paths.values())
    names = dict.fromkeys(path.rpartition(".")[2] for path in used)
    home = "scikit-learn" if used[0].startswith("sklearn.") else "foldwise"
    return f"{home}'s {' or '.join(names)}{_with(model.params)}"


def _with(params: Mapping[str, Any]) -> str:
    return f" with {', '.join(f'{key}={value}' for key, value in params.items())}" if params else ""


def _search(tune: Tune) -> str:
    space = listed(f"{key} {_values(values)}" for key, values in tune.space.items())
    return (
        f"a grid search of {space}" if tune.grid else f"up to {tune.trials} random draws of {space}"
    )


def _values(values: list[Any] | Range) -> str:
    if isinstance(values, Range):
        return f"from {values.low:g} to {values.high:g}" + " on a log scale" * values.log
    return f"in {{{', '.join(map(str, values))}}}"
