"""From predictions to scores."""

from foldwise.score.choice import check_metrics, choose_metrics
from foldwise.score.metrics import METRICS, Metric, score_split

__all__ = ["METRICS", "Metric", "check_metrics", "choose_metrics", "score_split"]
