"""The columns of each table of statistics, with their pandas types."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_TYPES = {
    "str": "dataset model metric model_a model_b winner note test method interval_method "
    "aggregation actual predicted class kind text task left_out note_codes title description "
    "evidence yardstick family",
    "Int64": "repeat fold n_train n_test n_splits n_undefined successes trials rank n_datasets "
    "n_models wins ties losses",
    "boolean": "beats_baseline among_best higher_is_better is_share",
}
_TYPE_OF = {column: dtype for dtype, columns in _TYPES.items() for column in columns.split()}

_COLUMNS = {
    "scores": "dataset model metric repeat fold value n_train n_test",
    "metrics": "dataset model metric estimate lower upper confidence interval_method aggregation "
    "split_mean split_sd n_splits n_undefined note note_codes title description higher_is_better "
    "best lowest highest is_share",
    "binomial": "dataset model method successes trials estimate lower upper confidence note",
    "baselines": "dataset model metric estimate chance baseline_estimate p_value p_adjusted "
    "beats_baseline",
    "comparisons": "dataset metric model_a model_b difference lower upper test statistic p_value "
    "p_adjusted p_repeated_t winner note detectable rope p_a_better p_equivalent p_b_better "
    "family",
    "confusion": "dataset model actual predicted mean_count",
    "per_class": "dataset model class support precision recall f1",
    "learning_curves": "dataset model metric fraction n_train estimate lower upper note",
    "leaderboard": "dataset model metric rank estimate lower upper among_best beats_baseline",
    "advice": "dataset model metric evidence yardstick lead lower upper p_adjusted",
    "verdicts": "dataset kind text",
    "ranks": "metric model mean_rank task n_datasets",
    "rank_tests": "metric task n_datasets n_models friedman_chi2 friedman_p iman_davenport_f "
    "iman_davenport_p critical_difference confidence left_out note",
    "rank_pairs": "metric model_a model_b wins ties losses statistic p_value p_adjusted winner "
    "task",
}

TABLES: dict[str, dict[str, str]] = {
    table: {column: _TYPE_OF.get(column, "float64") for column in columns.split()}
    for table, columns in _COLUMNS.items()
}

Part = Mapping[str, Any]  # some rows of a table: a list or array per column, or one value for all


def build_table(name: str, parts: Iterable[Part] = ()) -> "pd.DataFrame":
    """A column that a part lacks is null there."""
    import numpy as np
    import pandas as pd

    from foldwise.frames import STR

    def is_column(value: Any) -> bool:
        return isinstance(value, list | np.ndarray)

    sized = [(part, next((len(v) for v in part.values() if is_column(v)), 1)) for part in parts]
    columns = {}
    for column, dtype in TABLES[name].items():
        values = np.empty(sum(n for _, n in sized), object if dtype == "str" else np.float64)
        start = 0
        for part, n in sized:
            values[start : start + n] = part.get(column)
            start += n
        if dtype != "str":
            values[np.isinf(values)] = np.nan
        values = values.round() if dtype == "Int64" else values
        columns[column] = pd.array(values, dtype=STR if dtype == "str" else dtype)
    return pd.DataFrame(columns)
