"""The search spaces of `tune: default`.

None holds a number in the units of a column or of the target, so the data's scale has no say.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec

from foldwise.config.model import ModelConfig
from foldwise.config.tune import Range, Space
from foldwise.fit.catalog import learner_entry
from foldwise.tasks import TASKS, Task


@dataclass(frozen=True)
class InputShape:
    """What a space may know of the learner's input."""

    task: Task
    n_rows: int = 1000  # of the smallest inner training set
    total_variance: float = 1  # summed over the columns

    def rows(self, low: int, one_in: int, most: int) -> Range:
        """From `low` rows up to a share of them."""
        return _count(low, max(low + 1, min(self.n_rows // one_in, most)))


def _log(low: float, high: float) -> Range:
    return Range(low=low, high=high, log=True)


def _count(low: int, high: int) -> Range:
    return Range(low=low, high=high, log=True, integer=True)


def _share(low: float) -> Range:
    return Range(low=low, high=1)


def _svm(shape: InputShape) -> Space:
    gamma = 1 / shape.total_variance
    space = {"C": _log(0.03, 300), "gamma": _log(gamma / 100, gamma * 10)}
    return space if TASKS[shape.task].has_classes else space | {"epsilon": _log(0.01, 0.5)}


# Lower rates gain little, and the rounds that they need are most of a search's time.
_RATE, _ROUNDS = _log(0.05, 0.3), _count(10, 1000)

SPACES: dict[str, Callable[[InputShape], Space]] = {
    "tree": lambda shape: {"max_depth": _count(1, 30), "min_samples_leaf": shape.rows(1, 8, 500)},
    "knn": lambda shape: {
        "n_neighbors": shape.rows(1, 3, 200),
        "weights": ["uniform", "distance"],
        "p": [1, 2],
    },
    "naive_bayes": lambda shape: {"alpha": _log(0.01, 10), "var_smoothing": _log(1e-9, 1)},
    "linear": lambda shape: {"C": _log(1e-4, 1e3)} if TASKS[shape.task].has_classes else {},
    "svm": _svm,
    "mlp": lambda shape: {
        "hidden_layer_sizes": [[32], [128], [64, 64]],
        "alpha": _log(1e-5, 10),
        "learning_rate_init": _log(3e-4, 3e-2),
    },
    "forest": lambda shape: {
        "max_features": _log(0.03, 1),
        "min_samples_leaf": shape.rows(1, 20, 50),
    },
    "boosting": lambda shape: {
        "max_iter": _count(20, 500),
        "learning_rate": _RATE,
        "max_leaf_nodes": _count(3, 64),
        "min_samples_leaf": shape.rows(2, 10, 100),
        "max_features": _share(0.3),
        "l2_regularization": _log(0.01, 30),
    },
    "lightgbm": lambda shape: {
        "n_estimators": _ROUNDS,
        "learning_rate": _RATE,
        "num_leaves": _count(3, 64),
        "min_child_samples": shape.rows(2, 10, 100),
        "colsample_bytree": _share(0.3),
        "subsample": _share(0.5),
        "subsample_freq": [1],  # without it, LightGBM ignores `subsample`
        "reg_lambda": _log(0.01, 30),
        # With LightGBM's own 100, a sample of under 200 rows never splits on a category.
        "min_data_per_group": [min(max(shape.n_rows // 20, 1), 100)],
    },
    "xgboost": lambda shape: {
        "n_estimators": _ROUNDS,
        "learning_rate": _RATE,
        "max_depth": _count(2, 10),
        "min_child_weight": _log(0.1, 20),
        "colsample_bytree": _share(0.3),
        "subsample": _share(0.5),
        "reg_lambda": _log(0.01, 30),
    },
    "catboost": lambda shape: {
        "n_estimators": _ROUNDS,
        "learning_rate": _RATE,
        "depth": _count(2, 8),
        "l2_leaf_reg": _log(0.3, 30),
        "random_strength": _log(0.1, 10),
    },
    "rules": lambda shape: {"min_covered": shape.rows(1, 20, 100), "optimizations": [0, 2, 4]},
    "one_rule": lambda shape: {"min_bucket": shape.rows(1, 4, 500)},
    "pruned_tree": lambda shape: {
        "confidence": _log(0.005, 0.5),
        "min_leaf": shape.rows(1, 10, 200),
    },
    "lvq": lambda shape: {"prototypes_per_class": shape.rows(1, 20, 30), "steepness": _log(1, 30)},
    "model_tree": lambda shape: {"min_leaf": shape.rows(2, 5, 500), "smoothing": _count(1, 100)},
}
# Their penalties and tolerances are in the target's units.
WITH_STANDARD_TARGET = ("svm", "mlp")


def default_space(model: ModelConfig, shape: InputShape) -> Space:
    """What `params` fixes, under any of its names, or rules out is not searched."""
    space, params = SPACES[model.learner](shape), model.params
    fixed = {learner_entry(model).aliases.get(name, name) for name in params}
    if "early_stopping_rounds" in params:
        fixed.add("n_estimators")
    if "goss" in (params.get("boosting_type"), params.get("data_sample_strategy")):
        fixed |= {"subsample", "subsample_freq"}
    return {name: values for name, values in space.items() if name not in fixed}


def tuning_faults(model: ModelConfig) -> Iterator[str]:
    if not (model.tune and model.tune.search) or model.candidates:
        return
    if model.tune.is_default and (model.pickle or model.learner not in SPACES):
        yield (
            f"There is no default search space for {model.learner}. "
            "Name its parameters and their ranges under `search`."
        )
    if not find_spec("optuna"):
        yield "`tune: default` and `search` need Optuna. Install it: pip install optuna"
