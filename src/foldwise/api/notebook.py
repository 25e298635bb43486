"""The progress bar in a notebook."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape

from foldwise.plan.progress import Progress


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None] | None]:
    """Yields what updates the bar, or None outside a notebook. The bar goes when the run ends."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not hasattr(shell, "kernel"):
        yield None
        return
    from IPython.display import display

    shown, advice = _as_html("Starting", None, ""), ""
    handle = display({"text/html": shown}, raw=True, display_id=True)

    def update(progress: Progress) -> None:
        nonlocal shown, advice
        advice = progress.advice or advice
        counts = f": {progress.done:,} of {progress.total:,} fits" if progress.total else ""
        html = _as_html(f"{progress.stage}{counts}", progress.share, advice)
        if html != shown:
            handle.update({"text/html": (shown := html)}, raw=True)

    try:
        yield update
    finally:
        handle.update({"text/html": ""}, raw=True)


def _as_html(text: str, share: float | None, advice: str) -> str:
    value = "" if share is None else f' value="{share:.3f}"'
    return f"<progress{value}></progress> {escape(text)}<div>{escape(advice)}</div>"
