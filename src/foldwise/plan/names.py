"""The faults that a dry run can find without reading data or importing a learner."""

from pathlib import Path

from foldwise.config.run import Config
from foldwise.errors import InputError, suggest
from foldwise.fit.catalog import LEARNERS, STEPS


def refuse_unknown_names(config: Config) -> None:
    problems = [
        f"There is no file {path}. Check the path. (datasets.{name})"
        for name, dataset in config.datasets.items()
        for path in (dataset.path, dataset.test_path)
        if path and not Path(path).is_file()
    ]
    for name, model in config.models.items():
        used = [(model.learner, "learner", LEARNERS)]
        used += [(step, "step", STEPS) for step, _ in model.named_steps]
        problems += [
            f"There is no {kind} {given!r}. {suggest(given, known)} (models.{name})"
            for given, kind, known in used
            if given not in known and not {".", ":"} & set(given)
        ]
    if problems:
        raise InputError(*problems)
