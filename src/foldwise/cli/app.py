"""The subcommands, and how the command ends."""

import sys
from typing import Annotated

import typer

from foldwise.cli import (
    calculators,
    catalog,
    clean,
    compare,
    export,
    init,
    predict,
    run,
    score,
    status,
)
from foldwise.errors import InputError
from foldwise.wording import printable

_EXIT_BAD_INPUT = 2

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(cls=run.RunCommand)(run.run)
app.command()(status.status)
app.command()(init.init)
app.command("list")(catalog.list_all)
app.command()(predict.predict)
app.command()(score.score)
app.command()(export.export)
app.command()(compare.compare)
app.command()(calculators.interval)
app.command()(calculators.size)
app.command()(clean.clean)
app.command()(catalog.schema)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        import foldwise

        print(f"foldwise {foldwise.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """How well will each model do on new data, how sure is that, and is one really better?"""


def run_app() -> None:
    # Into a file or a pipe, Windows would write in a code page that lacks most letters.
    encoding = "utf-8" if sys.platform == "win32" else None
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="foldwise")
    except InputError as error:
        print(printable(str(error)), file=sys.stderr)
        sys.exit(_EXIT_BAD_INPUT)
    except (OSError, UnicodeEncodeError) as error:  # the system refused a path or an argument
        print(printable(error), file=sys.stderr)
        sys.exit(1)
