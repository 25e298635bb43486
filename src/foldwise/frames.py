"""What differs between the versions of pandas that foldwise runs on."""

import numpy as np
import pandas as pd


def _text_dtype() -> pd.StringDtype:
    if pd.__version__.startswith("2.2."):
        return pd.StringDtype("pyarrow_numpy")
    return pd.StringDtype("pyarrow", na_value=np.nan)


# What pandas 3 calls "str". Before that, `astype("str")` turned a missing value into "nan".
STR = _text_dtype()
