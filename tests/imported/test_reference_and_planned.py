"""`--reference` and `--planned` hold for every kind of table."""

import numpy as np
import pandas as pd
import pytest

from foldwise import InputError

RANDOM = np.random.default_rng(0)
ERRORS = {"new": 1, "current": 2, "old": 3}
ACTUAL = RANDOM.normal(size=60)
TABLES = {
    "predictions": pd.DataFrame(
        {"actual": ACTUAL} | {m: ACTUAL + RANDOM.normal(0, e, 60) for m, e in ERRORS.items()}
    ),
    "scores": pd.DataFrame({m: RANDOM.normal(e, 0.1, 5) for m, e in ERRORS.items()}),
    "means": pd.DataFrame({"model": [*ERRORS], "mean": [*ERRORS.values()], "sd": 0.3, "n": 10}),
}


@pytest.mark.parametrize("kind", TABLES)
def test_both_are_honoured(compared, kind, tmp_path):
    options = {"metric": "mae", "reference": "old", "planned": ["current, old"]}
    tables = compared(TABLES[kind], **options, out=tmp_path / "out")
    advice = pd.read_csv(tmp_path / "out" / "tables" / "advice.csv").iloc[0]
    assert (advice.model, advice.yardstick, advice.evidence) == ("new", "old", "clear")
    assert list(tables["comparisons"].family) == ["models", "yardstick", "planned"]
    assert "the planned pairs" in (tmp_path / "out" / "methods.md").read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"reference": "curent"}, r"Did you mean 'current'\? \(--reference\)"),
        ({"planned": ["new,old"], "models": "new,current"}, "no model 'old'"),
        ({"planned": ["new"]}, "--planned takes two"),
    ],
)
def test_names_that_are_no_models(compared, options, cause):
    with pytest.raises(InputError, match=cause):
        compared(TABLES["scores"], **options)


def test_ranks_alone_have_no_reference(compared):
    with pytest.raises(InputError, match="one score per dataset"):
        compared(TABLES["scores"].assign(dataset=list("abcde")), reference="old")
