"""What the report says of a metric: its name, its direction and its meaning."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isfinite
from typing import Any

from foldwise.score.names import find_metric


@dataclass(frozen=True)
class ShownMetric:
    title: str
    direction: str | None = None  # as in "lower is better"
    is_loss: bool = False
    is_bounded: bool = False
    description: str | None = None
    is_share: bool = False

    @property
    def marked(self) -> str:
        """The title, with an arrow where lower is better."""
        return self.title + "\u00a0↓" * self.is_loss

    def titled(self, unit: str = "") -> str:
        return (
            self.title + f" in {unit}" * bool(unit) + f" ({self.direction})" * bool(self.direction)
        )


def shown_metric(name: str, row: Mapping[str, Any]) -> ShownMetric:
    """Describe a metric from its row of `tables/metrics`, which in format 1 has only the name."""
    if not row.get("title"):
        if (known := find_metric(name)) is None:
            return ShownMetric(name)
        row = vars(known) | {"lowest": known.range[0], "highest": known.range[1]}
    higher = row["higher_is_better"]
    directions: dict[bool | None, str | None] = {True: "higher is better", False: "lower is better"}
    if higher is None:
        has_best = row["best"] is not None and isfinite(row["best"])
        directions = {None: f"{row['best']:g} is best" if has_best else None}
    return ShownMetric(
        row["title"] or name.replace("_", " "),
        directions[higher],
        higher is False,
        all(row[end] is not None and isfinite(row[end]) for end in ("lowest", "highest")),
        row["description"],
        bool(row["is_share"]),
    )
