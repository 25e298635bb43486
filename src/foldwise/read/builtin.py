"""Tables that need no file."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from foldwise.errors import KeyedError, suggest
from foldwise.read.formats.stored import read_frame
from foldwise.read.raw import RawTable


@dataclass(frozen=True)
class Builtin:
    description: str
    load: Callable[[], pd.DataFrame]  # the target is the last column


def _shipped(name: str, **options: bool) -> pd.DataFrame:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")(**options)
    frame = pd.DataFrame(bunch.data, columns=[str(column) for column in bunch.feature_names])
    if "target_names" not in bunch:
        return frame.assign(target=bunch.target)
    classes = [str(label) for label in bunch.target_names]
    return frame.assign(target=pd.Categorical.from_codes(bunch.target, classes))


def _checkerboard() -> pd.DataFrame:
    # Unlike Generator, RandomState promises the same numbers in every NumPy version.
    points = np.random.RandomState(0).uniform(0, 4, (2000, 2))
    colours = pd.Categorical.from_codes(points.astype(int).sum(axis=1) % 2, ["black", "white"])
    return pd.DataFrame(points, columns=["x", "y"]).assign(target=colours)


def _parity() -> pd.DataFrame:
    random = np.random.RandomState(0)
    bits = random.randint(0, 2, (1000, 8))
    noisy = bits + random.normal(0, 0.05, bits.shape)  # so that no row repeats another
    parity = pd.Categorical.from_codes(bits.sum(axis=1) % 2, ["even", "odd"])
    return pd.DataFrame(noisy, columns=[f"bit{i}" for i in range(1, 9)]).assign(target=parity)


BUILTINS = {
    "iris": Builtin("150 flowers of 3 species, by 4 measurements", partial(_shipped, "iris")),
    "wine": Builtin("178 wines of 3 cultivars, by 13 measurements", partial(_shipped, "wine")),
    "breast_cancer": Builtin(
        "569 tumours, benign or malignant, by 30 measurements", partial(_shipped, "breast_cancer")
    ),
    "digits": Builtin("1,797 handwritten digits of 8 x 8 pixels", partial(_shipped, "digits")),
    "diabetes": Builtin(
        "442 patients' disease progression (regression), by 10 measurements",
        partial(_shipped, "diabetes", scaled=False),
    ),
    "checkerboard": Builtin(
        "2,000 generated points on a 4 x 4 board; neither coordinate helps alone", _checkerboard
    ),
    "parity": Builtin("1,000 generated rows of 8 noisy bits, whose sum is even or odd", _parity),
}


def read_builtin(name: str) -> RawTable:
    if name not in BUILTINS:
        raise KeyedError(f"There is no built-in set {name!r}. {suggest(name, BUILTINS)}", "builtin")
    table = read_frame(BUILTINS[name].load(), name)
    table.default_target = "target"
    return table
