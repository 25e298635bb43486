"""From predictions to scores.

Names load on first use, so that the table of metrics can be read without NumPy.
"""

from typing import TYPE_CHECKING

from foldwise.lazy import lazy_exports

if TYPE_CHECKING:
    from foldwise.score.choice import available_metrics as available_metrics
    from foldwise.score.choice import check_metrics as check_metrics
    from foldwise.score.choice import metrics_for as metrics_for
    from foldwise.score.choice import primary_metric as primary_metric
    from foldwise.score.choice import primary_reason as primary_reason
    from foldwise.score.choice import try_metrics as try_metrics
    from foldwise.score.evaluation import Evaluation as Evaluation
    from foldwise.score.evaluation import check_evaluation as check_evaluation
    from foldwise.score.metrics import METRICS as METRICS
    from foldwise.score.metrics import Metric as Metric
    from foldwise.score.names import asked_task as asked_task
    from foldwise.score.names import find_metric as find_metric
    from foldwise.score.names import usual_name as usual_name
    from foldwise.score.one_split import score_split as score_split
    from foldwise.score.summaries.summary import Summary as Summary
    from foldwise.score.summaries.summary import summarise as summarise

_EXPORTS = {
    "choice": (
        "available_metrics",
        "check_metrics",
        "metrics_for",
        "primary_metric",
        "primary_reason",
        "try_metrics",
    ),
    "evaluation": ("Evaluation", "check_evaluation"),
    "metrics": ("METRICS", "Metric"),
    "names": ("asked_task", "find_metric", "usual_name"),
    "one_split": ("score_split",),
    "summaries.summary": ("Summary", "summarise"),
}
__getattr__ = lazy_exports(__name__, _EXPORTS)
