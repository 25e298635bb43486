"""Comparing models across datasets, by their ranks."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import floor, log2
from typing import Any

import numpy as np
import pandas as pd

from foldwise.compare import rank_tests, verdict_text
from foldwise.compare.adjust import adjust
from foldwise.compare.columns import Part, build_table
from foldwise.compare.setting import BASELINE
from foldwise.config.comparison import Comparison
from foldwise.domain import Floats
from foldwise.score.metrics import METRICS, Scale

_FEWEST_DATASETS_TO_TEST = 3
_MOST_LEADS_TOLD = 3


@dataclass(frozen=True)
class _Block:
    """The models and datasets that have every estimate, for one task and metric."""

    task: str | None
    metric: str
    models: list[str]
    merits: Floats  # datasets x models
    left_out: list[str]
    is_in_target_units: bool


def compare_datasets(
    metrics_table: pd.DataFrame,
    tasks: Mapping[str, str | None],
    primary: Mapping[str, str],
    comparison: Comparison,
    metrics: Mapping[str, Scale] = METRICS,
) -> dict[str, pd.DataFrame]:
    """Ranks and their tests for each metric, among the datasets of one task."""
    parts: dict[str, list[Part]] = {"ranks": [], "rank_tests": [], "rank_pairs": [], "verdicts": []}
    for task in dict.fromkeys(tasks.values()):
        datasets = [dataset for dataset in tasks if tasks[dataset] == task]
        if len(datasets) < 2:
            continue
        table = metrics_table[metrics_table["dataset"].isin(datasets)]
        votes = Counter(primary[dataset] for dataset in datasets if dataset in primary)
        lead = max(sorted(votes), key=votes.__getitem__, default=None)
        for name, rows in table.groupby("metric", sort=False):
            block = _complete_block(task, str(name), metrics[str(name)], datasets, rows)
            found = _test_block(block, comparison)
            for key, part in found.items():
                parts[key].append({"task": task, "metric": name, **part})
            if name == lead:
                sentences = _verdict(block, found, comparison)
                parts["verdicts"] += [{"kind": "ranks", "text": text} for text in sentences]
    return {name: build_table(name, rows) for name, rows in parts.items()}


def _complete_block(
    task: str | None, name: str, metric: Scale, datasets: list[str], rows: pd.DataFrame
) -> _Block:
    models = list(dict.fromkeys(rows["model"]))
    values = np.full((len(datasets), len(models)), np.nan)
    cells = pd.Index(datasets).get_indexer(rows["dataset"]), pd.factorize(rows["model"])[0]
    values[cells] = rows["estimate"].to_numpy(np.float64, na_value=np.nan)
    known = ~np.isnan(values)
    # A model that lacks most datasets goes; for a smaller gap, the dataset goes.
    usable = known.sum(1) >= 2
    kept = 2 * known[usable].sum(0) > usable.sum()
    complete = usable & known[:, kept].all(1)
    reasons = [
        f"model {models[m]} (no {name} on {(~known[:, m]).sum()} of {len(datasets)} datasets)"
        for m in np.flatnonzero(~kept & usable.any())
    ]
    for d in np.flatnonzero(~complete):
        lacking = [models[m] for m in np.flatnonzero(kept & ~known[d])]
        cause = f"for {verdict_text.names(lacking)}" if lacking and known[d].any() else "to compare"
        reasons.append(f"dataset {datasets[d]} (no {name} {cause})")
    merits = metric.merit(values[complete][:, kept])
    return _Block(
        task,
        name,
        [models[m] for m in np.flatnonzero(kept)],
        merits,
        reasons,
        metric.unit_power > 0,
    )


def _test_block(block: _Block, comparison: Comparison) -> dict[str, dict[str, Any]]:
    n, k = block.merits.shape
    alpha = 1 - comparison.confidence
    tests: dict[str, Any] = {
        "n_datasets": n,
        "n_models": k,
        "confidence": comparison.confidence,
        "left_out": "; ".join(block.left_out) or None,
    }
    if n < 2 or k < 2:
        return {"rank_tests": tests | {"note": "Ranks need two models on the same two datasets."}}
    ranks = rank_tests.rank_within_datasets(block.merits)
    notes = []
    if n < _FEWEST_DATASETS_TO_TEST:
        notes.append(f"{n} datasets are too few to test.")
    else:
        columns = ("friedman_chi2", "friedman_p", "iman_davenport_f", "iman_davenport_p")
        tests |= zip(columns, rank_tests.friedman(ranks), strict=True)
        tests["critical_difference"] = rank_tests.critical_difference(n, k, alpha)
        if np.isinf(tests["iman_davenport_f"]):
            notes.append("Every dataset gives the same order, so F is infinite and its p exact.")
    if n < (needed := _datasets_needed(k, comparison)):
        notes.append(f"It takes {needed} datasets before a pair among {k} models can pass.")
    if block.is_in_target_units:
        notes.append("Wilcoxon's test takes relative differences, as the targets' units differ.")
    return {
        "ranks": {"model": block.models, "mean_rank": ranks.mean(0), "n_datasets": n},
        "rank_tests": tests | {"note": " ".join(notes) or None},
        "rank_pairs": _pairs(block, comparison),
    }


def _pairs(block: _Block, comparison: Comparison) -> dict[str, Any]:
    a, b = np.triu_indices(len(block.models), 1)
    first, second = block.merits.T[a], block.merits.T[b]
    scale = np.maximum(abs(first), abs(second))
    leads = rank_tests.rounded(first - second, scale)
    if block.is_in_target_units:
        leads = leads / np.where(scale > 0, scale, 1)
    statistic, p_value = np.array([rank_tests.wilcoxon(lead) for lead in leads]).T
    if len(block.merits) < _FEWEST_DATASETS_TO_TEST:
        p_value[:] = np.nan
    adjusted = adjust(p_value, comparison.adjust)
    models, decided = np.array(block.models, dtype=object), (leads != 0).sum(1)
    winner = np.where(statistic > decided * (decided + 1) / 4, models[a], models[b])
    winner[~(adjusted < 1 - comparison.confidence)] = None
    return {
        "model_a": models[a],
        "model_b": models[b],
        "wins": (leads > 0).sum(1),
        "ties": (leads == 0).sum(1),
        "losses": (leads < 0).sum(1),
        "statistic": statistic,
        "p_value": p_value,
        "p_adjusted": adjusted,
        "winner": winner,
    }


def _datasets_needed(n_models: int, comparison: Comparison) -> int:
    """Winning on all of n datasets has the exact p-value 2 / 2^n."""
    pairs = n_models * (n_models - 1) // 2 if comparison.adjust in ("holm", "bonferroni") else 1
    return floor(log2(2 * pairs / (1 - comparison.confidence))) + 1


def _verdict(
    block: _Block, found: dict[str, dict[str, Any]], comparison: Comparison
) -> Iterator[str]:
    n, alpha = len(block.merits), 1 - comparison.confidence
    datasets = f"{block.task} datasets" if block.task else "datasets"
    if "ranks" not in found:
        yield f"The {datasets} have too few values of {block.metric} in common to rank the models."
    else:
        ranks = dict(zip(block.models, found["ranks"]["mean_rank"], strict=True))
        order = sorted(ranks, key=lambda model: (ranks[model], model == BASELINE, model))
        best = [model for model in order if ranks[model] == ranks[order[0]]]
        yield (
            f"Across {n} {datasets}, {verdict_text.agree(best, 'has', 'share')} the best mean rank "
            f"on {block.metric} ({ranks[order[0]]:.2f} among {len(order)} models)."
        )
        if n < _FEWEST_DATASETS_TO_TEST:
            yield f"{n} datasets are too few to test whether that holds on others."
        else:
            p_value = found["rank_tests"]["iman_davenport_p"]
            outcome = "differ by more than chance" if p_value < alpha else "could differ by chance"
            evidence = f"Iman-Davenport {verdict_text.p_text(p_value, alpha)}"
            yield f"As a whole, the ranks {outcome} ({evidence})."
            yield _leads(order, found["rank_pairs"], n, comparison)
    if block.left_out:
        yield f"Left out of the ranks: {verdict_text.names(block.left_out)}."


def _leads(order: list[str], pairs: dict[str, Any], n: int, comparison: Comparison) -> str:
    beaten: dict[str, list[str]] = {model: [] for model in order}
    for a, b, winner in zip(pairs["model_a"], pairs["model_b"], pairs["winner"], strict=True):
        if winner:
            beaten[winner].append(b if winner == a else a)
    told = [
        f"{model} is ahead of {verdict_text.names(sorted(losers, key=order.index))}"
        for model, losers in beaten.items()
        if losers
    ]
    if told:
        more = " The table rank_pairs has the rest." if len(told) > _MOST_LEADS_TOLD else ""
        return f"Pair by pair (Wilcoxon), {'; '.join(told[:_MOST_LEADS_TOLD])}.{more}"
    if n < (needed := _datasets_needed(len(order), comparison)):
        return f"{n} datasets are too few to tell any pair apart (Wilcoxon): that takes {needed}."
    return "Pair by pair (Wilcoxon), no model is shown to be ahead of another."
