"""What a compiled model says of itself is what it does."""

import subprocess
import sys
from dataclasses import replace

import pytest
from fit.problems import TEST, TRAIN, mixed
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from foldwise.config.model import ModelConfig
from foldwise.errors import InputError
from foldwise.fit import check_model, fit_split
from foldwise.fit.parts import compile_model

GRID = {"grid": {"min_samples_leaf": [1, 5]}}
EVERY_PART = {
    "learner": "select",
    "calibrate": "sigmoid",
    "params": {
        "models": {
            "a": {
                "learner": "lightgbm",
                "steps": ["minmax", "wrapper"],
                "threshold": {"metric": "f1"},
                "tune": {"search": {"early_stopping_rounds": [2, 5]}},
            }
        }
    },
}


def test_the_parts_wrap_each_other_in_order():
    parts = compile_model(ModelConfig(**EVERY_PART), 0.9).walk()
    assert [type(part).__name__ for part in parts] == [
        *("WithIntervals", "Selected", "Tuned", "Thresholded", "Calibrated", "EarlyStopped"),
        *("Pipeline", "Step", "ForwardSelection"),
    ]


def test_planning_loads_nothing_heavy():
    code = f"""
import sys
from foldwise.config.model import ModelConfig
from foldwise.fit.parts import compile_model
model = compile_model(ModelConfig(**{EVERY_PART}), 0.9)
model.cost(), model.modules(), list(model.objectives())
print(model.libraries(), {{"numpy", "pandas", "sklearn"}} & set(sys.modules))
"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.strip() == "['lightgbm', 'optuna'] set()"


@pytest.mark.parametrize(
    ("settings", "n_classes", "level"),
    [
        ({"calibrate": "sigmoid"}, 2, None),
        ({"threshold": 0.3}, 2, None),
        ({"calibrate": "isotonic", "threshold": {"recall": 0.9, "folds": 2}}, 2, None),
        ({"tune": GRID, "threshold": {"metric": "f1"}}, 2, None),
        ({"tune": GRID}, 0, 0.8),
    ],
)
def test_the_cost_counts_the_fits_that_are_made(settings, n_classes, level, monkeypatch):
    tree = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    fits, fit = [], tree.fit
    monkeypatch.setattr(tree, "fit", lambda *given: fits.append(1) or fit(*given))
    config = ModelConfig(learner="tree", **settings)
    fit_split(config, replace(mixed(n_classes), prediction_interval=level), TRAIN, TEST, 0, 0)
    assert compile_model(config, level).cost() == len(fits)


def test_the_text_states_the_calibration_that_select_puts_in_place_of_a_candidates():
    models = {"a": {"learner": "tree", "calibrate": "isotonic"}}
    config = ModelConfig(learner="select", params={"models": models}, calibrate="sigmoid")
    text = "; ".join(compile_model(config).describe(["classification"]))
    assert "sigmoid" in text and "isotonic" not in text


def test_an_unchecked_select_can_be_planned_and_its_errors_keep_their_keys():
    params = {"models": {"a": {"learner": "tree"}, "b": {"learner": "knn"}}, "folds": "many"}
    config = ModelConfig(learner="select", params=params, steps=["infogain"])
    assert compile_model(config).cost() > 0
    with pytest.raises(InputError) as raised:
        check_model("m", config)
    keys = [problem.rpartition(" ")[2] for problem in raised.value.problems]
    assert keys == ["(models.m.params)", "(models.m.steps)"]
