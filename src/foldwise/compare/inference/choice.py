"""Which entry of the table of tests gives a metric its intervals and its comparisons."""

from collections.abc import Iterator
from pkgutil import resolve_name

from foldwise.compare.inference.contrasts import Contrasts, Pairs
from foldwise.compare.inference.student import Student, Tested
from foldwise.config.statistical_tests import TESTS, USUAL, TestEntry


def standard_error(contrasts: Contrasts) -> tuple[str, Student] | None:
    """The test's name and its result. None on one test set, which has intervals of its own."""
    for name, test in _candidates(contrasts):
        if test.error and (found := resolve_name(test.error)(contrasts)):
            return name, found
    return None


def run_test(pairs: Pairs) -> Tested:
    """The first test that applies. One with a `comparison` can build on the next that does."""
    return _first(pairs, _candidates(pairs))


def _first(pairs: Pairs, candidates: Iterator[tuple[str, TestEntry]]) -> Tested:
    name, test = next(candidates)
    found = None
    if test.comparison:
        found = resolve_name(test.comparison)(pairs, lambda: _first(pairs, candidates))
    elif test.error and (error := resolve_name(test.error)(pairs)):
        found = Tested.by_t(name, error.denoised(pairs.tolerance), pairs.alpha)
    return found or _first(pairs, candidates)


def _candidates(contrasts: Contrasts) -> Iterator[tuple[str, TestEntry]]:
    chosen = contrasts.context.test
    first = [chosen, *TESTS[chosen].fallbacks] if chosen in TESTS else []
    return ((name, TESTS[name]) for name in dict.fromkeys([*first, *USUAL]))
