"""Predictions in a frame, compared as `foldwise compare` does."""

from foldwise.imported.predictions import import_predictions, judge_predictions


def compare_predictions(frame, dataset, comparison, metrics=None):
    found = import_predictions(frame.reset_index(drop=True), None, metrics)
    return judge_predictions(found, dataset, comparison, metrics)
