"""scikit-learn's `cv` as foldwise's splits, and what the tests may assume about them."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import model_selection as splitters

from foldwise.api.dates import against_dates, dates_in, ranks
from foldwise.domain import Check, Ints, Partition
from foldwise.errors import InputError

Pair = tuple[Ints, Ints]

_REPEATED = (splitters.RepeatedKFold, splitters.RepeatedStratifiedKFold)
_HOLDOUTS = (splitters.ShuffleSplit, splitters.StratifiedShuffleSplit, splitters.GroupShuffleSplit)
_BY_ROW_ORDER = (splitters.KFold, splitters.StratifiedKFold)
_LEAVING_ONE_OUT = (splitters.LeaveOneOut, splitters.LeaveOneGroupOut)
_KNOWN = (
    *_REPEATED, *_HOLDOUTS, *_BY_ROW_ORDER, *_LEAVING_ONE_OUT, splitters.TimeSeriesSplit,
    splitters.GroupKFold, splitters.StratifiedGroupKFold, splitters.LeavePOut,
    splitters.LeavePGroupsOut,
)  # fmt: skip


@dataclass(frozen=True)
class GivenSplits:
    partitions: list[Partition]
    resampling: dict[str, Any]  # the settings that describe them, from which the test follows
    keep_groups_apart: bool
    checks: list[Check]
    times: Any  # of the rows, if the splits are periods: their dates, or else their order


def given_splits(
    cv: Any,
    X: Any,
    y: NDArray,
    groups: Ints | None,
    has_classes: bool,
    params: Mapping[str, Any] | None = None,
) -> GivenSplits:
    """`params` are the further arguments of the splitter's `split`."""
    splitter = _splitter(cv, groups, has_classes)
    made = _split(splitter, X, y, groups, params or {})
    pairs = [_checked(pair, len(y), k) for k, pair in enumerate(made)]
    if not pairs:
        raise InputError("`cv` gives no splits. If it is a generator, it may be used up. (cv)")
    repeats = _in_repeats(pairs, len(y), one_each=isinstance(splitter, _HOLDOUTS))
    mixed = 0
    if groups is not None:
        mixed = sum(bool(np.isin(groups[b], groups[a]).any()) for a, b in pairs)
    is_grouped, dates = groups is not None and not mixed, dates_in(X)
    followed = next((name for name in dates if _gap(pairs, ranks(dates[name])) >= 0), None)
    is_by_date = followed is not None and len(repeats) == 1
    clock = ranks(dates[followed]) if followed is not None and is_by_date else np.arange(len(y))
    resampling = _described(splitter, repeats, clock, is_grouped)
    checks = _checks(splitter, len(pairs), resampling["scheme"], mixed)
    if followed is None and resampling["scheme"] in ("temporal", "predefined"):
        checks += against_dates(dates, pairs)  # the other schemes get the check `undeclared_time`
    return GivenSplits(
        [_partition(repeat, len(y)) for repeat in repeats],
        resampling,
        is_grouped,
        checks,
        # A gap is counted in ranks. Without one, the dates themselves can name the periods.
        dates[followed] if followed and is_by_date and not resampling.get("gap") else clock,
    )


def _gap(pairs: list[Pair], clock: Ints) -> int:
    """The fewest times between a split's training and test rows. Below 0 if they are mixed."""
    return min(int(clock[test].min() - clock[train].max()) - 1 for train, test in pairs)


def _splitter(cv: Any, groups: Ints | None, has_classes: bool) -> Any:
    if not isinstance(cv, Integral):
        if isinstance(cv, str | type) or not (hasattr(cv, "split") or hasattr(cv, "__iter__")):
            raise InputError(
                f"Give a number of folds, a splitter object or a list of (train, test) pairs, "
                f"not {cv!r}. (cv)"
            )
        return cv
    if int(cv) < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {cv}. (cv)")
    if groups is not None:  # scikit-learn would ignore them, and let each group leak
        return (splitters.StratifiedGroupKFold if has_classes else splitters.GroupKFold)(cv)
    return (splitters.StratifiedKFold if has_classes else splitters.KFold)(cv)


def _split(
    splitter: Any, X: Any, y: NDArray, groups: Ints | None, params: Mapping[str, Any]
) -> list[Any]:
    try:
        if not hasattr(splitter, "split"):
            return list(splitter)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter is ignored")  # a check says it
            return list(splitter.split(X, y, groups, **params))
    except Exception as error:  # a user's splitter may raise anything
        raise InputError(
            f"{type(splitter).__name__} cannot split the data: {error} (cv)"
        ) from error


