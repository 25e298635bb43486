"""Reading a file of results that were made elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from foldwise.config.dataset import ReadOptions
from foldwise.imported.exports import EXPORTS
from foldwise.imported.splits import with_repeats
from foldwise.read import read_table
from foldwise.read.raw import match_name
from foldwise.score.names import usual_name

# Each column with a meaning, and the other names that it goes by.
_KEYS = {
    **dict.fromkeys(["dataset", "metric", "repeat", "n_train", "n_test", "row"], ()),
    **dict.fromkeys(["model", "value", "score", "estimate", "mean", "n", "predicted"], ()),
    "actual": ("y_true", "truth", "observed"),
    "fold": ("split", "resample"),
    "sd": ("std",),
}
# These are about features. Classes are matched to the actual ones later, as they are spelled.
_NOT_TOLD = ("merged_labels", "missing", "leading_zeros", "unread_quantity")


@dataclass(frozen=True)
class ResultsFile:
    typed: pd.DataFrame
    text: pd.DataFrame  # the same cells as they are spelled, for classes
    warnings: list[str]  # from reading
    metrics: Sequence[str]  # those asked for, under foldwise's names
    tool: str | None = None
    remark: str | None = None  # a warning for the verdict

    def find(self, name: str) -> str:
        return match_name(name, list(self.typed)) or name


def read_results(
    path: Path, options: ReadOptions, actual: str | None, metrics: Sequence[str] = ()
) -> ResultsFile:
    """The columns with a meaning get their usual names, whatever their letter case or tool."""
    typed, checks = read_table(path, options)
    text = read_table(path, options, text=True)[0]
    warnings = [c.message for c in checks if c.level == "warning" and c.check not in _NOT_TOLD]
    tool = remark = None
    for name, convert in EXPORTS.items():
        if export := convert(typed, metrics):
            typed, metrics, tool, remark = export.frame, export.metrics, name, export.warning
            if {"actual", "predicted"} & set(typed) and (spelled := convert(text, metrics)):
                text = spelled.frame
            break
    names = {}
    for key, others in _KEYS.items():
        found = next(filter(None, (match_name(name, list(typed)) for name in (key, *others))), None)
        if found and key not in typed and not (actual and key == "actual"):
            names[found] = key
    return ResultsFile(
        with_repeats(typed.rename(columns=names)),
        text.rename(columns=names),
        warnings,
        [usual_name(name) for name in metrics],
        tool,
        remark,
    )
