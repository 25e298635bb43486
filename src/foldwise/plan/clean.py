"""Freeing stored work that a config no longer uses."""

import re
from collections.abc import Iterator
from pathlib import Path

from foldwise.config.load import CONFIG_SUFFIXES, Overrides, load_config
from foldwise.config.resolve import DEFAULT_OUT
from foldwise.errors import InputError
from foldwise.plan.keys import data_key
from foldwise.plan.survey import Survey, survey
from foldwise.store.batches import batches_of, stored_batches
from foldwise.store.digests import digest
from foldwise.store.lock import lock
from foldwise.store.publish import RUN_FILE, remove

# Only what foldwise writes has such a path, so a file that a user left in `work` stays.
_KEY = "[0-9a-f]{20}"
_SCRATCH = r"\.[0-9a-f]{32}\.part"
_OWN_FILE = re.compile(
    rf"data/{_KEY}-{_KEY}/(data\.json|(table|splits)\.parquet|(X|y|groups|times|folds|splits-.+)\.npy)"
    rf"|fits/[^/]+/[^/]+/{_KEY}/(part-[0-9a-f]{{12}}\.(json|parquet)|final\.(json|skops)|skipped\.json)"
    rf"|inputs/{_KEY}(\.pickle|/[^/]+\.parquet)"
    rf"|runs/[0-9a-f]{{10}}/.+"
    rf"|(.+/)?{_SCRATCH}"
)


def free_unused(
    source: Path | None, out: Path | None, *, everything: bool, dry_run: bool
) -> tuple[int, int]:
    """Returns the number of files and their bytes."""
    if source and source.is_dir():
        source, out = None, source
    if source is None or source.suffix.lower() not in CONFIG_SUFFIXES:
        out = out or Path(DEFAULT_OUT)
        source = out / RUN_FILE
        if not source.exists():
            raise InputError(
                f"{out} holds no finished run. Name its config, or its folder (--out)."
            )
    found = survey(load_config(source, Overrides(top={"out": out} if out else {})))
    if not found.folder.lock.exists():
        return 0, 0
    lock(found.folder)
    kept = {*_inputs(found), *(() if everything else _used(found))}
    unused = [
        path
        for path in found.folder.work.rglob("*")
        if _OWN_FILE.fullmatch(path.relative_to(found.folder.work).as_posix())
        and path.is_file()
        and (re.fullmatch(_SCRATCH, path.name) or kept.isdisjoint([path, *path.parents]))
    ]
    size = sum(path.stat().st_size for path in unused)
    if not dry_run:
        if everything:
            found.folder.published.unlink(missing_ok=True)
        for path in unused:
            remove(path, found.folder.work)
    return len(unused), size


def _inputs(found: Survey) -> Iterator[Path]:
    yield from (Path(d.path) for d in found.config.datasets.values() if d.path)
    yield from (Path(path) for code in found.user_code.values() for path in code.files)


def _used(found: Survey) -> Iterator[Path]:
    config, folder = found.config, found.folder
    if found.published:
        yield folder.run(found.published["run"])
    for dataset, read in found.read_keys.items():
        yield folder.data(data_key(config, dataset, read))
    for work in found.work:
        if work.fits is None:  # the data is away or unread, so any of these fits may be its own
            yield folder.fits(work.dataset, work.model, digest(None)).parent
            continue
        yield from (path for path in work.fits.glob("*") if not path.name.startswith("part-"))
        stored = stored_batches(work.fits, found.hasher).files
        for batch in stored.keys() & set(batches_of(config.designs(work.dataset))):
            yield from (stored[batch], stored[batch].with_suffix(".json"))
