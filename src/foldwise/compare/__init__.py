"""From scores to intervals, comparisons and verdicts."""

from foldwise.compare.across import compare_datasets
from foldwise.compare.dataset import compare_dataset

__all__ = ["compare_dataset", "compare_datasets"]
