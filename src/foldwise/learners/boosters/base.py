"""What the boosting libraries share: inputs, early stopping, and a state that is plain data."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.metaestimators import available_if

from foldwise.domain import Feature, Floats, Ints
from foldwise.errors import InputError, suggest
from foldwise.learners.inputs import (
    NativeMixin,
    categorical_mask,
    classification_inputs,
    prediction_inputs,
    regression_inputs,
)
from foldwise.learners.parameters import require_count
from foldwise.tasks import TASKS, Task

MOST_ROUNDS = 1000  # with early stopping, unless `n_estimators` is given


class Examples(NamedTuple):
    """Rows as a library takes them."""

    X: Floats
    y: NDArray
    weights: Floats | None = None

    def take(self, positions: Ints) -> "Examples":
        weights = None if self.weights is None else self.weights[positions]
        return Examples(self.X[positions], self.y[positions], weights)


class Booster(NativeMixin, BaseEstimator):
    """Boosted trees from a library, with native categories and missing values.

    Parameters
    ----------
    features : the columns of an encoded matrix; see `foldwise.learners.inputs`.
    n_estimators : the number of rounds, or with early stopping the most. Default: the library's.
    early_stopping_rounds : stop after so many rounds without a lower loss on held-out rows.
    class_weight : as in scikit-learn.
    options : the library's other parameters, under the names of its scikit-learn classes.
    """

    library: ClassVar[str]
    default_rounds: ClassVar[int] = 100
    classes_: NDArray

    def __init__(
        self,
        features: Sequence[Feature] | None = None,
        *,
        task: Task = "classification",
        n_estimators: int | None = None,
        early_stopping_rounds: int | None = None,
        class_weight: Any = None,
        random_state: int | None = None,
        n_jobs: int | None = None,
        **options: Any,
    ) -> None:
        self.features = features
        self.task = task
        self.n_estimators = n_estimators
        self.early_stopping_rounds = early_stopping_rounds
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.options = options

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | self.options

    def set_params(self, **params: Any) -> Self:
        own = super().get_params(deep=False)
        self.options = self.options | {k: v for k, v in params.items() if k not in own}
        return super().set_params(**{k: v for k, v in params.items() if k in own})

    @classmethod
    def parameter_names(cls, task: Task) -> list[str]:
        """The libraries themselves pass over a misspelt name, or object only in the fit."""
        own = ["n_estimators", "early_stopping_rounds", "random_state", "n_jobs"]
        own += ["class_weight"] if TASKS[task].has_classes else []
        return sorted({*own, *cls._option_names(task)})

    @property
    def stops_early(self) -> bool:
        return self.early_stopping_rounds is not None

    @property
    def keeps_earlier_rounds(self) -> bool:
        """Whether the first rounds of a long fit stand for a short fit."""
        raise NotImplementedError

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Floats | None = None,
        holdout: tuple[Ints, Ints] | None = None,
        validation: Examples | None = None,
    ) -> Self:
        """Fit on all the rows. Early stopping needs one of the last two arguments.

        holdout : training and validation positions in X. A first fit on these finds the number
            of rounds, so that no row is lost to the second.
        validation : further rows, on which the one fit stops.
        """
        self._check_parameters()
        X, y = (classification_inputs if self._has_classes else regression_inputs)(self, X, y)
        training = self._examples(X, y, sample_weight)
        self.options_ = dict(self.options)
        rounds = self.n_estimators or (MOST_ROUNDS if self.stops_early else self.default_rounds)
        if not self.stops_early:
            validation = None
        elif validation is not None:
            is_known = np.isin(validation.y, self.classes_) if self._has_classes else slice(None)
            X, y, weights = validation.take(np.arange(len(validation.y))[is_known])
            y = np.searchsorted(self.classes_, y) if self._has_classes else y
            validation = Examples(self._with_unseen_missing(X), y, weights) if len(y) else None
        elif holdout is not None:
            _, rounds = self._train(training.take(holdout[0]), rounds, training.take(holdout[1]))
        else:
            raise InputError("Early stopping needs held-out rows. Give `holdout` or `validation`.")
        self._model, self.n_rounds_ = self._train(training, rounds, validation)
        return self

    def predict(self, X: Any) -> NDArray:
        if self._has_classes:
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        return self._outputs(X)

    @available_if(lambda self: self._has_classes)
    def predict_proba(self, X: Any) -> Floats:
        shares = self._outputs(X)
        if shares.ndim == 1:
            return np.column_stack([1 - shares, shares])
        return shares / shares.sum(axis=1, keepdims=True) if self.is_one_vs_rest else shares

    def first_rounds(self, rounds: int) -> Self:
        """The fitted model as it stood after so many rounds. It shares the trees."""
        shorter = object.__new__(type(self))  # `copy` would write the trees out
        shorter.__dict__ = self.__dict__ | {"n_rounds_": min(rounds, self.n_rounds_)}
        return shorter

    def __getstate__(self) -> dict[str, Any]:
        """The trees in the library's own format, so that loading them runs no pickled code."""
        state = dict(super().__getstate__())
        if state.pop("_model", None) is not None:
            state["saved_model_"] = self._dump(self._model)
        return state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        if self._has_classes:
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags

    @classmethod
    def _library(cls) -> Any:
        try:
            return import_module(cls.library)
        except ModuleNotFoundError as error:
            raise InputError(
                f"{cls.library} is not installed. Install it: pip install {cls.library}"
            ) from error

    @property
    def _has_classes(self) -> bool:
        return TASKS[self.task].has_classes

    @property
    def _n_classes(self) -> int:
        return len(self.classes_) if self._has_classes else 0

    @property
    def is_one_vs_rest(self) -> bool:
        """Whether the objective gives each class a probability of its own."""
        return False

    @property
    def _threads(self) -> int:
        return self.n_jobs or 1

    def _check_parameters(self) -> None:
        for name in ("n_estimators", "early_stopping_rounds"):
            if getattr(self, name) is not None:
                require_count(name, getattr(self, name), at_least=1)
        known = self.parameter_names(self.task)
        for name in self.options:
            if name not in known:
                raise InputError(
                    f"{self.library} has no parameter {name!r}. {suggest(name, known)}"
                )

    def _examples(self, X: Floats, y: NDArray, weights: Floats | None) -> Examples:
        if self.class_weight is not None:
            by_class = compute_sample_weight(self.class_weight, self.classes_[y])
            weights = by_class if weights is None else by_class * weights
        return Examples(self._with_unseen_missing(X), y, weights)

    def _with_unseen_missing(self, X: Floats) -> Floats:
        is_unseen = (X < 0) & categorical_mask(self.features_)
        return np.where(is_unseen, np.nan, X) if is_unseen.any() else X

    def _outputs(self, X: Any) -> Floats:
        X = self._with_unseen_missing(prediction_inputs(self, X))
        if not hasattr(self, "_model"):
            self._model = self._load(vars(self)["saved_model_"])
        return np.asarray(self._predict(self._model, X), dtype=np.float64)

    @classmethod
    def _option_names(cls, task: Task) -> Sequence[str]:
        raise NotImplementedError

    def _train(
        self, training: Examples, rounds: int, validation: Examples | None
    ) -> tuple[Any, int]:
        """The library's model, and how many of its rounds to use."""
        raise NotImplementedError

    def _predict(self, model: Any, X: Floats) -> NDArray:
        """Values, or probabilities. With two classes, those of the second may stand alone."""
        raise NotImplementedError

    def _dump(self, model: Any) -> bytes:
        raise NotImplementedError

    def _load(self, saved: bytes) -> Any:
        raise NotImplementedError
