"""Which entry of the table of tests gives a metric its intervals and its comparisons."""

from collections.abc import Iterator

from foldwise.compare.inference.contrasts import Contrasts, Pairs
from foldwise.compare.inference.student import Student, Tested
from foldwise.config.statistical_tests import TESTS, USUAL, TestEntry


def standard_error(contrasts: Contrasts) -> tuple[str, Student] | None:
    """The test's name and its result. None on one test set, which has intervals of its own."""
    for name, test in _candidates(contrasts):
        if test.error and (t := test.error(contrasts)):
            return name, t
    return None


def run_test(pairs: Pairs) -> Tested:
    """The first test that applies. One with a `comparison` can build on the next that does."""
    return _first(pairs, _candidates(pairs))


def _first(pairs: Pairs, candidates: Iterator[tuple[str, TestEntry]]) -> Tested:
    name, test = next(candidates)
    tested = None
    if test.comparison:
        tested = test.comparison(pairs, lambda: _first(pairs, candidates))
    elif test.error and (error := test.error(pairs)):
        tested = Tested.by_t(name, error.denoised(pairs.tolerance), pairs.alpha)
    return tested or _first(pairs, candidates)


def _candidates(contrasts: Contrasts) -> Iterator[tuple[str, TestEntry]]:
    chosen = contrasts.context.test
    first = [chosen, *TESTS[chosen].fallbacks] if chosen in TESTS else []
    return ((name, TESTS[name]) for name in dict.fromkeys([*first, *USUAL]))
