"""The methods section of a paper, from the config and from what the tables say was done."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from foldwise.compare.notes import APPROXIMATE, Note, notes_in
from foldwise.config.designs import HALVINGS
from foldwise.config.run import Config
from foldwise.report.formatting import ADJUSTMENTS, TESTS
from foldwise.report.model_descriptions import describe_model, describe_preprocessing
from foldwise.report.rank_tables import Ranking
from foldwise.report.view import DatasetView, Record, RunView, grouped, records
from foldwise.tasks import Task
from foldwise.wording import counted, listed, percent

_INTERVALS = {
    "corrected_t": "Nadeau and Bengio's corrected t",
    "conservative_z": f"Nadeau and Bengio's conservative Z on {HALVINGS} random halvings",
    "exact_binomial": "the exact binomial (Clopper-Pearson) method",
    "bootstrap": "a bootstrap of the test rows or groups",
}
_LIBRARIES = ("foldwise", "scikit-learn", "numpy", "scipy", "pandas")


def methods_paragraphs(
    run: RunView, across: Sequence[Ranking], facts: Mapping[str, Any]
) -> list[str]:
    config = Config.model_validate(facts["config"])
    parts = [
        _resampling(run.datasets, config),
        _models(run.datasets, config),
        [*_estimates(run), *_tests(run, config), *_ranks(across, config), _software(facts, config)],
    ]
    return [" ".join(sentences) for sentences in parts]


def _resampling(views: Sequence[DatasetView], config: Config) -> Iterator[str]:
    described = [
        {"data": _data(view.facts), "scheme": _scheme(view.facts, config)} for view in views
    ]
    for scheme, rows in grouped(described, "scheme").items():
        yield f"Models were evaluated by {scheme}, on {listed(row['data'] for row in rows)}."
    yield f"All models had the same splits (seed {config.seed})."
    if fractions := sorted(set(config.learning_curve) - {1.0}):
        yield (
            f"For learning curves, they were also fitted on {listed(map(percent, fractions))} "
            "of each split's training rows."
        )


def _data(facts: Record) -> str:
    kind = f" with {facts['classes']} classes" if facts["classes"] else ""
    positive = "" if facts["positive"] is None else f", of which “{facts['positive']}” is positive"
    size = f"{counted(facts['rows'], 'row')}, {counted(facts['features'], 'feature')}"
    return f"{facts['dataset']} ({size}, target “{facts['target']}”{kind}{positive})"


def _scheme(facts: Record, config: Config) -> str:
    settings = config.datasets[facts["dataset"]]
    folds, repeats, scheme = facts["folds"], facts["repeats"], facts["scheme"]
    units = "groups" if facts["groups"] else "rows"
    about = "about " * (units == "groups")
    share = f"{about}{100 * settings.resampling.test_size:.3g}% of the rows"
    text = {
        "kfold": f"{repeats} repeats of " * (repeats > 1) + f"{folds}-fold cross-validation",
        "holdout": f"{repeats} random holdouts of {share}"
        if repeats > 1
        else f"holding out {share}",
        "loo": f"leave-one-{'group-' * (units == 'groups')}out cross-validation",
        "temporal": f"testing on {folds} successive periods, each trained on the earlier rows",
        "predefined": f"cross-validation on {folds} predefined folds"
        if folds > 1
        else "one predefined test set",
    }[scheme]
    if scheme in ("kfold", "holdout") and settings.resampling.stratify:
        text += f", stratified by {'class' if facts['classes'] else 'quantile of the target'}"
    if facts["groups"]:
        text += f", with no group ({listed(settings.group)}) in both training and test rows"
    return text


def _models(views: Sequence[DatasetView], config: Config) -> Iterator[str]:
    tasks: dict[str, set[Task]] = {}
    for view in views:
        for model in view.contenders:
            tasks.setdefault(model, set()).add(view.facts["task"])
    models = {name: model for name, model in config.models.items() if name in tasks}
    if models:
        told = [f"{name} ({describe_model(model, tasks[name])})" for name, model in models.items()]
        yield f"The {'models were' if len(told) > 1 else 'model was'} {listed(told)}."
        yield "Other parameters had the defaults of foldwise or of the estimator's class."
    guesses = {"classification": "majority class", "regression": "mean"}
    guess = " or ".join(sorted({guesses[view.facts["task"]] for view in views}))
    is_left_out = [v.facts["scheme"] == "loo" and not v.facts["groups"] for v in views]
    source = "all rows" if all(is_left_out) else "the training rows"
    aside = " (of all rows under leave-one-out)" * (any(is_left_out) and not all(is_left_out))
    yield f"A baseline predicted the {guess} of {source}{aside}."
    yield from describe_preprocessing(models)
    for status, verb in (("failed", "failed"), ("skipped", "could not be used")):
        absent = [row for view in views for row in view.rows("models") if row["status"] == status]
        for model, rows in grouped(absent, "model").items():
            yield f"The model {model} {verb} on {listed(row['dataset'] for row in rows)}."


def _estimates(run: RunView) -> Iterator[str]:
    views = run.datasets
    primary = [{"metric": view.primary.title, "dataset": view.name} for view in views]
    yield f"The primary metric was {_by_dataset(grouped(primary, 'metric'))}."
    rows = [
        row | {"metric": view.metrics[row["metric"]].title}
        for view in views
        for row in view.rows("metrics")
        if row["estimate"] is not None
    ]
    folded = {view.name for view in views if view.facts["folds"] > 1}
    pooling = [row | {"how": row["aggregation"]} for row in rows if row["dataset"] in folded]
    if pooling:
        ways = {"mean": "means over the splits", "pooled": "pooled over the folds of each repeat"}
        yield f"Estimates were {_where(pooling, ways)}."
    elif any(view.facts["repeats"] > 1 for view in views):
        yield "Estimates were means over the splits."
    if bounded := [row | {"how": row["interval_method"]} for row in rows if row["interval_method"]]:
        yield f"The {views[0].level} intervals came from {_where(bounded, _INTERVALS)}."
        if any(
            r["how"] == "corrected_t" and r["aggregation"] == "pooled"
            for r in bounded
            if r["dataset"] in folded
        ):
            yield "For pooled metrics, jackknife pseudo-values stood in for the folds' scores."
    notes = {note for row in rows for note in notes_in(row["note_codes"])}
    if Note.WIDENED in notes:
        yield "A proportion's interval was widened to hold the exact binomial one."
    if notes & set(APPROXIMATE):
        yield "With groups, periods or leave-one-out, intervals and tests are approximate."


def _tests(run: RunView, config: Config) -> Iterator[str]:
    table = run.tables["comparisons"].dropna(subset="p_value")
    used = records(table[["dataset", "metric", "test"]].drop_duplicates())
    if not used:
        return
    comparison, tests = (
        config.comparison,
        _where(
            [r | {"how": r["test"], "metric": run.shown(r["metric"]).title} for r in used], TESTS
        ),
    )
    yield f"Pairs were compared by {tests}, two-sided at level {1 - comparison.confidence:.4g}."
    if comparison.adjust == "none":
        yield "Neither p-values nor intervals were adjusted for multiple comparisons."
    elif any(len(view.pairs) > 1 for view in run.datasets):
        yield (
            "The p-values, but not the intervals, were adjusted by "
            f"{ADJUSTMENTS[comparison.adjust]} over the pairs of each dataset and metric."
        )


def _ranks(across: Sequence[Ranking], config: Config) -> Iterator[str]:
    if any(ranking.tests["critical_difference"] is not None for ranking in across):
        adjusted = ADJUSTMENTS.get(config.comparison.adjust)
        yield (
            "Across the datasets of one task, ranks were compared by Friedman's tie-corrected "
            "test with Iman and Davenport's F and Nemenyi's critical difference, and pairs by "
            f"Wilcoxon's signed-rank test{f', adjusted by {adjusted}' if adjusted else ''}."
        )


def _software(facts: Mapping[str, Any], config: Config) -> str:
    versions = facts["versions"]
    named = {
        model.learner.partition(".")[0] for model in config.models.values() if "." in model.learner
    }
    libraries = [
        name for name in dict.fromkeys([*_LIBRARIES, *sorted(named)]) if versions.get(name)
    ]
    told = [f"{name} {versions[name]}" for name in libraries]
    return f"The software was {listed([*told, 'Python ' + versions['python']])}."


def _by_dataset(by_metric: Mapping[str, Sequence[Record]]) -> str:
    usual, *others = sorted(by_metric, key=lambda metric: -len(by_metric[metric]))
    told = [f"{m} on {listed(r['dataset'] for r in by_metric[m])}" for m in others]
    return usual + (f", but {'; '.join(told)}" if told else "")


def _where(rows: Sequence[Record], words: Mapping[str, str]) -> str:
    """Each way in the column `how`, with the metrics and datasets on which it was used."""
    ways = grouped(rows, "how")
    if len(ways) == 1:
        return words.get(rows[0]["how"], rows[0]["how"])
    told = []
    for how, own in ways.items():
        others = [r for r in rows if r["how"] != how]
        alike: dict[tuple[str, ...], list[str]] = {}
        for dataset, found in grouped(own, "dataset").items():
            alike.setdefault(tuple(grouped(found, "metric")), []).append(dataset)
        places = "; also ".join(
            _place(metrics, datasets, others) for metrics, datasets in alike.items()
        )
        told.append(f"{words.get(how, how)} ({places})")
    return listed(told)


def _place(metrics: Sequence[str], datasets: Sequence[str], others: Sequence[Record]) -> str:
    """As much as it takes to set these apart from the others."""
    words = []
    if any(row["dataset"] in datasets for row in others):
        words.append(f"for {listed(metrics)}")
    if any(row["metric"] in metrics for row in others) or not words:
        words.append(f"on {listed(datasets)}")
    return " ".join(words)
