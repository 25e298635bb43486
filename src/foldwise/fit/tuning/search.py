"""The table of searchers, and fitting what one of them picks."""

from collections.abc import Callable

from sklearn.model_selection import ParameterGrid

from foldwise.config.model import ModelConfig
from foldwise.config.tune import Tune
from foldwise.domain import Rows
from foldwise.fit.catalog import INNER_FOLDS
from foldwise.fit.estimators import new_learner, score_kind_of
from foldwise.fit.fitted import FittedModel, ScoreKind
from foldwise.fit.training import Fit, FitContext, TrainingSet
from foldwise.fit.tuning.adaptive import adaptive_search
from foldwise.fit.tuning.candidates import Candidate, random_draws, suited_models, with_values
from foldwise.fit.tuning.contest import Contest


def _grid(model: ModelConfig, tune: Tune, contest: Contest) -> Candidate:
    return contest.best_of([with_values(model, values) for values in ParameterGrid(tune.space)])


def _random(model: ModelConfig, tune: Tune, contest: Contest) -> Candidate:
    draws = random_draws(tune, contest.context.seed)
    return contest.best_of([with_values(model, values) for values in draws])


def _select(model: ModelConfig, tune: Tune, contest: Contest) -> Candidate:
    return contest.best_of(suited_models(model, contest.context, contest.rows))


SEARCHERS: dict[str, Callable[[ModelConfig, Tune, Contest], Candidate]] = {
    "grid": _grid,
    "random": _random,
    "search": adaptive_search,
    "select": _select,
}


def fit_best(model: ModelConfig, context: FitContext, data: TrainingSet, fit: Fit) -> FittedModel:
    """Fit the candidate with the best inner score on all of `data`."""
    tune = model.tune or Tune.model_construct(
        folds=model.params.get("folds", INNER_FOLDS), metric=model.params.get("metric")
    )
    contest = None
    if data.has_one_class:  # that leaves nothing to choose
        any_one = (
            with_values(model, {}) if model.tune else suited_models(model, context, data.rows)[0]
        )
        best = Candidate(any_one.model, [])
    else:
        searcher = SEARCHERS[tune.searcher if model.tune else "select"]
        contest = Contest(context, data, fit, tune.folds, tune.aim(context.primary))
        best = searcher(model, tune, contest)
    fitted = fit(best.model, context, data)
    fitted.choices[:0] = best.choices
    if data.rows.has_classes:
        # All splits must store the same columns, whichever candidate wins.
        kinds = _score_kinds(model, context, data.rows)
        if kinds == {"prob", "score"}:
            from foldwise.fit.tuning.log_odds import report_log_odds

            report_log_odds(fitted, best.model, contest)
        fitted.score_kind = None if None in kinds else "score" if "score" in kinds else "prob"
    return fitted


def _score_kinds(model: ModelConfig, context: FitContext, rows: Rows) -> set[ScoreKind | None]:
    """The kinds of scores that the candidates give."""
    if model.calibrate:
        return {"prob"}
    if model.candidates:
        suited = suited_models(model, context, rows)
        return {kind for each in suited for kind in _score_kinds(each.model, context, rows)}
    space = model.tune.space if model.tune else {}
    tried = [{k: v} for k, values in space.items() if isinstance(values, list) for v in values]
    models = [with_values(model, values).model for values in tried or [{}]]
    return {score_kind_of(new_learner(each, rows.task, 0)) for each in models}
