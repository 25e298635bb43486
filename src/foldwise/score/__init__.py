"""From predictions to scores."""

from foldwise.score.choice import available_metrics, check_metrics, metrics_for, primary_reason
from foldwise.score.evaluation import Evaluation, check_evaluation
from foldwise.score.metrics import METRICS, Metric, score_split
from foldwise.score.summary import Summary, summarise

__all__ = [
    "METRICS",
    "Evaluation",
    "Metric",
    "Summary",
    "available_metrics",
    "check_evaluation",
    "check_metrics",
    "metrics_for",
    "primary_reason",
    "score_split",
    "summarise",
]
