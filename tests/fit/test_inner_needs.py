from dataclasses import replace

import numpy as np
import pytest
from fit.problems import mixed

from foldwise.config.designs import MAIN, Design
from foldwise.config.model import ModelConfig
from foldwise.config.resampling import Resampling
from foldwise.errors import InputError
from foldwise.fit import check_gap, fit_split
from foldwise.split import partition

TUNE = {"tune": {"grid": {"max_depth": [1, 2]}}}
STOPPING = {"learner": "lightgbm", "params": {"early_stopping_rounds": 2}}


def checked(settings, n_classes, level, gap):
    """The first split trains on 40 rows, less the gap. Gives the model, its data and that split."""
    model = ModelConfig(**{"learner": "tree"} | settings)
    problem = replace(
        mixed(n_classes, times=np.arange(120), time_values=np.arange(120.0)),
        resampling=Resampling(scheme="temporal", folds=2, gap=gap),
        prediction_interval=level,
    )
    split = partition(problem.rows, problem.resampling, 0, Design(MAIN, 1), 0)
    check_gap("m", model, problem, [split])
    return model, problem, split.train(0), split.test(0)


@pytest.mark.parametrize(
    ("settings", "n_classes", "level", "gap", "cause"),
    [
        ({}, 0, 0.5, 25, r"`prediction_interval`\..*\(prediction_interval\)"),
        (TUNE, 0, None, 25, r"`tune`\..*\(models\.m\)"),
        (TUNE, 0, 0.5, 13, "`prediction_interval` and then `tune`"),
        ({"calibrate": "sigmoid"}, 2, None, 25, "`calibrate`"),
        ({"threshold": {"metric": "f1"}}, 2, None, 25, "`threshold`"),
        ({"steps": ["wrapper"]}, 0, None, 25, "`wrapper`"),
        (STOPPING, 0, None, 25, "`early_stopping_rounds`"),
        (
            {"learner": "select", "params": {"models": {"a": {"learner": "tree"} | TUNE}}},
            *(0, None, 13, "`select` and then `tune`"),
        ),
    ],
)
def test_a_gap_that_leaves_no_inner_split_is_refused(settings, n_classes, level, gap, cause):
    with pytest.raises(InputError, match=f"split again for {cause}"):
        checked(settings, n_classes, level, gap)


@pytest.mark.parametrize(
    ("settings", "level", "gap"), [({}, None, 25), (TUNE, None, 10), ({}, 0.5, 10), (TUNE, 0.5, 9)]
)
def test_what_passes_can_be_fitted(settings, level, gap):
    assert len(fit_split(*checked(settings, 0, level, gap), 0, 0).predicted) == 40