def _checked(pair: Any, n_rows: int, number: int) -> Pair:
    def refusal(reason: str) -> InputError:
        return InputError(f"Split {number} {reason}. (cv)")

    if not hasattr(pair, "__len__") or len(pair) != 2:
        raise refusal("is not a pair of (train, test) positions")
    sides = []
    for side in map(np.asarray, pair):
        if side.dtype == bool and side.shape == (n_rows,):
            side = np.flatnonzero(side)
        if not side.size:
            raise refusal("has no rows to train on or to test")
        if side.ndim != 1 or side.dtype.kind not in "iu" or side.min() < 0 or side.max() >= n_rows:
            raise refusal(f"must hold rows' positions, from 0 to {n_rows - 1}, not index labels")
        sides.append(side.astype(np.intp))
    train, test = sides
    if len(both := np.intersect1d(train, test)):
        raise refusal(f"trains on row {both[0]} and tests it too, which makes the scores too good")
    if len(np.unique(test)) < len(test):
        raise refusal("tests a row twice. List each test row once")
    return train, test


def _in_repeats(pairs: list[Pair], n_rows: int, one_each: bool) -> list[list[Pair]]:
    """A repeat tests no row twice. Unless the repeats are all alike, each split is one."""
    repeats: list[list[Pair]] = [[]]
    tested = [np.zeros(n_rows, bool)]
    for train, test in pairs:
        if tested[-1][test].any():
            repeats.append([])
            tested.append(np.zeros(n_rows, bool))
        repeats[-1].append((train, test))
        tested[-1][test] = True
    are_alike = len(set(map(len, repeats))) == 1 and all((t == tested[0]).all() for t in tested)
    return repeats if are_alike and not one_each else [[pair] for pair in pairs]


def _partition(pairs: list[Pair], n_rows: int) -> Partition:
    test_fold, first_train = np.full(n_rows, -1, np.int32), np.full(n_rows, len(pairs), np.int32)
    for fold, (train, test) in reversed(list(enumerate(pairs))):
        test_fold[test], first_train[train] = fold, fold
    compact = Partition(test_fold, first_train)
    if all(np.array_equal(compact.train(fold), train) for fold, (train, _) in enumerate(pairs)):
        return compact
    return Partition(test_fold, first_train, [train for train, _ in pairs])


def _described(
    splitter: Any, repeats: list[list[Pair]], clock: Ints, is_grouped: bool
) -> dict[str, Any]:
    """`clock` holds each row's rank in time."""
    n_rows = len(clock)
    first, stratify = repeats[0], "Stratified" in type(splitter).__name__
    common = {"repeats": len(repeats), "stratify": stratify}
    gap = min(_gap(repeat, clock) for repeat in repeats)
    is_forward = gap >= 0 and not isinstance(splitter, (*_HOLDOUTS, *_REPEATED))
    if is_forward and len(repeats) > 1:
        raise InputError(
            "Each test set comes after its training rows, so these splits are periods in time, "
            "but the periods overlap. No test here allows for that. Move each test window on by "
            "its whole length, as TimeSeriesSplit does. (cv)"
        )
    if is_forward and len(first) > 1:  # the gap is for the inner splits
        return common | {"scheme": "temporal", "folds": len(first), "gap": gap}
    if isinstance(splitter, _HOLDOUTS) or (len(repeats) > 1 and len(first) == 1):
        share = np.mean([len(test) for [(_, test)] in repeats]) / n_rows
        return common | {"scheme": "holdout", "test_size": float(share)}
    if len(first) == 1:
        return common | {"scheme": "predefined"}
    is_by_group = isinstance(splitter, splitters.LeaveOneGroupOut) and is_grouped
    if len(repeats) == 1 and (is_by_group or len(first) == n_rows):
        return common | {"scheme": "loo"}
    if len(repeats) > 1 or isinstance(splitter, _KNOWN):
        return common | {"scheme": "kfold", "folds": len(first)}
    return common | {"scheme": "predefined"}


def _checks(splitter: Any, n_splits: int, scheme: str, n_mixed: int) -> list[Check]:
    if isinstance(splitter, _KNOWN):
        source = f"scikit-learn's {' '.join(repr(splitter).split())}"
    else:
        source = type(splitter).__name__ if hasattr(splitter, "split") else "a given list"
    description = f"The {n_splits:,} splits are those of {source}." if n_splits > 1 else (
        f"The split is that of {source}."
    )  # fmt: skip
    if type(splitter) in _BY_ROW_ORDER and not splitter.shuffle:
        description += (
            " They are not shuffled, and the tests assume that the rows' order means nothing."
        )
    checks = [Check("given_splits", None, description, "guess")]
    if not isinstance(splitter, _KNOWN) and scheme != "temporal":
        message = (
            "foldwise cannot know how your splits were made. Its intervals and tests treat the "
            "test sets as random samples of independent rows or `groups`. If the rows depend on "
            "each other in another way, such as in time, the intervals are too narrow."
        )
        checks.append(Check("unknown_splits", None, message))
    if n_mixed:
        message = (
            f"In {n_mixed:,} of the {n_splits:,} splits, rows of one group are on both sides of "
            "train and test, so the scores are too good for new groups. Use a splitter such as "
            "GroupKFold, or leave out `groups`."
        )
        checks.append(Check("mixed_groups", None, message, undermines=True))
    return checks
