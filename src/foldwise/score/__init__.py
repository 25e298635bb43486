"""From predictions to scores."""

from foldwise.score.choice import check_metrics, choose_metrics
from foldwise.score.evaluation import Evaluation, check_evaluation
from foldwise.score.metrics import METRICS, Metric, score_split
from foldwise.score.summary import Summary, summarise

__all__ = [
    "METRICS",
    "Evaluation",
    "Metric",
    "Summary",
    "check_evaluation",
    "check_metrics",
    "choose_metrics",
    "score_split",
    "summarise",
]
