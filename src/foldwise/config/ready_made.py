"""Resolving the models whose predictions come with the rows: naive forecasts, and columns."""

from foldwise.config.model import ModelConfig
from foldwise.config.run import Config
from foldwise.errors import InputError


def add_naive_models(config: Config) -> None:
    for name in config.naive_models:
        plain, free = ModelConfig(learner=name), {"resources"}
        for other in (other for other in config.models if other.casefold() == name):
            settings = config.models[other].model_dump(exclude=free)
            if other != name or settings != plain.model_dump(exclude=free):
                raise InputError(
                    f"With `forecast`, the name {name!r} is taken. Rename that model. "
                    f"(models.{other})"
                )
        config.models[name] = config.models.pop(name, plain)


def name_prediction_columns(config: Config) -> None:
    """Tell each dataset which columns hold predictions, so that they do not become features."""
    each = [one for model in config.models.values() for one in model.with_candidates]
    columns = sorted({one.prediction_column for one in each if one.prediction_column is not None})
    for name, dataset in config.datasets.items():
        config.datasets[name] = dataset.model_copy(update={"prediction_columns": columns})
        if columns and dataset.given and any(one.pickle for one in each):
            raise InputError(
                f"Estimator objects get X as it was given, so they would see {columns[0]!r}. "
                "With `learner: column`, give a table and its target's name. (models)"
            )
