"""The columns in which users see predictions, from an evaluation and from a final model alike."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from numpy.typing import NDArray


def prediction_columns(
    classes: Sequence[str] | None,
    predicted: NDArray,
    scores: NDArray | None,
    score_kind: str | None,
    actual: NDArray | None = None,
) -> dict[str, Any]:
    coded = (
        {"predicted": predicted} if actual is None else {"actual": actual, "predicted": predicted}
    )
    if classes is None:
        return coded
    columns = {name: pa.array(classes).take(codes) for name, codes in coded.items()}
    if scores is not None:
        columns |= {f"{score_kind}_{name}": scores[:, k] for k, name in enumerate(classes)}
    return columns


def with_id(columns: dict[str, Any], name: str, ids: Any) -> dict[str, Any]:
    """The id column keeps its own name unless that is taken."""
    return columns | {"id" if name in columns else name: ids}
