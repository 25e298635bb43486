"""The exit status of a run that published its results, which a rerun gives again."""

from foldwise.store.records import Record

EXIT_FAILED = 1
EXIT_NOT_MET = 3


def exit_status(published: Record) -> int:
    """A requirement that is not met comes first, since a failed model may be its cause."""
    if not all(row["passed"] for row in published["summary"].get("requirements", ())):
        return EXIT_NOT_MET
    return 0 if published["is_complete"] else EXIT_FAILED
