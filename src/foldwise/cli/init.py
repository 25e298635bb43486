"""`foldwise init`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from foldwise.errors import InputError
from foldwise.wording import printable


def init(
    data: Annotated[Path, Argument(help="The data file.")],
    target: Annotated[str | None, Option(help="The column to predict.")] = None,
    out: Annotated[Path, Option(help="The config to write.")] = Path("config.yaml"),
) -> None:
    """Write a commented config for a data file."""
    import shlex

    from foldwise.cli.starter import starter_config

    if out.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"A config's name must end in .yaml, and {out.name!r} does not. (--out)")
    text = starter_config(data, target, out.parent)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with out.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{out} exists already. Choose another name with --out.") from None
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Choose another --out.") from error
    print(printable(f"Wrote {out}. Look it over, then: foldwise run {shlex.quote(str(out))}"))
