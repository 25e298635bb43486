"""LightGBM."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldwise.domain import Floats
from foldwise.learners.boosters.base import Booster, Examples
from foldwise.learners.inputs import categorical_mask
from foldwise.tasks import Task

# One spelling each: LightGBM's aliases would overrule the seed, the threads and the rounds.
_OPTIONS = (
    *("boosting_type", "objective", "metric", "learning_rate", "num_leaves", "max_depth"),
    *("min_split_gain", "min_child_weight", "min_child_samples", "reg_alpha", "reg_lambda"),
    *("subsample", "subsample_freq", "colsample_bytree", "feature_fraction_bynode"),
    *("data_sample_strategy", "top_rate", "other_rate", "drop_rate", "max_drop", "skip_drop"),
    *("extra_trees", "linear_tree", "linear_lambda", "path_smooth", "max_delta_step"),
    *("max_bin", "min_data_in_bin", "subsample_for_bin", "use_missing", "zero_as_missing"),
    *("cat_smooth", "cat_l2", "max_cat_threshold", "max_cat_to_onehot", "min_data_per_group"),
    *("monotone_constraints", "monotone_constraints_method", "interaction_constraints"),
    *("scale_pos_weight", "is_unbalance", "boost_from_average", "device_type"),
    *("alpha", "fair_c", "poisson_max_delta_step", "tweedie_variance_power"),
)
# Left to itself, LightGBM picks its way of summing by a timing, which changes the last digits.
_REPEATABLE = {"deterministic": True, "force_col_wise": True}
_ONE_VS_REST = ("multiclassova", "multiclass_ova", "ova", "ovr")
_PER_CLASS = ("multiclass", "softmax", *_ONE_VS_REST)


class LightGBM(Booster):
    """Predicts as `LGBMClassifier` or `LGBMRegressor` does. See `Booster` for the parameters."""

    library = "lightgbm"

    @property
    def keeps_earlier_rounds(self) -> bool:
        return self.options.get("boosting_type", "gbdt") in ("gbdt", "goss")

    @property
    def is_one_vs_rest(self) -> bool:
        return self.options.get("objective") in _ONE_VS_REST

    @classmethod
    def _option_names(cls, task: Task) -> Sequence[str]:
        cls._library()
        return _OPTIONS

    def _train(
        self, training: Examples, rounds: int, validation: Examples | None
    ) -> tuple[Any, int]:
        lightgbm = self._library()
        params: dict[str, Any] = {"objective": "binary" if self._n_classes else "regression"}
        if self._n_classes > 2 or self.options.get("objective") in _PER_CLASS:
            params = {"objective": "multiclass", "num_class": self._n_classes}
        params |= _REPEATABLE | {"seed": self.random_state, "num_threads": self._threads}
        params |= {"verbosity": -1} | self.options_
        categories = np.flatnonzero(categorical_mask(self.features_)).tolist()
        data = lightgbm.Dataset(
            training.X, training.y, weight=training.weights, categorical_feature=categories
        )
        watched, callbacks = [], []
        if validation is not None:
            watched = [data.create_valid(validation.X, validation.y, weight=validation.weights)]
            callbacks = [lightgbm.early_stopping(self.early_stopping_rounds, verbose=False)]
        # Without `keep_training_booster`, each fit ends by writing its trees out and parsing them.
        model = lightgbm.train(
            params, data, rounds, watched, callbacks=callbacks, keep_training_booster=True
        )
        return model, model.best_iteration or rounds

    def _predict(self, model: Any, X: Floats) -> NDArray:
        return model.predict(X, num_iteration=self.n_rounds_, num_threads=self._threads)

    def _dump(self, model: Any) -> bytes:
        return model.model_to_string().encode()

    def _load(self, saved: bytes) -> Any:
        return self._library().Booster(model_str=saved.decode())
