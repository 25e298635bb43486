"""CatBoost."""

import inspect
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.domain import Floats
from foldwise.learners.boosters.base import Booster, Examples
from foldwise.learners.inputs import categorical_mask
from foldwise.tasks import TASKS, Task

# Other spellings of `Booster`'s own parameters, and what concerns columns, labels, files and logs.
_NOT_OPTIONS = {
    *("iterations", "num_boost_round", "num_trees", "random_seed", "thread_count", "eta"),
    *("od_type", "od_wait", "od_pval", "use_best_model", "eval_fraction", "objective"),
    *("cat_features", "text_features", "embedding_features"),
    *("class_names", "classes_count", "class_weights", "target_border", "allow_const_label"),
    *("allow_writing_files", "train_dir", "save_snapshot", "snapshot_file", "output_borders"),
    *("verbose", "silent", "logging_level"),
}
# Unless they are given, CatBoost sets these by the number of rounds.
_BY_ROUNDS = ("learning_rate", "leaf_estimation_iterations", "max_ctr_complexity")
_WITH_LOG_LINK = ("Poisson", "Tweedie", "LogLinQuantile")


class CatBoost(Booster):
    """Predicts as `CatBoostClassifier` or `CatBoostRegressor` does. See `Booster`.

    CatBoost refuses a missing category, so missing is a level of its own.
    """

    library = "catboost"
    default_rounds = 1000

    @property
    def keeps_earlier_rounds(self) -> bool:
        """Only roughly: below 200 rounds, some of CatBoost's defaults are simpler."""
        return "learning_rate" in self.options  # otherwise it follows from the number of rounds

    @property
    def _loss(self) -> str:
        return str(self.options.get("loss_function"))

    @property
    def is_one_vs_rest(self) -> bool:
        return self._loss == "MultiClassOneVsAll"

    @property
    def has_log_link(self) -> bool:
        return self._loss.startswith(_WITH_LOG_LINK)

    @classmethod
    def _estimator_class(cls, task: Task) -> Any:
        catboost = cls._library()
        return (
            catboost.CatBoostClassifier if TASKS[task].has_classes else catboost.CatBoostRegressor
        )

    @classmethod
    def _option_names(cls, task: Task) -> Sequence[str]:
        names = inspect.signature(cls._estimator_class(task)).parameters
        return [name for name in names if name not in _NOT_OPTIONS]

    def _train(
        self, training: Examples, rounds: int, validation: Examples | None
    ) -> tuple[Any, int]:
        params: dict[str, Any] = {"allow_const_label": True}
        # A holdout may leave a class out. CrossEntropy takes the labels for probabilities.
        if self._n_classes and self._loss != "CrossEntropy":
            params["class_names"] = list(range(self._n_classes))
            params["loss_function"] = "Logloss" if self._n_classes == 2 else "MultiClass"
        model = self._estimator_class(self.task)(
            iterations=rounds,
            random_seed=self.random_state,
            thread_count=self._threads,
            allow_writing_files=False,
            logging_level="Silent",
            **params | self.options_,
        )
        if validation is None:
            return model.fit(self._pool(*training)), rounds
        model.fit(
            self._pool(*training),
            eval_set=self._pool(*validation),
            early_stopping_rounds=self.early_stopping_rounds,
        )
        chosen = model.get_all_params()  # the fit that follows has fewer rounds, and must agree
        self.options_ = {
            name: chosen[name] for name in _BY_ROUNDS if name in chosen
        } | self.options_
        return model, model.tree_count_

    def _predict(self, model: Any, X: Floats) -> NDArray:
        # Left to itself, CatBoost applies the link only until the model is saved.
        scale = "Exponent" if self.has_log_link else "RawFormulaVal"
        return model.predict(
            self._pool(X),
            prediction_type="Probability" if self._n_classes else scale,
            ntree_end=self.n_rounds_,
            thread_count=self._threads,
        )

    def _pool(self, X: Floats, y: NDArray | None = None, weights: Floats | None = None) -> Any:
        categories = np.flatnonzero(categorical_mask(self.features_)).tolist()
        frame = pd.DataFrame(X, copy=False)
        for column in categories:
            frame[column] = pd.Categorical(np.nan_to_num(X[:, column], nan=-1).astype(np.int64))
        return self._library().Pool(
            frame, y, cat_features=categories, weight=weights, thread_count=self._threads
        )

    def _dump(self, model: Any) -> bytes:
        with tempfile.TemporaryDirectory() as folder:  # CatBoost saves only to a file
            path = Path(folder) / "model.cbm"
            model.save_model(str(path))
            return path.read_bytes()

    def _load(self, saved: bytes) -> Any:
        return self._estimator_class(self.task)().load_model(blob=saved)
