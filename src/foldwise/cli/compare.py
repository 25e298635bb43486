"""`foldwise compare`: the tables and the verdict for results that were made elsewhere."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from foldwise.cli.options import ReadPairs, read_options, split_commas
from foldwise.errors import InputError
from foldwise.wording import printable


def compare(
    file: Annotated[Path, Argument(help="A table of predictions, of scores, or of means.")],
    actual: Annotated[
        str | None, Option(help="Predictions: the column of actual values, if not `actual`.")
    ] = None,
    models: Annotated[str | None, Option(help="The models to compare, with commas.")] = None,
    metric: Annotated[
        str | None, Option(help="The metrics to use, with commas, or the name of the scores.")
    ] = None,
    task: Annotated[
        Literal["classification", "regression"] | None, Option(help="Predictions: the task.")
    ] = None,
    positive: Annotated[
        str | None, Option(help="Predictions: the positive class, whose probabilities are given.")
    ] = None,
    lower_is_better: Annotated[
        bool | None,
        Option(
            "--lower-is-better/--higher-is-better",
            help="For a metric that foldwise does not know.",
            show_default=False,
        ),
    ] = None,
    test_size: Annotated[
        float | None, Option(help="Scores: the share of rows that each split tests.")
    ] = None,
    reference: Annotated[
        str | None, Option(help="The model to beat, such as the one in use today.")
    ] = None,
    planned: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="A pair of models that the study is about. Can be repeated."),
    ] = None,
    test: Annotated[str, Option(help="The test, as in the config.")] = "auto",
    adjust: Annotated[str, Option(help="holm, bh, bonferroni or none.")] = "holm",
    confidence: Annotated[float, Option(help="The level of intervals and tests.")] = 0.95,
    rope: Annotated[
        float | None, Option(help="The largest difference in --metric that does not matter.")
    ] = None,
    read: ReadPairs = None,
    out: Annotated[Path | None, Option(help="A folder for the report, plots and tables.")] = None,
) -> None:
    """Compare results made elsewhere: predictions, scores, or means with their deviations."""
    from foldwise.cli.compared_folder import datasets_table, failures_table, write_compared
    from foldwise.compare.verdict.whole import complete_verdicts
    from foldwise.config.dataset import ReadOptions
    from foldwise.config.resolve import dataset_name, validated
    from foldwise.imported import predictions
    from foldwise.imported.directions import Directions
    from foldwise.imported.file import read_results
    from foldwise.imported.means import compare_means
    from foldwise.imported.remarks import with_remarks
    from foldwise.imported.scores import compare_scores
    from foldwise.report.terminal import show_tables

    if rope is not None and not metric:
        raise InputError("--rope is in the units of one metric. Name it with --metric.")
    table = read_results(file, validated(ReadOptions, read_options(read)), actual, _names(metric))
    export, dataset = table.export, dataset_name(file)
    frame, metrics = export.frame, export.metrics
    ropes = {metrics[0]: rope} if metrics and rope is not None else {}
    comparison = _comparison(
        test=test,
        adjust=adjust,
        confidence=confidence,
        rope=ropes,
        reference=reference,
        planned=[_pair(text) for text in planned or ()],
    )
    for warning in table.reading_warnings:
        print(printable(f"Warning: {warning}"), file=sys.stderr)
    chosen = [name if "model" in frame else table.find(name) for name in _names(models)]
    if chosen and not (chosen := [name for name in chosen if name not in export.failed]):
        raise InputError("The models that --models names have failed. Choose others.")
    directions = Directions(lower_is_better, export.scales)
    common = frame, dataset, comparison, chosen, metrics, directions
    imported = {}
    if actual is not None or "actual" in frame:
        _refuse("predictions", test_size=test_size, lower_is_better=lower_is_better or None)
        _refuse("predictions", higher_is_better=lower_is_better)
        target = table.find(actual or "actual")
        parts = predictions.by_dataset(frame, dataset, target)
        for name, part in parts.items():
            with predictions.naming(name, len(parts) > 1):
                imported[name] = predictions.import_predictions(
                    part, chosen, metrics, target, task, positive, table.text, table.tool
                )
        tables = predictions.judge_datasets(imported, comparison, metrics)
        tables["datasets"] = datasets_table(imported, target, tables["metrics"])
    elif "predicted" in frame or export.has_predictions:
        raise InputError("These are predictions. Name the column of actual values with --actual.")
    elif "mean" in frame:
        _refuse("means", task=task, positive=positive, test_size=test_size)
        tables = compare_means(*common)
    else:
        _refuse("scores", task=task, positive=positive)
        tables = compare_scores(*common, test_size)
    _check_named_models(comparison, list(tables["metrics"]["model"].unique()))
    if export.failed:
        tables["models"] = failures_table(export.failed, dataset)
    tables["verdicts"] = complete_verdicts(tables)
    tables = with_remarks(tables, table.warnings, table.cautions)
    if not imported:
        tables = with_remarks(tables, *directions.remarks(tables["metrics"]))
    if out is not None:
        about = {"file": file.name, "tool": table.tool, "comparison": comparison.model_dump()}
        write_compared(out, tables, about, imported)
    show_tables(tables)
    if out is not None:
        print(printable(f"\nReport:  {out / 'report.html'}\nTables:  {out / 'tables'}"))


def _names(text: str | None) -> list[str]:
    return split_commas([text or ""]) or []


def _pair(text: str) -> list[str]:
    if len(set(pair := _names(text))) != 2 or len(pair) != 2:
        raise InputError(f"--planned takes two different models, as in a,b, not {text!r}.")
    return pair


def _check_named_models(comparison: Any, models: list[str]) -> None:
    try:
        comparison.check_models(models)
    except InputError as error:
        raise InputError(*(one.replace("(comparison.", "(--") for one in error.problems)) from None


def _comparison(**options: Any) -> Any:
    from pydantic import ValidationError

    from foldwise.config.comparison import Comparison

    try:
        return Comparison(**options)
    except ValidationError as error:
        raise InputError(*(f"--{e['loc'][0]}: {e['msg']}." for e in error.errors())) from None


def _refuse(kind: str, **options: Any) -> None:
    for name, value in options.items():
        if value is not None:
            hint = ", or name the actual values with --actual" if kind == "scores" else ""
            raise InputError(
                f"--{name.replace('_', '-')} does not apply to a table of {kind}. "
                f"Leave it out{hint}."
            )
