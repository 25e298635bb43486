"""The verdict on a saved model's score on new data."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from math import isnan

from foldwise.compare.bounds import Status, at_most, estimate_and_ends
from foldwise.compare.drop import default_max_drop, merit_and_margins
from foldwise.compare.notes import Note, notes_in
from foldwise.compare.records import Record
from foldwise.compare.verdict.text import amount, aside
from foldwise.score.metrics import Scale
from foldwise.wording import NumberStyle, counted, percent, style_against, style_of_estimates

# Fewer rows tend to lack the large errors, and their interval then hides a drop.
FEWEST_ROWS = 30


class DropFinding(StrEnum):
    HOLDS_UP = "holds up"
    WORSE = "worse"
    UNDECIDED = "cannot tell"


def drop_as_estimate(row: Record) -> Record:
    """A row's drop under the keys `estimate`, `lower` and `upper`. Older tables lack the ends."""
    return {"estimate": row["drop"], "lower": row.get("drop_lower"), "upper": row.get("drop_upper")}


@dataclass(frozen=True)
class DropVerdict:
    """`row` is the primary metric's row of scores, and `development` its row in the card."""

    model: str
    metric: Scale
    row: Record
    development: Record
    confidence: float
    max_drop: float | None = None
    has_training_rows: bool = False

    @property
    def limit(self) -> float:
        if self.max_drop is not None:
            return self.max_drop
        before = estimate_and_ends(self.development)[0]
        return default_max_drop(self.row["metric"], self.metric, before)

    @property
    def status(self) -> Status:
        """Of the drop against the limit."""
        status = at_most(self.limit, *self._drop[1:])
        is_doubtful = self.has_training_rows or self.row["rows"] < FEWEST_ROWS
        return Status.NOT_SHOWN if is_doubtful and status == Status.PASSED else status

    @property
    def finding(self) -> DropFinding:
        """A drop that is shown counts as worse, unless it is within the user's own limit."""
        is_within = self.status == Status.PASSED
        if self._drop[1] > 0 and not (is_within and self.max_drop is not None):
            return DropFinding.WORSE
        return DropFinding.HOLDS_UP if is_within else DropFinding.UNDECIDED

    def as_record(self) -> Record:
        """Plain values, for a table's `attrs`."""
        return {
            "finding": self.finding.value,
            "passed": None if self.max_drop is None else self.status == Status.PASSED,
            "max_drop": None if isnan(self.limit) else self.limit,
            "sentences": [self._headline(), *self._evidence()],
        }

    def _headline(self) -> str:
        if self.finding == DropFinding.HOLDS_UP:
            return f"{self.model} holds up on the new data."
        if self.finding == DropFinding.WORSE:
            return f"{self.model} is worse on the new data."
        if self.has_training_rows or isnan(self._drop[0]):
            return f"This data cannot tell whether {self.model} holds up."
        return f"There are too few rows to tell whether {self.model} holds up."

    def _evidence(self) -> Iterator[str]:
        row, style = self.row, self._style
        if isnan(self._drop[0]):
            lead = "Not shown: there" if self.max_drop is not None else "There"
            yield f"{lead} is no drop in {self._title} to judge. {row['note'] or ''}".strip()
            return
        bounds = style.interval(drop_as_estimate(row))
        rows = counted(row["rows"], "row")
        yield (
            f"It has {self._title} {style.value(row['estimate'])} on {rows}, "
            f"against {style.value(row['development'])} in development. "
            "The drop in performance is "
            + self._amount(row["drop"])
            + aside(bounds and f"{percent(self.confidence)} interval {bounds}")
            + "."
        )
        yield from self._against_limit()
        if Note.HEAVY_TAIL in notes_in(self.development.get("note_codes")):
            yield Note.HEAVY_TAIL.value
        *_, development_margin = merit_and_margins(self.metric, self.development)
        if self.has_training_rows:
            yield "Some rows are ones that it was trained on, which hides a drop. Remove them."
        elif self.finding == DropFinding.UNDECIDED and row["rows"] < FEWEST_ROWS:
            yield f"A model can only be shown to hold up on {FEWEST_ROWS} rows or more."
        elif self.finding == DropFinding.UNDECIDED and not development_margin < self.limit:
            yield "The development estimate is itself too uncertain: evaluate on more rows."

    def _against_limit(self) -> Iterator[str]:
        limit = f"the limit of {self._amount(self.limit)}"
        text = {
            Status.PASSED: f"the drop is within {limit}.",
            Status.NOT_SHOWN: f"the drop may be above {limit}.",
            Status.FAILED: f"the drop is above {limit}.",
        }[self.status]
        if self.max_drop is not None:
            yield f"{self.status.capitalize()}: {text}"
        elif self.finding != DropFinding.WORSE:
            yield f"T{text[1:]} --max-drop sets a limit of your own."

    @property
    def _drop(self) -> list[float]:
        return estimate_and_ends(drop_as_estimate(self.row))

    @property
    def _title(self) -> str:
        return self.metric.title or self.row["metric"].replace("_", " ")

    @property
    def _style(self) -> NumberStyle:
        usual = style_of_estimates(self.metric.is_share, [self.row])
        return style_against(self.limit, usual, drop_as_estimate(self.row))

    def _amount(self, difference: float) -> str:
        style = self._style
        return (
            amount(difference, style, self._title) if style.is_percent else style.number(difference)
        )
