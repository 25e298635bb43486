"""Comparing predictions on one test set that were made elsewhere."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from foldwise import limits
from foldwise.compare.columns import build_table
from foldwise.compare.dataset import compare_dataset
from foldwise.config.comparison import Comparison
from foldwise.config.designs import MAIN, Design
from foldwise.config.resampling import Resampling
from foldwise.domain import Partition, Predictions, Rows, Task
from foldwise.errors import InputError, suggest
from foldwise.imported import columns as checked
from foldwise.read.labels import merge_spellings, respell
from foldwise.score import METRICS, Evaluation, check_evaluation, summarise
from foldwise.score.choice import metrics_for

_NO_MODEL = re.compile("id|row|repeat|fold|(prob|score)_.*", re.IGNORECASE)
_MOST_WHOLE_NUMBERS_AS_CLASSES = 20


def compare_predictions(
    frame: pd.DataFrame,
    dataset: str,
    comparison: Comparison,
    models: Sequence[str] | None = None,
    metrics: Sequence[str] | None = None,
    actual: str = "actual",
    task: Task | None = None,
    positive: str | None = None,
    text: pd.DataFrame | None = None,
) -> dict[str, pd.DataFrame]:
    """From a column of actual values and a column of predictions for each model.

    `text` holds the same cells as the file spells them, from which classes are taken.
    """
    checked.require(frame, [actual, *(models or ())])
    if "repeat" in frame and frame["repeat"].nunique() > 1:
        raise InputError(
            "Column 'repeat' shows that rows were tested several times, and repeats add no data. "
            "Keep one repeat, or give the per-split scores."
        )
    others = [c for c in frame.columns if c != actual and not _NO_MODEL.fullmatch(str(c))]
    names = list(dict.fromkeys(models or others))
    checked.check_models(names)
    columns = [frame[name] for name in (actual, *names)]
    warnings = []
    if task is None:
        asked = {task for name in metrics or () if name in METRICS for task in METRICS[name].tasks}
        is_quantity = asked == {"regression"} or _is_quantity(columns[0])
        task = "regression" if is_quantity else "classification"
        if pd.api.types.is_numeric_dtype(columns[0]):
            warnings += [f"Column {actual!r} holds numbers, taken for {task}; --task changes that."]
    if task == "regression":
        y, *predicted = (checked.numbers(checked.filled(column)) for column in columns)
        rows = Rows("regression", y)
    else:
        rows, predicted = _classes(_labels(columns, frame if text is None else text), positive)
        warnings += _stray_classes(rows, actual)

    usual = [n for n, m in METRICS.items() if m.usual and m.needs == "labels" and m.suits(rows)]
    zeros = np.zeros(len(frame), dtype=np.intp)
    evaluation = Evaluation(
        dataset,
        rows,
        Resampling.model_validate({"scheme": "predefined"}),
        comparison,
        0,
        metrics_for(metrics or usual, rows),
        [Design(MAIN, 1)],
        {MAIN: [Partition(zeros, zeros + 1)]},
    )
    check_evaluation(evaluation)
    summaries = [
        summarise(
            evaluation, name, {MAIN: Predictions(zeros, zeros, np.arange(len(frame)), values)}
        )
        for name, values in zip(names, predicted, strict=True)
    ]
    tables = compare_dataset(evaluation, summaries)
    tables["scores"].loc[:, "n_train"] = pd.NA
    notes = build_table("verdicts", [{"dataset": dataset, "kind": "warning", "text": warnings}])
    tables["verdicts"] = pd.concat([tables["verdicts"], notes], ignore_index=True)
    return tables


def _stray_classes(rows: Rows, actual: str) -> list[str]:
    classes = rows.classes or ()
    strays = np.flatnonzero(np.bincount(rows.y, minlength=len(classes)) == 0)
    if not len(strays) or len(classes) == 2:
        return []
    return [
        f"{classes[strays[0]]!r} is predicted but never occurs in {actual!r}. It counts as a "
        f"class, so every model's recall and the like are means over {len(classes)} classes. "
        "If it is a typing error, correct it."
    ]


def _is_quantity(column: pd.Series) -> bool:
    if not pd.api.types.is_numeric_dtype(column) or column.nunique() <= 2:
        return False
    return bool((column % 1 > 0).any() or column.nunique() > _MOST_WHOLE_NUMBERS_AS_CLASSES)


def _classes(labels: list[pd.Series], positive: str | None) -> tuple[Rows, list[np.ndarray]]:
    occurring = set(labels[0].unique())
    for column in labels[1:]:
        calls = set(column.unique())
        if not calls & occurring or len(calls - occurring) > len(occurring):
            raise InputError(
                f"Column {column.name!r} holds values such as {min(calls - occurring)!r}, which "
                f"are not classes of {labels[0].name!r}. Give predicted classes, choose the "
                "models with --models, or set --task regression."
            )
    classes = tuple(sorted(set().union(*(column.unique() for column in labels))))
    if not 2 <= len(classes) <= limits.CLASSES:
        raise InputError(
            f"The table has {len(classes):,} classes, and 2 to {limits.CLASSES:,} can be scored. "
            "Check --actual, or set --task regression."
        )
    y, *predicted = (pd.Index(classes).get_indexer(column) for column in labels)
    if positive is not None and len(classes) != 2:
        raise InputError(f"--positive needs two classes, and there are {len(classes)}. Remove it.")
    if positive is not None and positive not in classes:
        raise InputError(f"There is no class {positive!r}. {suggest(positive, classes)}")
    rarer = int(2 * y.sum() <= len(y)) if len(classes) == 2 else None
    return Rows(
        "classification", y, classes, rarer if positive is None else classes.index(positive)
    ), predicted


def _labels(columns: list[pd.Series], text: pd.DataFrame) -> list[pd.Series]:
    """Spelled as the actual classes are: one tool writes 1, another 1.0 and a third True."""
    actual, *predicted = (text[column.name].astype("str") for column in columns)
    codes, spellings = pd.factorize(checked.filled(actual.where(columns[0].notna())))
    merged = np.array(merge_spellings(list(spellings), np.bincount(codes))[0])
    classes = sorted(set(merged.tolist()))
    labels = [pd.Series(merged[codes], dtype="str", name=actual.name)]
    for typed, cells in zip(columns[1:], predicted, strict=True):
        cells = checked.filled(cells.where(typed.notna() | cells.isin(classes)))  # even `None`
        respelled = respell(cells.astype("category"), classes, loosely=True)
        labels.append(respelled.astype("str").rename(cells.name))
    return labels
