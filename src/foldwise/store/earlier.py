"""Results that a later run replaced. They stay whole under `work` until `foldwise clean`."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from foldwise.errors import InputError
from foldwise.files import link, read_json, write_json
from foldwise.store.digests import digest, file_digest
from foldwise.store.folder import RUN_FILE, Folder

Read = TypeVar("Read")


def folder_of(out: Path, run: Mapping[str, Any]) -> Path:
    """The folder that now holds the files of the run whose `run.json` had this content."""
    folder = Folder(out)
    if (kept := _kept(folder, run)).is_dir():
        return kept
    if current_run(folder) != run:
        raise InputError(
            f"These results are gone from {out}: a later run replaced them, and `foldwise clean` "
            "freed them, or the folder was moved. Load the folder again for its present results."
        )
    if _is_being_replaced(folder, run) and not kept.is_dir():
        raise InputError(
            f"{out} holds parts of two runs, as one was stopped while it published its results. "
            "Run the same command again."
        )
    return out


def read_whole(out: Path, run: Mapping[str, Any], read: Callable[[Path], Read]) -> Read:
    """`read(folder_of(out, run))`, done again if another run was published meanwhile."""
    before = folder_of(out, run)
    try:
        content = read(before)
    except (OSError, ValueError):
        if folder_of(out, run) == before:
            raise
    else:
        if folder_of(out, run) == before:
            return content
    return read_whole(out, run, read)


@contextmanager
def replacing(folder: Folder) -> Iterator[None]:
    """While the block replaces the published files, readers get a copy of them."""
    run, scratch = current_run(folder) or {}, folder.earlier / "unfinished"
    shutil.rmtree(scratch, ignore_errors=True)
    if run and not _is_being_replaced(folder, run) and not _kept(folder, run).is_dir():
        # Links, so that only the files that change take up room twice.
        for name, expected in listed_files(run).items():
            if file_digest(folder.out / name) == expected:
                link(folder.out / name, scratch / name)
        link(folder.out / RUN_FILE, scratch / RUN_FILE)
        scratch.rename(_kept(folder, run))
    write_json(folder.publishing, digest(run))
    yield
    folder.publishing.unlink()
    if (kept := _kept(folder, current_run(folder) or {})).is_dir():  # the same, to the byte
        shutil.rmtree(kept.rename(scratch))


def in_use(folder: Folder) -> list[Path]:
    """While the published files are half replaced, their copy stands in for them."""
    return [_kept(folder, current_run(folder) or {})]


def current_run(folder: Folder) -> dict[str, Any] | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        run = read_json(folder.out / RUN_FILE)
        return run if run["format_version"] else None
    return None


def listed_files(run: Mapping[str, Any]) -> dict[str, str]:
    """The digests of a run's files. No name leads out of its folder."""
    files = run.get("files")
    return {
        name: sha256
        for name, sha256 in (files.items() if isinstance(files, dict) else ())
        if not Path(name).is_absolute() and ".." not in Path(name).parts
    }


def _is_being_replaced(folder: Folder, run: Mapping[str, Any]) -> bool:
    with suppress(OSError, ValueError):
        return bool(read_json(folder.publishing) == digest(run))
    return False


def _kept(folder: Folder, run: Mapping[str, Any]) -> Path:
    return folder.earlier / digest(run)
