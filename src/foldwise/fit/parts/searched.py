"""What `tune` and `select` share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from foldwise.fit.objective import Objective
from foldwise.fit.part import Model

if TYPE_CHECKING:
    from foldwise.domain import Rows
    from foldwise.fit.fitted import FittedModel
    from foldwise.fit.part import Scoring
    from foldwise.fit.training import FitContext, TrainingSet
    from foldwise.fit.tuning.search import Candidate, Search


class Searched(Model):
    """Picks a candidate by its score on inner folds, and fits that one on all the rows."""

    objective: Objective
    imports = ("foldwise.fit.tuning.searchers", "foldwise.fit.postprocessing.calibration")

    def _pick(self, search: Search) -> Candidate:
        raise NotImplementedError

    def _any_candidate(self, rows: Rows, scoring: Scoring) -> Model:
        raise NotImplementedError

    def _fit(self, context: FitContext, data: TrainingSet) -> FittedModel:
        from foldwise.fit.inner import InnerScorer, out_of_fold
        from foldwise.fit.postprocessing.calibration import log_odds_line
        from foldwise.fit.tuning.search import Search

        rows = data.rows
        if data.has_one_class:  # that leaves nothing to choose
            fitted = self._any_candidate(rows, context).fit(context, data)
        else:
            splits = self.splits(context, rows)
            search = Search(context, data, splits, InnerScorer.of(self.objective, context, rows))
            best = self._pick(search)
            fitted = best.model.fit(context, data)
            fitted.choices[:0] = best.choices
        if fitted.classes is None:
            return fitted
        # Pooled figures rank the rows of all splits together, whichever candidate won in each.
        # So all report the same kind of scores: log-odds, if only some have probabilities.
        kinds = self.score_kinds(rows, context)
        if kinds == {"prob", "score"} and not fitted.reports_log_odds:
            fitted.reports_log_odds = True
            if fitted.score_kind != "prob" and fitted.learner is not None:  # so there was a search
                held_out = out_of_fold(best.model.fit, search.context, data, splits)
                fitted.log_odds_line = log_odds_line(held_out, fitted.classes) if held_out else None
        fitted.score_kind = None if None in kinds else "score" if "score" in kinds else "prob"
        return fitted
