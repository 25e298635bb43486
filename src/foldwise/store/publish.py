"""Moving a finished run into place, touching only files that foldwise wrote."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from foldwise.errors import InputError
from foldwise.files import is_held_open, move, read_json, write_json
from foldwise.store import earlier
from foldwise.store.digests import file_digest
from foldwise.store.folder import RUN_FILE as RUN_FILE
from foldwise.store.folder import Folder
from foldwise.store.records import read_record, write_record


def owned_files(folder: Folder) -> dict[str, list[str]]:
    """Each file that foldwise wrote here, with the digests that it may have."""
    owned: dict[str, list[str]] = {}
    # run.json lists the files too, so that deleting `work` loses nothing but time.
    if run := earlier.current_run(folder):
        owned = {name: [digest] for name, digest in earlier.listed_files(run).items()}
        owned[RUN_FILE] = []
        if not _claims(folder).exists():
            owned[RUN_FILE] = [file_digest(folder.out / RUN_FILE) or ""]
    claimed = read_record(_claims(folder)) or {"owned": {}}
    for name, digests in claimed["owned"].items():
        owned[name] = owned.get(name, []) + digests
    return owned


def refuse_foreign(folder: Folder, paths: Iterable[Path]) -> None:
    owned = owned_files(folder)
    by_folded_name = {name.casefold(): folder.out / name for name in owned}

    def is_ours(path: Path) -> bool:
        """Where the file system ignores case, the file of a model `A` is that of `a` too."""
        name = _name(path, folder.out)
        with suppress(KeyError, OSError):
            return name in owned or path.samefile(by_folded_name[name.casefold()])
        return False

    foreign = [path for path in paths if (path.exists() or path.is_symlink()) and not is_ours(path)]
    if foreign:
        more = f" and {len(foreign) - 1} more" if len(foreign) > 1 else ""
        raise InputError(
            f"foldwise did not write {foreign[0]}{more}, and will not overwrite it. "
            "Move it, or choose another --out."
        )


def seal_stage(stage: Path) -> dict[str, str]:
    """List the staged files in the staged `run.json`. Returns their digests, and its own."""
    files = {
        _name(path, stage): file_digest(path) or ""
        for path in sorted(stage.rglob("*"))
        if path.is_file() and not path.name.startswith(".") and path != stage / RUN_FILE
    }
    write_json(stage / RUN_FILE, read_json(stage / RUN_FILE) | {"files": files}, indent=2)
    return files | {RUN_FILE: file_digest(stage / RUN_FILE) or ""}


def publish(
    folder: Folder, stage: Path, files: dict[str, str], inputs: Iterable[Path] = ()
) -> None:
    """Replace the published files by `files` from `stage`."""
    refuse_foreign(folder, [folder.out / name for name in files])
    owned = owned_files(folder)
    claimed = {name: [*owned.get(name, []), digest] for name, digest in files.items()}
    kept = [path for path in inputs if path.is_relative_to(folder.out)]
    outdated = owned.keys() - {_name(path, folder.out) for path in kept}
    changing = [name for name in sorted(outdated) if owned[name][-1:] != [files.get(name)]]
    _refuse_open_files(folder.out / name for name in changing)
    # Claimed first, so that after a crash in between the new files are known to be ours.
    write_record(_claims(folder), {"owned": owned | claimed})
    with earlier.replacing(folder):
        for name in outdated - files.keys():
            _keep_if_edited(folder, name, owned[name])
            remove(folder.out / name, folder.out)
        for name in sorted(files, key=lambda name: name == RUN_FILE):  # run.json marks the end
            if _keep_if_edited(folder, name, claimed[name]) != files[name]:
                move(stage / name, folder.out / name)
    write_record(_claims(folder), {"owned": {name: [digest] for name, digest in files.items()}})


def remove(path: Path, root: Path) -> None:
    """Delete a file, and the folders below `root` that this leaves empty."""
    path.unlink(missing_ok=True)
    with suppress(OSError):
        for parent in path.relative_to(root).parents[:-1]:
            (root / parent).rmdir()


def _refuse_open_files(paths: Iterable[Path]) -> None:
    """Refuse before any file is replaced, so that the published results stay whole."""
    if held := next(filter(is_held_open, paths), None):
        raise InputError(
            f"{held} is open in another program, so it cannot be replaced. Close it and run the "
            "same command again. The fits are kept, and the earlier results are unchanged."
        )


def _keep_if_edited(folder: Folder, name: str, digests: list[str]) -> str | None:
    """Returns the digest that the file had."""
    present = file_digest(folder.out / name)
    if present and present not in digests:
        move(folder.out / name, folder.work / "edited" / present[:8] / name)
    return present


def _claims(folder: Folder) -> Path:
    return folder.work / "owned.json"


def _name(path: Path, root: Path) -> str:
    return path.relative_to(root).as_posix()
