"""What a table's note can say. Code tests for the member, and never for its words."""

from enum import StrEnum


class Note(StrEnum):
    LEAVE_ONE_OUT = (
        "Approximate: leave-one-out is treated as one test set, "
        "which gives too many false positives for unstable learners such as trees."
    )
    GROUPED = "Approximate: the rows come in groups."
    TEMPORAL = (
        "Approximate: the scores are those of models fitted on this one history, "
        "in times like those tested."
    )
    FEW_TIMES = (
        "With so few distinct times to test on, the intervals are rough, "
        "and far too narrow if neighbouring times are alike."
    )
    PERSISTENT = (
        "The errors stay high or low for long stretches of time, "
        "so the intervals may be too narrow."
    )
    ONE_TIME = (
        "All test rows have one time, so the intervals cannot show how scores change over time."
    )
    WIDENED = "Widened to hold the exact binomial interval."
    TOO_LARGE = "The errors are too large to compute an interval."
    TOO_NARROW = (
        "The interval is probably too narrow, because stratified folds have similar targets. "
        "Use `stratify: false`."
    )
    NEVER_VARIES = "The score never varies, so the interval cannot show the uncertainty."
    NO_INTERVAL = "Too few splits, rows or groups give a value for an interval."
    POOLING_BIAS = "Pooling over leave-one-out fits is biased against the model on this metric."
    NOT_CALIBRATED = "With few repeats, the intervals are rough."
    TOO_SMALL_TO_HALVE = "With so few rows or groups, the intervals are rough."
    ONLY_PREDICTIONS = "From predictions alone, the intervals are rough."
    WIDE_BOOTSTRAP = "Leave-one-out hides how much the fits vary, so the intervals are made wide."
    TUNED_THRESHOLD = "The threshold differs between splits, so the interval may be too narrow."
    CAN_CALIBRATE = "`test: calibrated_t` makes extra fits, which give better intervals."
    NO_EXTRA_FITS = "The test's extra fits gave no value, so a method that needs none was used."
    UNSTABLE = "The score depends much on the training rows, so the interval is rough."
    HEAVY_TAIL = "A few rows cause much of the error, so the interval may be too narrow."
    SMALL_CLASS = "With under 100 rows of one class, intervals for this metric can be too narrow."
    UNSEEN_TRAINING = "Without extra fits, a tree's interval for this metric can be far too narrow."
    WEIGHTED = "Binomial intervals and the tests of McNemar and DeLong are not used with weights."


APPROXIMATE = (Note.LEAVE_ONE_OUT, Note.GROUPED, Note.TEMPORAL)
# What the verdict says of a note on the primary metric. {} stands for the models that have it.
WARNINGS = {
    Note.TOO_NARROW: Note.TOO_NARROW.replace("interval", "interval of {}"),
    Note.NEVER_VARIES: "The score of {} never varies, so its interval cannot show the uncertainty.",
    Note.NO_INTERVAL: "Too few splits, rows or groups give a value for an interval for {}.",
    Note.POOLING_BIAS: "Pooling over leave-one-out fits is biased against {} on this metric, so a "
    "loss to the baseline or to another model may be no more than that. Use kfold, or another "
    "metric.",
    Note.NOT_CALIBRATED: Note.NOT_CALIBRATED,
    Note.TOO_SMALL_TO_HALVE: Note.TOO_SMALL_TO_HALVE,
    Note.WIDE_BOOTSTRAP: Note.WIDE_BOOTSTRAP,
    Note.ONLY_PREDICTIONS: Note.ONLY_PREDICTIONS,
    Note.TUNED_THRESHOLD: Note.TUNED_THRESHOLD.replace("threshold", "threshold of {}"),
    Note.CAN_CALIBRATE: Note.CAN_CALIBRATE,
    Note.NO_EXTRA_FITS: "The test's extra fits gave no value for {}, so the intervals are rough "
    "there. The metrics table gives the cause.",
    Note.UNSTABLE: Note.UNSTABLE.replace("score", "score of {}"),
    Note.HEAVY_TAIL: Note.HEAVY_TAIL.replace("error", "error of {}"),
    Note.SMALL_CLASS: Note.SMALL_CLASS,
    Note.UNSEEN_TRAINING: Note.UNSEEN_TRAINING,
    Note.FEW_TIMES: Note.FEW_TIMES,
    Note.ONE_TIME: Note.ONE_TIME,
    Note.PERSISTENT: Note.PERSISTENT,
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
