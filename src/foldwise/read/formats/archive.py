"""A zip file that holds one table."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from foldwise.errors import KeyedError
from foldwise.read.formats.text import refuse_bomb
from foldwise.read.messages import first_few

MAGIC = b"PK\x03\x04"
_DOCUMENT_NAMES = ("readme", "license", "licence")
_DOCUMENT_SUFFIXES = (".md", ".pdf", ".html", ".doc", ".docx", ".names", ".json")


@contextmanager
def opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            refuse_bomb(unpacked, path.stat().st_size, path.name)
            yield archive
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        raise KeyedError(
            f"{path.name} is a damaged or protected zip file or workbook. Save it again, with no "
            "password."
        ) from None


@contextmanager
def only_table(path: Path) -> Iterator[Path]:
    """The table, unpacked for as long as the block lasts."""
    with TemporaryDirectory(prefix="foldwise-") as scratch:
        with opened(path) as archive:
            files = [name for name in archive.namelist() if _is_users_file(name)]
            tables = [name for name in files if not _is_document(PurePosixPath(name))]
            if len(tables) != 1:
                raise KeyedError(
                    f"{path.name} should hold one table, but holds "
                    f"{first_few(files) or 'nothing'}. Unzip it, and name the file to read."
                )
            unpacked = Path(scratch) / PurePosixPath(tables[0]).name
            with archive.open(tables[0]) as packed, unpacked.open("wb") as file:
                shutil.copyfileobj(packed, file)
        yield unpacked


def _is_users_file(name: str) -> bool:
    hidden = PurePosixPath(name).name[:1] in (".", "") or name.startswith("__MACOSX/")
    return not (hidden or name.endswith("/"))


def _is_document(name: PurePosixPath) -> bool:
    return (
        name.name.lower().startswith(_DOCUMENT_NAMES) or name.suffix.lower() in _DOCUMENT_SUFFIXES
    )
