"""A trained network's hidden layer as the new columns. The classes are in stored files."""

import warnings
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from foldwise.domain import Floats, Task
from foldwise.errors import InputError
from foldwise.learners.parameters import require_count, require_number
from foldwise.steps.selector import holds_classes

_ACTIVATIONS = {
    "tanh": np.tanh,
    "relu": lambda values: np.maximum(values, 0),
    "logistic": expit,
    "identity": lambda values: values,
}


class _HiddenLayer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    def __init__(
        self,
        *,
        n_components: int = 8,
        activation: str = "tanh",
        alpha: float = 1e-4,
        learning_rate_init: float = 0.01,
        max_iter: int = 200,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.activation = activation
        self.alpha = alpha
        self.learning_rate_init = learning_rate_init
        self.max_iter = max_iter
        self.random_state = random_state

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self, "weights_")
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return _ACTIVATIONS[self.activation](X @ self.weights_ + self.bias_)

    @property
    def _n_features_out(self) -> int:
        return len(self.bias_)

    def _check_parameters(self) -> None:
        require_count("n_components", self.n_components, at_least=1)
        require_count("max_iter", self.max_iter, at_least=1)
        require_number("learning_rate_init", self.learning_rate_init, above=0)
        if self.alpha != 0:
            require_number("alpha", self.alpha, above=0)
        if self.activation not in list(_ACTIVATIONS):
            raise InputError(
                f"`activation` is {self.activation!r}. Give one of: {', '.join(_ACTIVATIONS)}."
            )

    def _train(self, kind: Any, X: Floats, target: Any, weights: Any) -> Self:
        network = kind(
            hidden_layer_sizes=(self.n_components,),
            activation=self.activation,
            alpha=self.alpha,
            learning_rate_init=self.learning_rate_init,
            max_iter=self.max_iter,
            random_state=self.random_state,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # `max_iter` is a budget here
            network.fit(X, target, sample_weight=weights)
        self.weights_, self.bias_ = network.coefs_[0], network.intercepts_[0]
        self.n_iter_ = network.n_iter_
        return self


class Autoencoder(_HiddenLayer):
    """The `n_components` hidden units of a network that is trained to reproduce its input.

    The other parameters are those of `MLPRegressor`.
    """

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        self._check_parameters()
        X = validate_data(self, X, dtype=np.float64)
        return self._train(MLPRegressor, X, X if X.shape[1] > 1 else X[:, 0], sample_weight)


class NeuralFeatures(_HiddenLayer):
    """The `n_components` hidden units of a network that is trained to predict the target.

    Unless `task` is given, a target of floats is numeric and any other holds classes.
    The other parameters are those of `MLPClassifier`.
    """

    def __init__(
        self,
        *,
        n_components: int = 8,
        activation: str = "tanh",
        alpha: float = 1e-4,
        learning_rate_init: float = 0.01,
        max_iter: int = 200,
        random_state: Any = None,
        task: Task | None = None,
    ) -> None:
        super().__init__(
            n_components=n_components,
            activation=activation,
            alpha=alpha,
            learning_rate_init=learning_rate_init,
            max_iter=max_iter,
            random_state=random_state,
        )
        self.task = task

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._check_parameters()
        X, y = validate_data(self, X, y, dtype=np.float64)
        if holds_classes(y, self.task):
            return self._train(MLPClassifier, X, y, sample_weight)
        return self._train(MLPRegressor, X, (y - y.mean()) / (y.std() or 1), sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
