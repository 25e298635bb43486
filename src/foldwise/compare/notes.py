"""What a table's note can say. Code tests for the member, and never for its words."""

from enum import StrEnum


class Note(StrEnum):
    LEAVE_ONE_OUT = (
        "Approximate: leave-one-out is treated as one test set, "
        "which gives too many false positives for unstable learners such as trees."
    )
    GROUPED = "Approximate: the rows come in groups."
    TEMPORAL = "Approximate: later periods depend on earlier ones."
    WIDENED = "Widened to hold the exact binomial interval."
    TOO_LARGE = "The errors are too large to compute an interval."
    TOO_NARROW = (
        "The interval is probably too narrow, because stratified folds have similar targets. "
        "Use `stratify: false` or `test: conservative_z`."
    )
    NEVER_VARIES = "The score never varies, so the interval cannot show the uncertainty."
    NO_INTERVAL = "Too few splits, rows or groups give a value for an interval."
    POOLING_BIAS = "Pooling over leave-one-out fits is biased against the model on this metric."


APPROXIMATE = (Note.LEAVE_ONE_OUT, Note.GROUPED, Note.TEMPORAL)
# What the verdict says of a note on the primary metric. {} stands for the models that have it.
WARNINGS = {
    Note.TOO_NARROW: Note.TOO_NARROW.replace("interval", "interval of {}"),
    Note.NEVER_VARIES: "The score of {} never varies, so its interval cannot show the uncertainty.",
    Note.NO_INTERVAL: "Too few splits, rows or groups give a value for an interval for {}.",
    Note.POOLING_BIAS: "Pooling over leave-one-out fits is biased against {} on this metric, so a "
    "loss to the baseline or to another model may be no more than that. Use kfold, or another "
    "metric.",
} | {
    note: note.replace("Approximate", "The intervals and tests are approximate")
    for note in APPROXIMATE
}


def join_notes(*notes: str | None) -> str | None:
    return " ".join(note for note in dict.fromkeys(notes) if note) or None


def codes_of(*notes: str | None) -> str | None:
    """The column `note_codes`. A note that is free text has no code."""
    return join_notes(*(note.name.lower() for note in notes if isinstance(note, Note)))


def notes_in(codes: str | None) -> list[Note]:
    return [Note[code.upper()] for code in (codes or "").split()]
