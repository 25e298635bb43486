"""Options that several commands share."""

from typing import Annotated, Any

from typer import Option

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
