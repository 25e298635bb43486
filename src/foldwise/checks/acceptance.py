"""What the user has already settled. It is applied last, so that it changes no stored work."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

Row = dict[str, Any]  # the fields of a `Check`


def settled(checks: Iterable[Row], accept: Collection[str], by_accuracy: bool) -> Iterator[Row]:
    """The rows of tables/checks. `by_accuracy` is whether accuracy is the primary metric."""
    for check in checks:
        name = check["check"]
        if name == "imbalance" and not by_accuracy:
            continue
        if check["level"] == "warning" and name in accept:
            yield check | {"level": "accepted", "undermines": False}
        elif check["undermines"]:
            way_out = f"If that is no concern, list {name} under `accept` (--accept)."
            yield check | {"message": f"{check['message']} {way_out}"}
        else:
            yield check
