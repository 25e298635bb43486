"""`foldwise clean`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def clean(
    config: Annotated[
        Path | None, Argument(help="A results folder, or the config whose work to keep.")
    ] = None,
    out: Annotated[Path | None, Option(help="The results folder. Default: results.")] = None,
    everything: Annotated[
        bool, Option("--all", help="Free all stored fits, so that the next run makes them anew.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", "-n", help="Only say how much.")] = False,
) -> None:
    """Free stored work that the config no longer uses. The results stay."""
    from foldwise.plan.clean import free_unused

    folder, files, size = free_unused(config, out, everything=everything, dry_run=dry_run)
    verb = "Would free" if dry_run else "Freed"
    print(f"{verb} {size / 2**20:,.1f} MB in {files:,} files of {folder}.")
