"""The file formats, each known by its content rather than by its extension."""

import gzip
import zlib
from pathlib import Path

from foldwise.config.dataset import ReadOptions
from foldwise.domain import Check
from foldwise.errors import KeyedError, suggest
from foldwise.read.formats import archive, parquet
from foldwise.read.formats.arff import is_arff, read_arff
from foldwise.read.formats.delimited import read_delimited
from foldwise.read.formats.foreign import refuse_foreign, refuse_svmlight
from foldwise.read.formats.statistical import read_statistical, statistical_format
from foldwise.read.formats.text import TextFile
from foldwise.read.formats.workbook import is_workbook, read_workbook
from foldwise.read.raw import RawTable, Wanted

_OF_TEXT = ("encoding", "separator", "header", "skip_rows")


def read_file(path: Path, options: ReadOptions, wanted: Wanted) -> RawTable:
    try:
        table = _read(path, options, wanted)
    except UnicodeError:
        raise KeyedError(
            f"{path.name} is not text in {options.encoding or 'one known encoding'}. Save it as "
            "CSV in UTF-8, xlsx or Parquet, or name its encoding.",
            "read.encoding",
        ) from None
    except (gzip.BadGzipFile, zlib.error, EOFError):
        raise KeyedError(
            f"{path.name} is a damaged gzip file. Download or compress it again."
        ) from None
    except OSError as error:
        raise KeyedError(f"{path} cannot be read: {error.strerror or error}.") from None
    if not table.n_rows:
        raise KeyedError(f"{path.name} has no rows of data. Check that it was saved completely.")
    return table


def _read(path: Path, options: ReadOptions, wanted: Wanted, zipped: bool = False) -> RawTable:
    if not path.exists():
        beside = [file.name for file in path.parent.glob("*") if file.is_file()]
        hint = suggest(path.name, sorted(beside)) if beside else "Check the path."
        raise KeyedError(f"There is no file {path}. {hint}")
    if path.is_dir():
        return _ignoring(parquet.read_parts(path), options)
    if not path.is_file():
        raise KeyedError(
            f"{path} is not a file. Name a file, or several with a pattern like *.csv."
        )
    with path.open("rb") as file:
        start = file.read(128)
    if start.startswith(parquet.MAGIC):
        return _ignoring(parquet.read_parquet(path), options)
    if is_workbook(path, start):
        return _ignoring(
            read_workbook(path, options, wanted), options, "header", "skip_rows", "sheet"
        )
    if start.startswith(archive.MAGIC):
        if zipped:
            raise KeyedError(f"{path.name} is a zip file inside a zip file. Unzip it first.")
        with archive.only_table(path) as unpacked:
            return _read(unpacked, options, wanted, zipped=True)
    if statistical := statistical_format(start):
        return _ignoring(
            read_statistical(path, *statistical, options.encoding), options, "encoding"
        )
    refuse_foreign(path, start)
    text = TextFile(path, options.encoding)
    refuse_svmlight(text.head, path.name)
    if is_arff(text):
        table = _ignoring(read_arff(text), options, "encoding")
    else:
        table = _ignoring(read_delimited(text, options, wanted), options, *_OF_TEXT)
    table.checks[:0] = text.checks
    return table


def _ignoring(table: RawTable, options: ReadOptions, *used: str) -> RawTable:
    """Warn of each option of layout that is set, though the format has no use for it."""
    for key in (*_OF_TEXT, "sheet"):
        if key not in used and getattr(options, key) is not None:
            message = f"`read.{key}` has no effect on a file of the format of {table.file}."
            table.checks.append(Check("ignored_setting", None, f"{message} Remove it."))
    return table
