"""The adaptive search: Optuna proposes candidates, and weak ones are dropped after a fold."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from foldwise.config.tune import Range, Space, Tune
from foldwise.fit.catalog import learner_entry
from foldwise.fit.estimators import new_learner
from foldwise.fit.part import Model
from foldwise.fit.spaces import InputShape, default_space, edge_of
from foldwise.fit.tuning.fold import InnerFold
from foldwise.fit.tuning.search import FAILED, Candidate, MakeCandidate, Search

_ROUNDS = "n_estimators"
_PATIENCE = 20  # rounds without a lower loss
_ONE_IN = 3  # of the candidates goes on after the first fold, and again after the second
_MOST_RANDOM_TRIALS = 10  # before the sampler starts to learn
_UNTUNED = ("parameter", "tune", "untuned")

_FoldScore = tuple[float, int | None, dict[str, Any]]  # as from `InnerFold.score_stopped`


def adaptive_search(tune: Tune, candidate: MakeCandidate, search: Search) -> Candidate:
    if not tune.is_default:
        return _Study(candidate, tune.space, search).run(tune.trials)[0]
    untuned = candidate({}).model
    if not (space := default_space(untuned.config, _shape(untuned, search))):
        return Candidate(untuned, [])
    best, values = _Study(candidate, space, search).run(tune.trials, Candidate(untuned, [_UNTUNED]))
    # These ranges depend on the split's rows, so only here is it known where they end.
    sides = {name: edge_of(name, values[name], space[name]) for name in values if name in space}
    edges = [("edge", name, side) for name, side in sides.items() if side]
    return Candidate(best.model, best.choices + edges)


class _Study:
    def __init__(self, candidate: MakeCandidate, space: Space, search: Search) -> None:
        import optuna

        self.candidate, self.space, self.search, self.optuna = candidate, space, search, optuna
        self.rounds = _rounds_to_stop_at(candidate, space, search)
        self._scored: dict[tuple[str, InnerFold], _FoldScore] = {}

    def run(self, trials: int, rival: Candidate | None = None) -> tuple[Candidate, dict[str, Any]]:
        """The best candidate that went through all folds, and its values. `rival` wins a tie."""
        optuna, search = self.optuna, self.search
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        study = optuna.create_study(
            direction="maximize",
            sampler=optuna.samplers.TPESampler(
                seed=search.context.seed,
                n_startup_trials=min(_MOST_RANDOM_TRIALS, trials // 2),
            ),
            pruner=optuna.pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=_ONE_IN),
        )
        outcomes = [self._try(study) for _ in range(trials)]
        values, scores = zip(*filter(None, outcomes), strict=True)
        candidates = [self.candidate(each) for each in values]
        if rival:
            by_fold = np.array([search.score_candidate(rival, fold) for fold in search.folds])
            candidates, values, scores = [rival, *candidates], ({}, *values), (by_fold, *scores)
        best = search.winner(candidates, scores)
        return best, values[candidates.index(best)]

    def _try(self, study: Any) -> tuple[dict[str, Any], Any] | None:
        """The next candidate's values and scores, or None if it is dropped."""
        trial, folds = study.ask(), self.search.folds
        drawn = (key for key in self.space if not (self.rounds and key == _ROUNDS))
        values = {key: _suggest(trial, key, self.space[key]) for key in drawn}
        scores, stops, mean = [], [], FAILED
        by_library: dict[str, Any] = {}
        for fold in folds:
            if (repr(values), fold) not in self._scored:  # a small space repeats itself
                self._scored[repr(values), fold] = self._score(values, fold)
            score, stop, chosen = self._scored[repr(values), fold]
            by_library |= chosen
            scores.append(score)
            stops += [stop] if stop else []
            if np.isinf(score):
                mean = FAILED
                break
            if np.isnan(score):
                continue
            mean = float(np.nanmean(scores))
            if fold in folds[:-1][:2]:
                trial.report(mean, step=_ONE_IN ** folds.index(fold))  # the pruner's rungs
                if trial.should_prune() and self._has_winner(study):
                    study.tell(trial, state=self.optuna.trial.TrialState.PRUNED)
                    return None
        study.tell(trial, mean)
        if self.rounds and stops:
            values[_ROUNDS] = max(round(float(np.mean(stops))), int(self.rounds.low))
        return values | by_library, np.array(scores)

    @staticmethod
    def _has_winner(study: Any) -> bool:
        """Whether a trial went through all folds. Until then, pruning could leave no winner."""
        return any(t.state.name == "COMPLETE" and t.value > FAILED for t in study.get_trials(False))

    def _score(self, values: dict[str, Any], fold: InnerFold) -> _FoldScore:
        candidate = self.candidate(values)
        if not self.rounds:
            return self.search.score_candidate(candidate, fold), None, {}
        stopping = {_ROUNDS: int(self.rounds.high), "early_stopping_rounds": _PATIENCE}
        with self.search.attempt(candidate):
            return fold.score_stopped(self.candidate(values | stopping).model)
        return FAILED, None, {}


def _suggest(trial: Any, key: str, values: list[Any] | Range) -> Any:
    if isinstance(values, list):  # by position, since Optuna takes no lists or dicts as values
        position = trial.suggest_categorical(key, range(len(values))) if len(values) > 1 else 0
        return values[position]
    if values.integer:
        return trial.suggest_int(key, int(values.low), int(values.high), log=values.log)
    return trial.suggest_float(key, values.low, values.high, log=values.log)


def _rounds_to_stop_at(candidate: MakeCandidate, space: Space, search: Search) -> Range | None:
    """A booster's range of rounds, where early stopping can replace drawing from it."""
    rounds, fixed = space.get(_ROUNDS), candidate({}).model
    if not (
        isinstance(rounds, Range) and learner_entry(fixed.config).is_booster and fixed.shares_input
    ):
        return None
    lows = {key: values.low for key, values in space.items() if isinstance(values, Range)}
    listed = [{key: v} for key, values in space.items() if isinstance(values, list) for v in values]
    firsts = {key: value for each in reversed(listed) for key, value in each.items()}
    models = (candidate(lows | firsts | each).model for each in [{}, *listed])
    boosters = (new_learner(each.config, search.rows.task, 0) for each in models)
    return rounds if all(b.keeps_earlier_rounds and not b.stops_early for b in boosters) else None


def _shape(model: Model, search: Search) -> InputShape:
    """The shape of the learner's input, after the steps."""
    smallest = min(search.folds, key=lambda fold: len(fold.training.rows.y))
    prepared, _ = smallest.inputs(model)
    spread = _total_variance(prepared.X) if model.config.learner == "svm" else 1
    return InputShape(search.rows.task, len(prepared.rows.y), spread or 1)


def _total_variance(X: Any) -> float:
    if issparse(X):
        return float(np.sum(X.multiply(X).mean(axis=0) - np.square(X.mean(axis=0))))
    return float(np.asarray(X, dtype=np.float64).var(axis=0).sum())
