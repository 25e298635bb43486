"""What is being evaluated, and which tests its splits allow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from foldwise.config.comparison import Comparison
from foldwise.config.designs import FIVE_BY_TWO, HALVES, MAIN, Design
from foldwise.config.resampling import Resampling
from foldwise.domain import Partition, Rows
from foldwise.errors import InputError
from foldwise.score.choice import check_metrics, choose_metrics


@dataclass(frozen=True)
class Evaluation:
    """One dataset's rows, splits and settings: all that its models have in common."""

    dataset: str
    rows: Rows
    resampling: Resampling
    comparison: Comparison
    seed: int
    metrics: list[str] | None
    designs: list[Design]
    partitions: Mapping[str, Sequence[Partition]]  # by design name, one per repeat

    @property
    def is_leave_one_out(self) -> bool:
        return self.resampling.scheme == "loo" and self.rows.groups is None

    @property
    def has_one_test_set(self) -> bool:
        """Whether the predictions are judged as one sample of rows, rather than split by split."""
        main = self.partitions[MAIN]
        return self.is_leave_one_out or (len(main) == 1 and main[0].n_folds == 1)


def check_evaluation(evaluation: Evaluation) -> None:
    """Refuse metrics and tests that cannot apply, before anything is fitted."""
    check_metrics(evaluation.comparison.rope)
    names, _ = choose_metrics(evaluation.metrics, evaluation.rows)
    if obstacle := _obstacle_to_test(evaluation, names):
        raise InputError(
            f"The test {evaluation.comparison.test} does not suit {evaluation.dataset}: "
            f"{obstacle}. Choose another, or `test: auto`. (comparison.test)"
        )


def _obstacle_to_test(evaluation: Evaluation, metrics: list[str]) -> str | None:
    test, rows = evaluation.comparison.test, evaluation.rows
    designs = {design.kind for design in evaluation.designs}
    if test in ("conservative_z", "five_by_two") and not designs & {HALVES, FIVE_BY_TWO}:
        return f"it shuffles the rows, which scheme {evaluation.resampling.scheme} forbids"
    if test == "corrected_t" and evaluation.has_one_test_set:
        return "it needs several folds or repeats, each of several rows"
    if test == "repeated_t" and len(evaluation.partitions[MAIN]) < 2:
        return "it needs a kfold or holdout with at least two repeats"
    if test in ("mcnemar", "delong", "bootstrap") and not evaluation.has_one_test_set:
        return "it needs one test set (a holdout with `repeats: 1`, or a test file) or loo"
    if test in ("mcnemar", "delong") and rows.groups is not None:
        return "it needs independent rows, and these come in groups"
    if test == "mcnemar" and not {"accuracy", "error"} & set(metrics):
        return "it compares accuracy or error, and neither is among the metrics"
    if test == "delong" and (rows.positive is None or "roc_auc" not in metrics):
        return "it compares roc_auc on two classes"
    return None
