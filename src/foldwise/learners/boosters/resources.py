"""Keeping the boosting libraries to a job's threads, seed and folder."""

from collections.abc import Iterable
from typing import Any

from foldwise.learners.boosters.base import Booster

_LIGHTGBM_THREADS = ("num_threads", "num_thread", "nthread", "nthreads")


def confine_boosters(estimators: Iterable[Any], seed: int, threads: int) -> None:
    """Set what the user left open, in those of the estimators that are boosters.

    LightGBM and CatBoost take every core whatever `OMP_NUM_THREADS` says. CatBoost also writes a
    folder of logs, and hides its unset seed from `get_params`.
    """
    for estimator in estimators:
        libraries = {kind.__module__.partition(".")[0] for kind in type(estimator).__mro__}
        if isinstance(estimator, type) or not hasattr(estimator, "set_params"):
            continue
        if "catboost" in libraries:
            given = estimator.get_params()
            if _is_open(given.get("thread_count")):
                estimator.set_params(thread_count=threads)
            if not given.keys() & {"random_seed", "random_state"}:
                estimator.set_params(random_seed=seed)
                seed += 1  # members of an ensemble must stay different
            if not given.keys() & {"allow_writing_files", "train_dir"}:
                estimator.set_params(allow_writing_files=False)
        elif isinstance(estimator, Booster) or libraries & {"lightgbm", "xgboost"}:
            given = estimator.get_params()
            names = [name for name in ("n_jobs", *_LIGHTGBM_THREADS) if name in given]
            estimator.set_params(**{name: threads for name in names if _is_open(given[name])})


def _is_open(threads: int | None) -> bool:
    """0 and below mean all cores, and the job's are all that it has."""
    return threads is None or threads <= 0
