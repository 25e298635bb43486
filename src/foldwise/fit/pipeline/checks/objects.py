"""Settings inside a user's estimator that cannot be followed. Some are errors, some warnings."""

from collections.abc import Iterator
from typing import Any

from sklearn.frozen import FrozenEstimator

from foldwise.config.model import ModelConfig
from foldwise.domain import Check
from foldwise.fit.estimators import deep_params
from foldwise.fit.inputs import GIVEN_GROUPS
from foldwise.fit.pipeline.routing import group_takers, needs_groups, requests_of, unset_error
from foldwise.fit.pipeline.weights import WEIGHTS, fit_weights, is_routing, weight_names
from foldwise.fit.problem import Problem

_STOPPING = ("early_stopping_rounds", "early_stopping_round", "early_stopping", "n_iter_no_change")
_STOPPING_BY_LIBRARY = {
    "xgboost": _STOPPING[:1],
    "lightgbm": _STOPPING,
    "catboost": (_STOPPING[0], "od_wait"),
}
_SHUFFLING_ITSELF = ("TargetEncoder",)  # its `cv` is only a number


def object_errors(model: ModelConfig, learner: Any, problem: Problem) -> Iterator[str]:
    """What would make every fit fail, or fit another model than the user described."""
    yield from _group_errors(model, learner, problem)
    if model.pickle and is_routing() and fit_weights(model, problem.rows) is not None:
        for request in requests_of(learner, "fit"):
            if request.is_nested and request.name == WEIGHTS and request.alias is None:
                yield unset_error(request)
    for library, reason in _never_stopping(learner, problem):
        if library != "catboost":  # which fits all its rounds in silence
            yield reason


def ignored_settings(
    name: str, model: ModelConfig, learner: Any, problem: Problem
) -> Iterator[str]:
    yield from (f"In {name}, {reason}" for _, reason in _never_stopping(learner, problem))
    yield from _inner_splits(name, model, learner, problem)


def _parts(estimator: Any) -> list[Any]:
    inside = deep_params(estimator).values()
    return [
        estimator,
        *(one for one in inside if hasattr(one, "fit") and not isinstance(one, type)),
    ]


def _library_parts(estimator: Any) -> list[Any]:
    """The parts, or none if a user's wrapper is among them: it may supply what a part needs."""
    parts = _parts(estimator)
    has_own = any(
        len(_parts(part)) > 1 and _library_of(part) not in ("sklearn", "imblearn") for part in parts
    )
    return [] if has_own else parts


def _library_of(part: Any) -> str:
    """That of its `fit`, so that a subclass with its own does not count."""
    return str(getattr(part.fit, "__module__", "")).partition(".")[0]


def _has_groups(problem: Problem) -> bool:
    return problem.rows.groups is not None or GIVEN_GROUPS in problem.inputs.params


def _group_errors(model: ModelConfig, learner: Any, problem: Problem) -> Iterator[str]:
    is_routed = model.pickle and is_routing()
    if any(key != GIVEN_GROUPS and (is_routed or "groups" in key) for key in problem.inputs.params):
        return  # the user passes them
    reached = [id(part) for _, part in group_takers(learner)]
    for part in _library_parts(learner):
        if not needs_groups(cv := getattr(part, "cv", None)):
            continue
        splits = f"{type(part).__name__} splits with {type(cv).__name__}"
        if not _has_groups(problem):
            yield f"{splits}, and the rows have no groups. Give `groups`, or a table's `group`."
        elif not is_routed and id(part) not in reached:
            yield (
                f"{splits}, but takes the groups only through metadata routing. Call "
                "sklearn.set_config(enable_metadata_routing=True) first."
            )


def _inner_splits(name: str, model: ModelConfig, learner: Any, problem: Problem) -> Iterator[str]:
    is_weighted = fit_weights(model, problem.rows) is not None and not is_routing()
    for part in _library_parts(learner):
        kind, cv = type(part).__name__, getattr(part, "cv", "prefit")
        is_blind = not (isinstance(cv, str) or kind in _SHUFFLING_ITSELF or needs_groups(cv))
        if is_blind and _has_groups(problem) and _library_of(part) == "sklearn":
            yield (
                f"The {kind} in {name} splits its training rows without the groups, so what it "
                "learns from those splits may not suit new groups. Give it cv=GroupKFold()."
            )
        if is_weighted and kind.endswith("SearchCV") and WEIGHTS not in weight_names(part):
            yield (
                f"The {kind} in {name} fits its pipeline with the weights, but picks among the "
                "candidates without them. Use `tune`, or scikit-learn's metadata routing."
            )


def _never_stopping(learner: Any, problem: Problem) -> Iterator[tuple[str, str]]:
    if any("eval_" in key for key in problem.inputs.params):
        return
    for part in _library_parts(learner):
        library = _library_of(part)
        params = deep_params(part) if library in _STOPPING_BY_LIBRARY else {}
        for key in _STOPPING_BY_LIBRARY.get(library, ()):
            if params.get(key) and not params.get("eval_fraction"):
                yield library, (
                    f"`{key}` cannot stop {type(part).__name__} early, because it gets no held-out "
                    f"rows. Use `learner: {library}` with `early_stopping_rounds`, which holds out "
                    "some of each split's training rows."
                )  # fmt: skip


def fitted_before_checks(name: str, learner: Any) -> Iterator[Check]:
    """Warn of parts that cloning does not reset: frozen ones, and those behind a bound method."""
    values = deep_params(learner).values()
    fitted = [one.estimator for one in (learner, *values) if isinstance(one, FrozenEstimator)]
    owners = (getattr(value, "__self__", None) for value in values if callable(value))
    fitted += [owner for owner in owners if hasattr(owner, "n_features_in_")]
    for kind in dict.fromkeys(type(part).__name__ for part in fitted):
        message = (
            f"The {kind} in {name} was fitted before the rows were split, and is not fitted "
            "again. If it saw any of these rows, the scores are too good. Give it unfitted and "
            "not frozen, or evaluate on rows that it never saw."
        )
        yield Check("fitted_before", None, message, undermines=True)
