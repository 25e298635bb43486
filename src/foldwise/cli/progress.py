"""The progress bar, and the word on a long run's time and on jobs that wait."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from foldwise.plan.frozen import Run
from foldwise.plan.progress import Progress, Tracker, duration
from foldwise.wording import printable

_SECONDS_BETWEEN_LOOKS = 0.2
_SECONDS_BETWEEN_LOOKS_WITHOUT_BAR = 3
Show = Callable[[Progress, str | None], None]


@contextmanager
def show_progress(run: Run, *, is_shown: bool, has_bar: bool) -> Iterator[None]:
    if not is_shown:
        yield
        return
    has_bar = has_bar and sys.stderr.isatty()
    shortest = _SECONDS_BETWEEN_LOOKS if has_bar else _SECONDS_BETWEEN_LOOKS_WITHOUT_BAR
    finished = threading.Event()

    def follow(show: Show) -> None:
        tracker, pause, is_advised = Tracker(run), shortest, False
        shown: set[str] = set()
        while not finished.wait(pause) and (has_bar or run.plan.on_cluster or not is_advised):
            started = time.monotonic()
            progress = tracker.look()
            pause = max(shortest, 20 * (time.monotonic() - started))
            news = [wait for wait in progress.waits if wait not in shown]
            shown.update(news)
            news += [progress.advice] if progress.advice and not is_advised else []
            show(progress, "\n".join(news) or None)
            is_advised = is_advised or bool(progress.advice)

    # A copy of the terminal's descriptor, since the original is about to lead to Snakemake's log.
    with (
        os.fdopen(os.dup(2), "w", errors="backslashreplace") as terminal,
        (_bar if has_bar else _lines)(terminal) as show,
    ):
        follower = threading.Thread(target=follow, args=[show], daemon=True)
        follower.start()
        try:
            yield
        finally:
            finished.set()
            follower.join()


@contextmanager
def _lines(terminal: TextIO) -> Iterator[Show]:
    def show(progress: Progress, advice: str | None) -> None:
        if advice:
            print(printable(advice), file=terminal, flush=True)

    yield show


@contextmanager
def _bar(terminal: TextIO) -> Iterator[Show]:
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        "{task.description}",
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        "{task.fields[left]}",
        console=Console(file=terminal),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("Reading", total=1, left="")

        def show(progress: Progress, advice: str | None) -> None:
            if advice:
                bar.console.print(printable(advice), markup=False, highlight=False, emoji=False)
            seconds = progress.seconds_left or 0
            left = f"about {duration(seconds)} left" if seconds > 10 else ""
            bar.update(
                task, completed=progress.share, description=progress.stage, left=left, refresh=True
            )

        yield show
