"""The statistical methods, as a paper names them."""

from foldwise.config import statistical_tests
from foldwise.config.designs import HALVINGS

TESTS = {name: test.title for name, test in statistical_tests.TESTS.items()}
TESTS["welch"] = "Welch's t test"
INTERVALS = {
    "corrected_t": "Nadeau and Bengio's corrected t",
    "one_repeat_t": "Nadeau and Bengio's corrected t with the variance of one repeat",
    "few_repeats_t": "Nadeau and Bengio's corrected t for one repeat, with at least twice the "
    "bootstrap variance of the test rows",
    "calibrated_t": "a calibrated t",
    "time_block_t": "Student's t on up to ten consecutive blocks of time",
    "wide_bootstrap": "a bootstrap with three times its standard error",
    "conservative_z": f"Nadeau and Bengio's conservative Z on {HALVINGS} random halvings",
    "exact_binomial": "the exact binomial (Clopper-Pearson) method",
    "bootstrap": "a bootstrap of the test rows or groups",
    "t": "Student's t",
}
ADJUSTMENTS = {
    "holm": "Holm's method",
    "bh": "Benjamini and Hochberg's method",
    "bonferroni": "Bonferroni's method",
}
