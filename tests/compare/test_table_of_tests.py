"""A statistical test is one entry in one table."""

import numpy as np
import pandas as pd
import project
import pytest
from scipy import stats
from score.builders import random_rows
from toy import edited_source

from foldwise.config.comparison import Comparison
from foldwise.config.designs import TableSize, designs_for
from foldwise.config.resampling import Resampling
from foldwise.split import size_of

TOY = """
TESTS["toy"] = TestEntry(
    "a toy test",
    error=lambda contrasts: toy(contrasts),
    splits=lambda resampling, size: Design(FIVE_BY_TWO, 2),
)

def toy(of):
    from foldwise.compare.inference.student import Student

    n_further = of.values(lambda one: one.extra.scores).shape[1]
    return Student(of.centre, 0 * of.centre + 0.01, 0 * of.centre + n_further)
"""


def test_a_toy_test_gets_its_splits_and_reaches_the_results(tmp_path):
    env = edited_source(tmp_path / "copy", "config/statistical_tests.py", "", TOY)
    project.table().to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "config.yaml").write_text(
        "datasets: {d: {path: data.csv, target: y}}\nmodels: [linear]\nmetrics: [brier]\n"
        "resampling: {folds: 2, repeats: 1}\ncomparison: {test: toy}\nfinalize: none\n"
    )
    project.run([*project.FOLDWISE, "run", "config.yaml", "--cores", "1"], tmp_path, env=env)
    for table, method in (("metrics", "interval_method"), ("comparisons", "test")):
        rows = pd.read_parquet(tmp_path / "results" / "tables" / f"{table}.parquet")
        assert set(rows[method]) == {"toy"}
        assert np.allclose(rows.upper - rows.lower, 0.02 * stats.t.ppf(0.975, 4))


@pytest.mark.parametrize(("units", "repeats"), [(8, 1), (9, 10)])
def test_a_k_fold_that_leaves_one_out_has_one_repeat(units, repeats):
    designs = designs_for(Resampling(folds=8), Comparison(), [0.5], TableSize(40, units))
    assert designs[0].repeats == designs[-1].repeats == repeats


def test_a_table_is_sized_in_whole_groups():
    rows = random_rows(12, groups=np.arange(12) // 3)
    rows.y[:] = np.arange(12) < 4
    assert size_of(rows) == TableSize(rows=12, units=4, rarest_class=2)
