"""Options that several commands share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from foldwise.errors import InputError

ReadPairs = Annotated[
    list[str] | None,
    Option(help="A `read` option, such as sheet=2024. Repeat it for each missing=WORD."),
]
_LISTS = ("missing", "not_missing")


def read_options(pairs: list[str] | None) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for key, _, value in (pair.partition("=") for pair in pairs or ()):
        options[key] = [*options.get(key, []), value] if key in _LISTS else value
    return options


def split_commas(values: Sequence[str] | None) -> list[str] | None:
    """The items of an option that may be repeated, or hold a list with commas."""
    if not values:
        return None
    return [item.strip() for value in values for item in value.split(",") if item.strip()]


@contextmanager
def writing(out: Path) -> Iterator[None]:
    """Turn a failure to write at `--out` into an `InputError`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Choose another --out.") from error
