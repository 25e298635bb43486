import pandas as pd
import pytest

from foldwise.cli.compare import compare
from foldwise.report import terminal


@pytest.fixture
def compared(tmp_path, monkeypatch):
    """The tables that `foldwise compare` shows for a frame, a file's text or a path."""

    def compared(source, **options):
        path = tmp_path / "results.csv"
        if isinstance(source, pd.DataFrame):
            source.to_csv(path, index=False)
        elif isinstance(source, str):
            path.write_text(source)
        else:
            path = source
        shown = []
        monkeypatch.setattr(terminal, "show_tables", shown.append)
        compare(path, **options)
        return shown[0]

    return compared
