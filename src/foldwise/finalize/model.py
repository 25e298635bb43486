"""Loading a final model and predicting new data with it."""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import sklearn
from threadpoolctl import threadpool_limits

from foldwise import learners, steps
from foldwise.config.dataset import ReadOptions
from foldwise.config.model import ModelConfig
from foldwise.config.resolve import absolute, validated, with_pickles
from foldwise.errors import InputError
from foldwise.finalize.card import Card
from foldwise.finalize.storage import (
    TRAINING_DATA,
    load_estimator,
    load_training_data,
    read_card,
    refuse_untrusted,
)
from foldwise.fit import (
    LEARNERS,
    STEPS,
    TRUSTED_TYPES,
    Problem,
    check_model,
    describe,
    fit_final,
    predict_with,
)
from foldwise.plan.code import user_code
from foldwise.read import Schema, read_like
from foldwise.store.predictions import prediction_columns, with_id


@dataclass(frozen=True)
class FinalModel:
    """A model fitted on all rows. `estimator` works on the encoded matrix; `predict` on tables."""

    estimator: Any
    card: Card

    @property
    def estimates(self) -> pd.DataFrame:
        """How well the model should do on new data, with intervals."""
        return pd.DataFrame(self.card.estimates)

    def describe(self) -> str | None:
        """The rules or the tree, for learners that have them."""
        return describe(self.estimator, self.card.classes)

    def predict(
        self, data: str | Path | pd.DataFrame, read: dict[str, Any] | None = None
    ) -> pd.DataFrame:
        """A row per row of `data`, in its order and under a DataFrame's own index.

        `read` takes a dataset's `read` options.
        """
        if not isinstance(data, pd.DataFrame | str | Path):
            raise InputError(f"Give a DataFrame or a path, not {type(data).__name__}.")
        source = data if isinstance(data, pd.DataFrame) else Path(data)
        schema = Schema.model_validate(self.card.columns)
        frame, X, checks = read_like(source, schema, validated(ReadOptions, read or {}))
        for check in checks:
            if check.level == "warning" or check.check == "sheet":  # guesses have no table here
                warnings.warn(check.message, stacklevel=2)
        classes = self.card.classes
        try:
            found = predict_with(self.estimator, X, len(classes or ()))
        except ValueError as error:
            raise InputError(
                f"{self.card.model} cannot predict this data: {error} Look for extreme values."
            ) from error
        columns = {"row": np.arange(len(X))}
        columns |= prediction_columns(classes, found.predicted, found.scores, found.score_kind)
        if self.card.id in frame:
            columns = with_id(columns, str(self.card.id), pa.array(frame[self.card.id]))
        predictions = pa.table(columns).to_pandas()
        return predictions.set_axis(data.index) if isinstance(data, pd.DataFrame) else predictions


def load_model(
    path: str | Path, *, trusted: str | Sequence[str] = (), refit: bool = False
) -> FinalModel:
    """Open a saved model.

    `trusted` names the user's own classes that it may use. With `refit` the model is fitted again
    from the data and settings beside it, as it must be under another scikit-learn version.
    """
    path, trusted = Path(path), [trusted] if isinstance(trusted, str) else trusted
    card = read_card(path)
    if trusted:
        folders = [*(absolute(folder, path.parent) for folder in card.python_path), Path.cwd()]
        sys.path += [str(folder) for folder in folders if str(folder) not in sys.path]
        _warn_of_changed_code(path, card)
    if refit:
        return FinalModel(_refit(path, card, trusted), card)
    if (saved_with := card.versions["scikit-learn"]) != sklearn.__version__:
        raise InputError(
            f"{path.name} was saved with scikit-learn {saved_with}, and this is "
            f"{sklearn.__version__}. Add --refit (in Python, refit=True) to rebuild it "
            "from its stored data."
        )
    return FinalModel(load_estimator(path, trusted), card)


def _settings(path: Path, card: Card) -> ModelConfig:
    return with_pickles(card.settings, lambda name: str(path.with_name(Path(name).name)))


def _warn_of_changed_code(path: Path, card: Card) -> None:
    own_folders = [
        folder for folder in sys.path if not folder.startswith((sys.prefix, sys.base_prefix))
    ]
    found = user_code(_settings(path, card), own_folders)
    for file, module in found.names.items():
        if card.sources.get(module, found.files[file]) != found.files[file]:
            warnings.warn(
                f"{file} is not the code that {path.name} was evaluated with, so its estimates "
                "may not hold. Restore that file, or evaluate the model again.",
                stacklevel=3,
            )


def _refit(path: Path, card: Card, trusted: Sequence[str]) -> Any:
    settings = _settings(path, card)
    models = [settings, *settings.candidates.values()]
    imported = {name for model in models for name in (model.learner, *dict(model.named_steps))}
    own = {f"{home.__name__}.{name}" for home in (learners, steps) for name in home.__all__}
    unlisted = imported - {*LEARNERS, *STEPS, *TRUSTED_TYPES, *own}
    foreign = {name for name in unlisted if not name.startswith("sklearn.")}
    # A pickle can run any code, whatever class it is said to hold.
    refuse_untrusted(path, foreign | {"pickle" for model in models if model.pickle}, trusted)
    check_model(card.model, settings)
    X, rows = load_training_data(path.with_name(TRAINING_DATA), card)
    features = Schema.model_validate(card.columns).features
    problem = Problem(X=X, features=features, rows=rows, resampling=card.resampling, seed=card.seed)
    with threadpool_limits(settings.resources.threads):
        return fit_final(settings, problem)
