import numpy as np
import pytest
from scipy.stats import binomtest
from support import reference

from foldwise.errors import InputError
from foldwise.stats.binomial import binomial_interval, normal_warning, rows_needed

BINOMIAL = reference("binomial")


@pytest.mark.parametrize("method", ["exact", "wilson", "normal"])
def test_intervals_equal_rs(method):
    for case in BINOMIAL["cases"]:
        found = binomial_interval(case["x"], case["n"], case["confidence"], method)
        assert found == pytest.approx(np.clip(case[method], 0, 1), abs=1e-10), case


def test_the_worked_examples():
    assert binomial_interval(267, 334) == pytest.approx((0.7523801, 0.841022), abs=1e-7)
    for case in BINOMIAL["worked_examples"]:
        assert binomial_interval(case["x"], case["n"]) == pytest.approx(case["exact"])


def test_the_normal_interval_is_flagged_for_small_counts():
    flagged = [bool(normal_warning(*case)) for case in ((15, 29), (4, 99), (95, 99), (5, 30))]
    assert flagged == [True, True, True, False]


@pytest.mark.parametrize(("accuracy", "margin"), [(0.8, 0.02), (0.5, 0.05), (1.0, 0.01)])
def test_rows_needed_is_where_the_exact_interval_gets_narrow_enough(accuracy, margin):
    def width(rows):
        return np.ptp(binomtest(round(accuracy * rows), rows).proportion_ci())

    rows = rows_needed(accuracy, margin)
    assert width(rows + 3) <= 2 * margin < width(rows - 3)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (binomial_interval, (5, 4)),
        (binomial_interval, (0, 0)),
        (binomial_interval, (1.5, 4)),
        (binomial_interval, (1, 4, 95)),
        (binomial_interval, (1, 4, 0.95, "wald")),
        (rows_needed, (80, 0.02)),
        (rows_needed, (0.8, 0)),
        (rows_needed, (0.8, np.nan)),
        (rows_needed, (0.8, 1e-9)),
    ],
)
def test_bad_arguments_are_refused(function, arguments):
    with pytest.raises(InputError):
        function(*arguments)
