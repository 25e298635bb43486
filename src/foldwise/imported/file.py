"""Reading a file of results that were made elsewhere."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from foldwise.config.dataset import ReadOptions
from foldwise.read import read_table
from foldwise.read.raw import match_name

# Each column with a meaning, and the other names that it goes by.
_KEYS = {
    **dict.fromkeys(["dataset", "metric", "repeat", "n_train", "n_test"], ()),
    **dict.fromkeys(["model", "value", "score", "estimate", "mean", "n"], ()),
    "actual": ("y_true", "truth", "observed"),
    "fold": ("split",),
    "sd": ("std",),
}


@dataclass(frozen=True)
class ResultsFile:
    typed: pd.DataFrame
    text: pd.DataFrame  # the same cells as they are spelled, for classes
    warnings: list[str]

    def find(self, name: str) -> str:
        return match_name(name, list(self.typed)) or name


def read_results(path: Path, options: ReadOptions, actual: str | None) -> ResultsFile:
    """The columns with a meaning get their usual names, whatever their letter case."""
    typed, checks = read_table(path, options)
    names = {}
    for key, others in _KEYS.items():
        found = next(filter(None, (match_name(name, list(typed)) for name in (key, *others))), None)
        if found and key not in typed and not (actual and key == "actual"):
            names[found] = key
    text = read_table(path, options, text=True)[0]
    # Labels are matched to the actual ones later, so what typing makes of them does not matter.
    warnings = [c.message for c in checks if c.level == "warning" and c.check != "merged_labels"]
    return ResultsFile(typed.rename(columns=names), text.rename(columns=names), warnings)
