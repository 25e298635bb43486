"""A model whose predictions come from a file."""

from collections.abc import Collection, Iterator

from foldwise.fit.part import Model
from foldwise.tasks import Task


class Imported(Model):
    """It is never fitted, so it has nothing to check and no alternatives."""

    def cost(self) -> float:
        return 1

    def describe(self, tasks: Collection[Task]) -> Iterator[str]:
        yield "predictions that another tool made on the same splits"

    def alternatives(self) -> dict[str, Model]:
        return {}
