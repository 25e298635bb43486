"""XGBoost."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from numpy.typing import NDArray

from foldwise.domain import Floats
from foldwise.learners.boosters.base import Booster, Examples
from foldwise.tasks import Task

_NOT_OPTIONS = {"callbacks", "enable_categorical", "feature_types", "feature_weights", "missing"}
_FURTHER_OPTIONS = (
    *("huber_slope", "quantile_alpha", "tweedie_variance_power"),
    *("rate_drop", "skip_drop", "one_drop"),
)
# The same losses, with probabilities in place of labels or log-odds.
_WITH_PROBABILITIES = {"multi:softmax": "multi:softprob", "binary:logitraw": "binary:logistic"}


class XGBoost(Booster):
    """Predicts as `XGBClassifier` or `XGBRegressor` does. See `Booster` for the parameters."""

    library = "xgboost"

    @property
    def keeps_earlier_rounds(self) -> bool:
        return self.options.get("booster", "gbtree") == "gbtree"

    @classmethod
    @cache
    def _option_names(cls, task: Task) -> Sequence[str]:
        names = cls._library().XGBRegressor().get_params()
        return [*(name for name in names if name not in _NOT_OPTIONS), *_FURTHER_OPTIONS]

    def _train(
        self, training: Examples, rounds: int, validation: Examples | None
    ) -> tuple[Any, int]:
        xgboost = self._library()
        params: dict[str, Any] = {"objective": "reg:squarederror"}
        if self._n_classes:
            params = {"objective": "binary:logistic" if self._n_classes == 2 else "multi:softprob"}
        params |= {"seed": self.random_state or 0, "nthread": self._threads} | self.options_
        if self._n_classes:
            params["objective"] = _WITH_PROBABILITIES.get(params["objective"], params["objective"])
        if self._n_classes > 2 or params["objective"] == "multi:softprob":
            params["num_class"] = self._n_classes
        watched = [] if validation is None else [(self._matrix(*validation), "validation")]
        model = xgboost.train(
            params,
            self._matrix(*training),
            rounds,
            evals=watched,
            early_stopping_rounds=self.early_stopping_rounds if watched else None,
            verbose_eval=False,
        )
        return model, model.best_iteration + 1 if watched else rounds

    def _predict(self, model: Any, X: Floats) -> NDArray:
        is_linear = self.options.get("booster") == "gblinear"  # it has no rounds to choose among
        rounds = (0, 0 if is_linear else self.n_rounds_)
        return model.predict(self._matrix(X), iteration_range=rounds)

    def _matrix(self, X: Floats, y: NDArray | None = None, weights: Floats | None = None) -> Any:
        types = ["q" if feature.levels is None else "c" for feature in self.features_]
        return self._library().DMatrix(
            X,
            y,
            weight=weights,
            feature_types=types,
            enable_categorical=True,
            nthread=self._threads,
        )

    def _dump(self, model: Any) -> bytes:
        return bytes(model.save_raw("ubj"))

    def _load(self, saved: bytes) -> Any:
        return self._library().Booster({"nthread": self._threads}, model_file=bytearray(saved))
