"""Helpers that several test files use."""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHARED_DATA = ROOT.parent / "shared" / "data"


def shared_file(name):
    """A public table, which is kept beside the checkout."""
    if not (SHARED_DATA / name).exists():
        pytest.skip(f"../shared/data/{name} is absent")
    return SHARED_DATA / name


def reference(name):
    """Values from other tools. Each file names the tool and the call."""
    return json.loads((ROOT / "tests" / "reference" / f"{name}.json").read_text())
