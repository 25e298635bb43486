"""The progress bar."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from foldwise.plan.frozen import Run

_SECONDS_BETWEEN_LOOKS = 0.2


@contextmanager
def progress_bar(run: Run, *, is_shown: bool) -> Iterator[None]:
    if not (is_shown and sys.stderr.isatty()):
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    total = sum(jobs.batches for models in run.plan.jobs.values() for jobs in models.values())
    # A copy of the terminal's descriptor, since the original is about to lead to Snakemake's log.
    with (
        os.fdopen(os.dup(sys.stderr.fileno()), "w") as terminal,
        Progress(
            "{task.description}",
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            console=Console(file=terminal),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        ) as bar,
    ):
        task = bar.add_task("Reading", total=total + 1)
        finished = threading.Event()

        def follow() -> None:
            while not finished.wait(_SECONDS_BETWEEN_LOOKS):
                done = run.progress.stat().st_size if run.progress.exists() else 0
                stage = "Fitting" if (run.path / "checked.json").exists() else "Reading"
                compared = len(list(run.path.glob("compared/*.json")))
                if compared == len(run.datasets):
                    stage, done = "Reporting", total
                bar.update(task, completed=done, description=stage, refresh=True)

        follower = threading.Thread(target=follow, daemon=True)
        follower.start()
        try:
            yield
        finally:
            finished.set()
            follower.join()
