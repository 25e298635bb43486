"""The whole verdict: that on the scores, with what the checks and the further tables found."""

from collections.abc import Iterator, Mapping
from itertools import takewhile

import pandas as pd

from foldwise.compare.columns import build_table
from foldwise.compare.setting import BASELINE
from foldwise.compare.verdict_rows import Record, grouped, records
from foldwise.compare.verdict_studies import TABLES_READ, StudiesVerdict
from foldwise.compare.verdict_text import Sentence, names
from foldwise.wording import OPENING_KINDS

OwnRows = Mapping[str, list[Record]]  # one dataset's rows of each table

_READ = ("verdicts", "datasets", "leaderboard", "checks", "final_models", *TABLES_READ)


def complete_verdicts(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The sentences across the datasets come first, and a caution opens each part."""
    rows = {name: grouped(records(tables.get(name)), "dataset") for name in _READ}
    datasets = {
        dataset: {name: rows[name].get(dataset, []) for name in _READ}
        for dataset in dict.fromkeys([*rows["datasets"], *rows["verdicts"]])
        if dataset is not None
    }
    across = [(row["kind"], row["text"]) for row in rows["verdicts"].get(None, [])]
    parts: dict[str | None, list[Sentence]] = {None: across}
    if len(datasets) > 1:
        parts[None] = _in_order([*_doubted(datasets)], across, [*_not_above_baseline(datasets)])
    for dataset, own in datasets.items():
        scores = [(row["kind"], row["text"]) for row in own["verdicts"]]
        parts[dataset] = [*_in_order([*_cautions(own)], scores, _studies(own)), *_final_model(own)]
    return build_table(
        "verdicts",
        (
            {"dataset": dataset, "kind": kind, "text": text}
            for dataset, sentences in parts.items()
            for kind, text in sentences
        ),
    )


def undermining(checks: list[Record]) -> list[Record]:
    return [check for check in checks if check.get("undermines")]


def _in_order(
    cautions: list[Sentence], scores: list[Sentence], findings: list[Sentence]
) -> list[Sentence]:
    if cautions:
        scores = [
            (
                kind,
                f"If the scores are real, {text[0].lower()}{text[1:]}"
                if kind == "advice"
                else text,
            )
            for kind, text in scores
        ]
    opening = [*takewhile(lambda sentence: sentence[0] in OPENING_KINDS, scores)]
    return [*cautions, *opening, *findings, *scores[len(opening) :]]


def _cautions(own: OwnRows) -> Iterator[Sentence]:
    for place, check in enumerate(undermining(own["checks"])):
        yield "caution", "Do not rely on these scores yet. " * (place == 0) + check["message"]


def _studies(own: OwnRows) -> list[Sentence]:
    valued = (row for row in own["leaderboard"] if row["estimate"] is not None)
    best = next((row for row in valued if row["model"] != BASELINE), None)
    return [*StudiesVerdict(own, best).sentences()] if best else []


def _doubted(datasets: Mapping[str, OwnRows]) -> Iterator[Sentence]:
    told = []
    for dataset, own in datasets.items():
        if checks := undermining(own["checks"]):
            columns = [repr(check["column"]) for check in checks if check["column"]]
            told.append(dataset + f" (see {names([*dict.fromkeys(columns)])})" * bool(columns))
    if told:
        yield "caution", f"Do not rely on the scores on {names(told)} yet: they may be too good."


def _not_above_baseline(datasets: Mapping[str, OwnRows]) -> Iterator[Sentence]:
    """The ranks leave the baseline out, so the best rank could hide that no model is of use."""
    beaten = {}
    for dataset, own in datasets.items():
        valued = {row["model"]: row for row in own["leaderboard"] if row["estimate"] is not None}
        if valued.pop(BASELINE, None) and valued:
            beaten[dataset] = any(row["beats_baseline"] for row in valued.values())
    if lacking := [dataset for dataset, is_beaten in beaten.items() if not is_beaten]:
        yield "baseline", f"No model is shown to beat the baseline on {names(lacking)}."
    elif len(beaten) == len(datasets):
        yield "baseline", "On every dataset, at least one model beats the baseline."


def _final_model(own: OwnRows) -> Iterator[Sentence]:
    if any(row["path"] for row in own["final_models"]) and (
        tested := fixed_test_set(own["datasets"][0])
    ):
        text = f"The saved model was trained on {tested} too, so do not score it there again."
        yield "final_model", text


def fixed_test_set(facts: Record) -> str | None:
    """Its name in a sentence, if the user fixed one. They may expect it to stay unseen."""
    if facts["scheme"] != "predefined" or facts["folds"] != 1:
        return None
    return f"the test file {facts['test_file']}" if facts.get("test_file") else "the test set"
